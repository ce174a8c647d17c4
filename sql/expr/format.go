package expr

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Format writes e much as SQL would, for EXPLAIN.
func (e *Expr) Format(columnName func(index int) string) string {
	return formatter{columnName: columnName}.format(e)
}

type formatter struct {
	columnName func(int) string
}

func (f formatter) format(e *Expr) string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = f.format(arg)
	}
	operand := func(i int) string {
		if isInfix(e.Args[i]) {
			return "(" + args[i] + ")"
		}
		return args[i]
	}
	switch e.Op {
	case Column:
		return f.columnName(e.Index)
	case Constant:
		return formatConstant(e)
	case Parameter:
		return fmt.Sprintf("$%d", e.Index+1)
	case Bound:
		return "it"
	case Let:
		return fmt.Sprintf("(%s WHERE it = %s)", args[1], args[0])
	case And, Or:
		for i := range args {
			args[i] = operand(i)
		}
		return strings.Join(args, " "+strings.ToUpper(string(e.Op))+" ")
	case Not:
		return "NOT " + operand(0)
	case IsNull:
		return operand(0) + " IS NULL"
	case IsDistinct:
		return operand(0) + " IS DISTINCT FROM " + operand(1)
	case In:
		return fmt.Sprintf("%s IN (%s)", operand(0), strings.Join(args[1:], ", "))
	case Case:
		return formatCase(args)
	}
	name := string(e.Op)
	if e.Op == Call {
		name, _, _ = strings.Cut(e.Func, "(")
	}
	switch {
	case e.Op == Relabel || e.Calls("cast"):
		return operand(0) + "::" + e.Type.String()
	case isInfix(e) && len(args) == 1:
		return name + operand(0)
	case isInfix(e):
		return operand(0) + " " + name + " " + operand(1)
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

func isInfix(e *Expr) bool {
	switch e.Op {
	case And, Or, Not, IsNull, IsDistinct, In:
		return true
	}
	return e.Op == Call && !unicode.IsLetter(rune(e.Func[0]))
}

func formatCase(args []string) string {
	words := []string{"CASE"}
	for ; len(args) > 1; args = args[2:] {
		words = append(words, "WHEN", args[0], "THEN", args[1])
	}
	return strings.Join(append(words, "ELSE", args[0], "END"), " ")
}

func formatConstant(e *Expr) string {
	if e.IsNullConstant() {
		return "NULL"
	}
	if e.Type.Kind == types.Bool {
		return fmt.Sprint(e.IsConstant(true))
	}
	text := string(codec.TextPrinter(e.Type.Kind, time.UTC)(nil, e.Vector(), 0))
	if e.Type.Kind.Category() == types.Int4.Category() {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
