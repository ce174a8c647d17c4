package spell

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/enum"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/types"
)

// Expr returns an expression over a relation's columns, such as a check or a watermark.
func (p Printer) Expr(e *expr.Expr, relation *catalog.Object) string {
	return speller{Printer: p, relation: relation}.whole(e)
}

// Default returns a column's default or generation expression, without the cast to the column's own type. It returns
// nothing if the column has neither.
func (p Printer) Default(relation *catalog.Object, position int) string {
	return speller{Printer: p, relation: relation}.assigned(relation.Columns[position])
}

// speller prints the expressions of one relation.
type speller struct {
	Printer
	relation *catalog.Object
	// exact is set for a CREATE, which must bind to the same tree again where PostgreSQL's form would not.
	exact bool
}

// phrase is a printed node. Its operator is empty if it never needs parentheses.
type phrase struct{ text, operator string }

// The operators of phrases that are not a symbol's.
const (
	test       = "IS"
	quantified = "ANY"
)

func (s speller) assigned(c catalog.Column) string {
	e := cmp.Or(c.Generated, c.Default)
	if e == nil {
		return ""
	}
	if isImplied(e) && e.Type.Kind == e.Args[0].Type.Kind {
		e = e.Args[0]
	}
	if isImplied(e) && !isToday(e) && e.Type.Kind != e.Args[0].Type.Kind {
		e = e.Args[0]
	}
	if e.Op == expr.Column {
		return quote(s.relation.Columns[e.Index].Name)
	}
	return s.whole(e)
}

// isImplied reports whether e is a cast that an assignment would make.
func isImplied(e *expr.Expr) bool {
	if !e.Calls("cast") {
		return e.Op == expr.Relabel
	}
	cast, ok := functions.ResolveCast(e.Args[0].Type.Kind, e.Type.Kind, kernel.Assignment)
	return ok && cast.Signature == e.Func
}

func isToday(e *expr.Expr) bool { return e.Type.Kind == types.DateKind && e.Args[0].Calls("now") }

// whole prints a node that stands by itself, or as an argument.
func (s speller) whole(e *expr.Expr) string {
	return s.within(e, func(string) bool { return true })
}

// within prints a node, in parentheses unless the form is pretty and its operator binds tightly enough.
func (s speller) within(e *expr.Expr, binds func(operator string) bool) string {
	p := s.phrase(e)
	if p.operator == "" || s.Pretty && binds(p.operator) {
		return p.text
	}
	return "(" + p.text + ")"
}

func (s speller) operand(e *expr.Expr) string { return s.within(e, func(string) bool { return false }) }

func (s speller) list(args []*expr.Expr) string { return joined(args, s.whole) }

func (s speller) phrase(e *expr.Expr) phrase {
	switch e.Op {
	case expr.Column:
		c := s.relation.Columns[e.Index]
		if c.Type.Kind != e.Type.Kind {
			return s.cast(expr.Ref(e.Index, c.Type), e.Type)
		}
		return phrase{text: quote(c.Name)}
	case expr.Constant:
		return phrase{text: s.constant(e)}
	case expr.Relabel:
		return s.cast(e.Args[0], e.Type)
	case expr.Let:
		return s.let(e.Args[0], e.Args[1])
	case expr.And, expr.Or:
		return s.connective(e)
	case expr.Not:
		return s.negation(e.Args[0])
	case expr.IsNull, expr.IsDistinct, expr.In:
		return s.test(e, false)
	case expr.Case:
		return s.choice(nil, e.Args)
	case expr.Call:
		return s.call(e)
	}
	return phrase{text: strings.ToUpper(string(e.Op)) + "(" + s.list(e.Args) + ")"}
}

func (s speller) constant(e *expr.Expr) string {
	kind := e.Type.Kind
	switch {
	case e.IsNullConstant():
		return "NULL" + when(kind != types.Unknown, "::"+s.Type(e.Type))
	case e.IsConstant(true):
		return "true"
	case e.IsConstant(false):
		return "false"
	}
	text := s.value(e)
	if kind == types.Int4 && text[0] != '-' ||
		kind == types.NumericKind && unicode.IsDigit(rune(text[0])) && strings.Contains(text, ".") {
		return text
	}
	return parser.QuoteString(text) + "::" + s.Type(e.Type)
}

func (s speller) value(constant *expr.Expr) string {
	return string(codec.TextPrinter(constant.Type.Kind, cmp.Or(s.Zone, time.UTC))(nil, constant.Vector(), 0))
}

func (s speller) cast(e *expr.Expr, to types.Type) phrase {
	text := s.operand(e)
	if !s.Pretty {
		text = "(" + text + ")"
	}
	return phrase{text: text + "::" + s.Type(to)}
}

func (s speller) connective(e *expr.Expr) phrase {
	word := strings.ToUpper(string(e.Op))
	var texts []string
	for i, arg := range e.Args {
		// The grammar would flatten a first argument of the same kind, and no other.
		for s.exact && i == 0 && arg.Op == expr.Let {
			arg = substituted(arg.Args[0], arg.Args[1])
		}
		if s.exact && i == 0 && arg.Op == e.Op {
			texts = append(texts, s.connective(arg).text)
			continue
		}
		texts = append(texts, s.within(arg, func(operator string) bool {
			return operator != quantified && (operator != "OR" || word == "OR")
		}))
	}
	return phrase{strings.Join(texts, " "+word+" "), word}
}

func (s speller) negation(e *expr.Expr) phrase {
	if e.Op == expr.IsNull || e.Op == expr.In || e.Op == expr.IsDistinct && truthOf(e.Args[1]) != "" {
		return s.test(e, true)
	}
	binds := func(operator string) bool {
		return !slices.Contains([]string{"AND", "OR", "NOT", quantified}, operator)
	}
	return phrase{"NOT " + s.within(e, binds), "NOT"}
}

