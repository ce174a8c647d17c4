package spell

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// arithmetic ranks the only operators between which PostgreSQL's pretty form leaves parentheses out.
var arithmetic = map[string]int{"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}

func (s speller) operation(symbol string, args []*expr.Expr) phrase {
	if len(args) == 1 {
		return phrase{symbol + " " + s.operand(args[0]), "prefix"}
	}
	if strings.Contains(symbol, " ") {
		return phrase{s.operand(args[0]) + " " + symbol + " (" + s.whole(args[1]) + ")", quantified}
	}
	left, right := args[0], args[1]
	if isWidening(left) && !isWidening(right) && left.Type.Kind == right.Type.Kind {
		left = left.Args[0]
	} else if isWidening(right) && !isWidening(left) && left.Type.Kind == right.Type.Kind {
		right = right.Args[0]
	}
	rank := arithmetic[symbol]
	return phrase{
		s.within(left, func(inner string) bool { return rank > 0 && arithmetic[inner] >= rank }) + " " + symbol + " " +
			s.within(right, func(inner string) bool { return rank > 0 && arithmetic[inner] > rank }),
		symbol,
	}
}

// isWidening reports whether e is a cast that PostgreSQL has no need of, since its operators take both widths.
func isWidening(e *expr.Expr) bool {
	if !e.Calls("cast") {
		return false
	}
	from, to := e.Args[0].Type.Kind, e.Type.Kind
	return from.IsInteger() && to.IsInteger() && from < to || from == types.Float4 && to == types.Float8
}

// construct prints a call that has a syntax of its own.
func (s speller) construct(name string, e *expr.Expr) phrase {
	switch name {
	case "ARRAY":
		return phrase{text: "ARRAY[" + s.list(e.Args) + "]"}
	case "SUBSCRIPT", "SLICE":
		return phrase{text: s.subscripted(e.Args[0], e.Args[1:], name == "SLICE")}
	case "FIELD":
		position, _ := strconv.Atoi(s.value(e.Args[1])) // it is an integer constant
		field := fmt.Sprintf("f%d", position+1)
		if fields := e.Args[0].Type.Fields.Columns(); position < len(fields) {
			field = fields[position].Name
		}
		return phrase{text: "(" + s.whole(e.Args[0]) + ")." + quote(field)}
	case "EVERY_FIELD":
		return phrase{s.operand(e.Args[0]) + " IS " + when(e.Args[1].IsConstant(false), "NOT ") + "NULL", test}
	}
	return phrase{text: name + "(" + s.list(e.Args) + ")"}
}

func (s speller) subscripted(whole *expr.Expr, bounds []*expr.Expr, sliced bool) string {
	text := s.whole(whole)
	if whole.Op != expr.Column {
		text = "(" + text + ")"
	}
	bound := func(e *expr.Expr) string {
		// A bound that was left out is stored as the most extreme there is.
		isOmitted := e.Equal(expr.Literal[int32](math.MaxInt32)) || e.Equal(expr.Literal[int32](math.MinInt32))
		return when(!sliced || !isOmitted, s.whole(e))
	}
	for i := 0; i < len(bounds); i++ {
		if text += "[" + bound(bounds[i]); sliced {
			i++
			text += ":" + bound(bounds[i])
		}
		text += "]"
	}
	return text
}
