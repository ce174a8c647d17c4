package spell

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Routine is the parts of a function that only its SQL has.
type Routine struct {
	// Arguments is the list between the parentheses, with the defaults.
	Arguments string
	// Body is the text between the quotes of AS or, if Quoted is false, RETURN ... or BEGIN ATOMIC ... END.
	Body   string
	Quoted bool
	// Volatility is immutable, stable or volatile, and Parallel is safe, restricted or unsafe.
	Volatility, Parallel string
	Leakproof            bool
	// Cost and Rows are numbers, or empty if they were not given.
	Cost, Rows string
}

// Routine returns those parts.
func (p Printer) Routine(f *catalog.Object) (Routine, error) {
	routine := Routine{Volatility: "volatile", Parallel: "unsafe"}
	node, err := parse(f)
	if err != nil {
		return routine, err
	}
	stmt := node.(*pg.CreateFunctionStmt)
	routine.Volatility = usualVolatility(f)
	routine.setOptions(stmt)
	trees := []proto.Message{stmt.SqlBody}
	for _, n := range stmt.Parameters {
		trees = append(trees, n.GetFunctionParameter().Defexpr)
	}
	r := p.revise(f, f.SQL, trees...)
	routine.Arguments = r.arguments(stmt)
	if code := f.Routine.Code; code != nil {
		routine.Body, routine.Quoted = code.Entry, true
		return routine, r.err
	}
	if routine.Quoted {
		statements, err := parser.Parse(routine.Body)
		if err != nil || r.err != nil {
			return routine, errors.Join(err, r.err)
		}
		r = p.revise(f, routine.Body, statements[0].Node.(proto.Message))
	}
	r.requalifyArguments(lastWord(stmt.Funcname))
	switch {
	case routine.Quoted:
		routine.Body = r.Text(parser.Span{End: int32(len(routine.Body))})
	case stmt.SqlBody.GetList() != nil:
		routine.Body = "BEGIN ATOMIC\n " + r.Text(r.Until(r.After(0, "BEGIN ATOMIC"), ";")) + ";\nEND"
	default:
		_, head := r.List(0)
		routine.Body = "RETURN " + r.Text(r.Rest(r.After(head, "RETURN")))
	}
	return routine, r.err
}

// usualVolatility returns that of a function which declares none.
func usualVolatility(f *catalog.Object) string {
	if f.Routine.Code != nil {
		return "immutable"
	}
	return "volatile"
}

func (r *Routine) setOptions(stmt *pg.CreateFunctionStmt) {
	for _, n := range stmt.Options {
		value := n.GetDefElem().Arg
		number := cmp.Or(value.GetFloat().GetFval(), strconv.Itoa(int(value.GetInteger().GetIval())))
		switch n.GetDefElem().Defname {
		case "as":
			r.Body, r.Quoted = lastWord(value.GetList().Items), true
		case "volatility":
			r.Volatility = value.GetString_().Sval
		case "parallel":
			r.Parallel = value.GetString_().Sval
		case "leakproof":
			r.Leakproof = value.GetBoolean().Boolval
		case "cost":
			r.Cost = number
		case "rows":
			r.Rows = number
		}
	}
}

func (r *revision) arguments(stmt *pg.CreateFunctionStmt) string {
	spans, _ := r.List(0)
	var texts []string
	for i, argument := range r.definition.Routine.Arguments {
		text := r.argument(argument)
		if value := stmt.Parameters[i].GetFunctionParameter().Defexpr; value != nil {
			spans[i].Start = r.Rest(r.After(spans[i].Start, "DEFAULT", "=")).Start
			text += " DEFAULT " + r.Text(spans[i])
			if constant := value.GetAConst(); constant.GetSval() != nil || constant.GetIsnull() {
				text += "::" + r.Type(argument.Kind.Type())
			}
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, ", ")
}

// requalifyArguments follows a function's new name where its body has the old one before an argument.
func (r *revision) requalifyArguments(old string) {
	isRelation := func(stmt *pg.SelectStmt) bool {
		return slices.ContainsFunc(r.itemsOf(stmt.FromClause), func(item *pg.Node) bool { return labelOf(item) == old })
	}
	if old == r.definition.Name || slices.ContainsFunc(r.selects, isRelation) {
		return
	}
	for _, ref := range r.columns {
		words := wordsOf(ref.Fields)
		place := slices.IndexFunc(r.definition.Routine.Arguments, func(a catalog.Argument) bool {
			return a.Name != "" && slices.Equal(words, []string{old, a.Name})
		})
		if place >= 0 {
			r.Replace(r.Qualifier(ref.Location, 1), quote(r.definition.Name)+".")
		}
	}
}

func (p Printer) argument(a catalog.Argument) string {
	return when(a.Name != "", quote(a.Name)+" ") + p.kind(a.Kind)
}

// kind is Type where no modifier counts, so that "character" is not misread.
func (p Printer) kind(k types.Kind) string {
	if k.IsDefined() {
		return p.Type(k.Type())
	}
	return k.String()
}

// IdentityArguments returns a function's arguments without their defaults.
func (p Printer) IdentityArguments(f *catalog.Object) string {
	return joined(f.Routine.Arguments, p.argument)
}

// Result returns what follows a function's RETURNS.
func (p Printer) Result(f *catalog.Object) string {
	if f.Columns[0].Name == "" {
		return when(f.Routine.Set, "SETOF ") + p.kind(f.Columns[0].Type.Kind)
	}
	column := func(c catalog.Column) string { return quote(c.Name) + " " + p.kind(c.Type.Kind) }
	return "TABLE(" + joined(f.Columns, column) + ")"
}

// Function returns a CREATE OR REPLACE FUNCTION, which ends in a new line.
func (p Printer) Function(f *catalog.Object) (string, error) {
	text, err := p.function(f, p.Qualified(f))
	return "CREATE OR REPLACE " + text + "\n", err
}

func (p Printer) function(f *catalog.Object, name string) (string, error) {
	r, err := p.Routine(f)
	traits := when(r.Volatility != usualVolatility(f), " "+strings.ToUpper(r.Volatility)) +
		when(r.Parallel != "unsafe", " PARALLEL "+strings.ToUpper(r.Parallel)) +
		when(f.Routine.Strict, " STRICT") + when(f.Routine.Definer, " SECURITY DEFINER") + when(r.Leakproof, " LEAKPROOF") +
		when(r.Cost != "", " COST "+r.Cost) + when(r.Rows != "", " ROWS "+r.Rows)
	language := "sql"
	if code := f.Routine.Code; code != nil {
		language, r.Body = code.Language, codeClauses(code)
	} else if r.Quoted {
		tag := "$function"
		for strings.Contains(r.Body, tag) {
			tag += "x"
		}
		r.Body = "AS " + tag + "$" + r.Body + tag + "$"
	}
	return f.Keyword() + " " + name + "(" + r.Arguments + ")\n RETURNS " + p.Result(f) + "\n LANGUAGE " + language +
		"\n" + when(traits != "", traits+"\n") + r.Body, err
}