// truthOf returns the word for a boolean constant, or nothing for anything else.
func truthOf(e *expr.Expr) string {
	return when(e.IsConstant(true), "TRUE") + when(e.IsConstant(false), "FALSE") +
		when(e.IsNullConstant() && e.Type.Kind == types.Bool, "UNKNOWN")
}

func (s speller) test(e *expr.Expr, negated bool) phrase {
	subject, others := s.operand(e.Args[0]), e.Args[1:]
	switch {
	case e.Op == expr.IsNull:
		return phrase{subject + " IS " + when(negated, "NOT ") + "NULL", test}
	case e.Op == expr.IsDistinct && truthOf(others[0]) != "":
		return phrase{subject + " IS " + when(!negated, "NOT ") + truthOf(others[0]), test}
	case e.Op == expr.IsDistinct:
		return phrase{subject + " IS DISTINCT FROM " + s.operand(others[0]), test}
	case s.exact:
		return phrase{subject + when(negated, " NOT") + " IN (" + s.list(others) + ")", test}
	}
	members := "ARRAY[" + s.list(others) + "]"
	if e.Args[0].Type.Kind == types.Varchar {
		subject = s.cast(e.Args[0], types.Text.Type()).text
		members = when(!s.Pretty, "(") + members + when(!s.Pretty, ")") + "::text[]"
	}
	return phrase{subject + when(negated, " <> ALL") + when(!negated, " = ANY") + " (" + members + ")", quantified}
}

// let prints what names a value once and uses it several times.
func (s speller) let(value, body *expr.Expr) phrase {
	body = substituted(value, body)
	if body.Op == expr.Case && !isNullIf(body.Args) {
		return s.choice(value, body.Args)
	}
	return s.phrase(body)
}

func substituted(value, body *expr.Expr) *expr.Expr {
	return body.Replace(func(e *expr.Expr) *expr.Expr {
		switch {
		case e.Op == expr.Let:
			return &expr.Expr{Op: e.Op, Type: e.Type, Args: []*expr.Expr{substituted(value, e.Args[0]), e.Args[1]}}
		case e.Op != expr.Bound:
			return nil
		case e.Type.Kind != value.Type.Kind:
			return &expr.Expr{Op: expr.Relabel, Type: e.Type, Args: []*expr.Expr{value}}
		}
		return value
	})
}

func isNullIf(arms []*expr.Expr) bool {
	return len(arms) == 3 && arms[0].Calls("=") && arms[1].IsNullConstant() && arms[0].Args[0].Equal(arms[2])
}

// choice prints a CASE. If it has a subject, each condition compares that with a value.
func (s speller) choice(subject *expr.Expr, arms []*expr.Expr) phrase {
	if subject == nil && isNullIf(arms) {
		return phrase{text: "NULLIF(" + s.list(arms[0].Args) + ")"}
	}
	line, indent := "\n", "\n    "
	if s.exact {
		line, indent = " ", " "
	}
	text := when(!s.exact, line) + "CASE"
	if subject != nil {
		text += " " + s.whole(subject)
	}
	for ; len(arms) > 1; arms = arms[2:] {
		condition := arms[0]
		if subject != nil {
			condition = condition.Args[1]
		}
		text += indent + "WHEN " + s.whole(condition) + " THEN " + s.whole(arms[1])
	}
	return phrase{text: text + indent + "ELSE " + s.whole(arms[0]) + line + "END"}
}

func (s speller) call(e *expr.Expr) phrase {
	name, _, _ := strings.Cut(e.Func, "(")
	switch sequence := s.Catalog.Object(catalog.SequenceOf(e)); {
	case sequence != nil:
		rest := when(len(e.Args) > 1, ", ") + s.list(e.Args[1:])
		return phrase{text: name + "(" + parser.QuoteString(s.Name(sequence)) + "::regclass" + rest + ")"}
	case name == "cast":
		return s.conversion(e)
	case name == enum.Relabel:
		return s.phrase(e.Args[0])
	case name == "current_user", name == "session_user":
		return phrase{text: strings.ToUpper(name)}
	case name == "extract" && e.Args[0].Op == expr.Constant && !e.Args[0].IsNullConstant() && !s.exact:
		return phrase{text: "EXTRACT(" + quote(s.value(e.Args[0])) + " FROM " + s.whole(e.Args[1]) + ")"}
	case unicode.IsUpper(rune(name[0])):
		return s.construct(name, e)
	case !unicode.IsLetter(rune(name[0])):
		return s.operation(name, e.Args)
	}
	return phrase{text: quote(name) + "(" + s.list(e.Args) + ")"}
}

// conversion prints a cast, and one to a type with a modifier as one step.
func (s speller) conversion(e *expr.Expr) phrase {
	if isToday(e) {
		return phrase{text: "CURRENT_DATE"}
	}
	if text := s.regLiteral(e); text != "" {
		return phrase{text: text}
	}
	arg := e.Args[0]
	if arg.Type == e.Type.Kind.Type() && (arg.Op == expr.Relabel || arg.Calls("cast")) {
		arg = arg.Args[0]
	}
	switch {
	case arg.Op == expr.Column:
		arg = expr.Ref(arg.Index, s.relation.Columns[arg.Index].Type)
	case arg.Op == expr.Constant && arg.Type.Kind == e.Type.Kind && !arg.IsNullConstant():
		return phrase{text: parser.QuoteString(s.value(arg)) + "::" + s.Type(e.Type)}
	}
	return s.cast(arg, e.Type)
}
