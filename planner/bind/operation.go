package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// negations has, for each construct that says NOT, the one that it denies.
var negations = map[pg.A_Expr_Kind]pg.A_Expr_Kind{
	pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:    pg.A_Expr_Kind_AEXPR_DISTINCT,
	pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:     pg.A_Expr_Kind_AEXPR_BETWEEN,
	pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM: pg.A_Expr_Kind_AEXPR_BETWEEN_SYM,
}

// operation binds an operator, or one of the constructs that the grammar treats as one.
func (s *site) operation(n *pg.A_Expr) (*expr.Expr, error) {
	symbol, err := builtinName(n.Name, n.Location)
	if err != nil {
		return nil, err
	}
	if n.Kind != pg.A_Expr_Kind_AEXPR_OP || logical.IsComparison(symbol) {
		s.comparing++
		defer func() { s.comparing-- }()
	}
	operands := []*pg.Node{n.Rexpr}
	if list := n.Rexpr.GetList(); list != nil {
		operands = list.Items
	}
	if n.Lexpr != nil {
		operands = slices.Concat([]*pg.Node{n.Lexpr}, operands)
	}
	row, link := n.Lexpr.GetRowExpr(), n.Rexpr.GetSubLink()
	withQuery := row != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK && !s.alone
	switch denied, negated := negations[n.Kind]; {
	case negated:
		return not(s.construct(denied, symbol, operands))
	case n.Kind == pg.A_Expr_Kind_AEXPR_IN && symbol == "<>":
		return not(s.construct(n.Kind, symbol, operands))
	case n.Kind == pg.A_Expr_Kind_AEXPR_OP && withQuery:
		return s.rowSubquery(symbol, row, link)
	}
	return s.construct(n.Kind, symbol, operands)
}

// construct binds an operation that is not a negation.
func (s *site) construct(kind pg.A_Expr_Kind, symbol string, operands []*pg.Node) (*expr.Expr, error) {
	if len(operands) > 1 && slices.Contains(fieldwise, kind) &&
		!slices.ContainsFunc(operands, func(n *pg.Node) bool { return n.GetRowExpr() == nil }) {
		return s.rowOperation(kind, symbol, operands)
	}
	args, err := s.exprs(operands)
	if err != nil {
		return nil, err
	}
	switch kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return s.overArray(symbol, functions.ForAny, args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return s.overArray(symbol, functions.ForAll, args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_DISTINCT:
		return s.distinctFrom(args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return s.nullIf(args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_IN:
		return s.inList(args)
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return s.between(args, kind == pg.A_Expr_Kind_AEXPR_BETWEEN_SYM)
	}
	return s.operator(symbol, args...)
}

func not(e *expr.Expr, err error) (*expr.Expr, error) { return expr.Test(expr.Not, e), err }

// once builds an expression that uses value several times, and evaluates it only once.
func once(value *expr.Expr, build func(*expr.Expr) (*expr.Expr, error)) (*expr.Expr, error) {
	if value.IsLeaf() {
		return build(value)
	}
	body, err := build(&expr.Expr{Op: expr.Bound, Type: value.Type})
	if err != nil {
		return nil, err
	}
	return &expr.Expr{Op: expr.Let, Type: body.Type, Args: []*expr.Expr{value, body}}, nil
}

func (b *Binder) distinctFrom(left, right *expr.Expr) (*expr.Expr, error) {
	equal, err := b.operator("=", left, right)
	if err != nil {
		return nil, err
	}
	pair, _, err := b.unify("IS DISTINCT FROM", equal.Args)
	return expr.Test(expr.IsDistinct, pair...), err
}

func (b *Binder) nullIf(value, other *expr.Expr) (*expr.Expr, error) {
	return once(value, func(value *expr.Expr) (*expr.Expr, error) {
		equal, err := b.operator("=", value, other)
		if err != nil {
			return nil, err
		}
		// PostgreSQL compares integers of different widths as they are, so the result is not widened.
		if !value.Type.Kind.IsInteger() || !equal.Args[0].Type.Kind.IsInteger() {
			value = equal.Args[0]
		}
		return &expr.Expr{Op: expr.Case, Type: value.Type, Args: []*expr.Expr{equal, expr.Null(value.Type), value}}, nil
	})
}

func (b *Binder) between(args []*expr.Expr, symmetric bool) (*expr.Expr, error) {
	return once(args[0], func(value *expr.Expr) (*expr.Expr, error) {
		compare := func(symbol string, other int) (*expr.Expr, error) { return b.operator(symbol, value, args[other]) }
		return inRange(compare, symmetric)
	})
}

// comparer compares an operation's first operand with another, by its position.
type comparer func(symbol string, other int) (*expr.Expr, error)

func inRange(compare comparer, symmetric bool) (*expr.Expr, error) {
	forward, err := within(compare, 1, 2)
	if err != nil || !symmetric {
		return forward, err
	}
	backward, err := within(compare, 2, 1)
	return expr.Test(expr.Or, forward, backward), err
}

func within(compare comparer, low, high int) (*expr.Expr, error) {
	above, err := compare(">=", low)
	if err != nil {
		return nil, err
	}
	below, err := compare("<=", high)
	return expr.Test(expr.And, above, below), err
}

// inList binds args[0] IN (args[1:]): as a set if the members are constants of one type, and otherwise
// as a comparison with each.
func (b *Binder) inList(args []*expr.Expr) (*expr.Expr, error) {
	_, err := functions.CommonKind("IN", kindsOf(args))
	if err == nil && len(args) > 2 && !slices.ContainsFunc(args[1:], (*expr.Expr).ReadsRow) {
		if args, _, err = b.unify("IN", args); err != nil {
			return nil, err
		}
		if members, ok := b.constants(args[1:]); ok {
			return expr.Test(expr.In, append(args[:1], members...)...), nil
		}
	}
	return once(args[0], func(value *expr.Expr) (*expr.Expr, error) {
		tests := make([]*expr.Expr, len(args)-1)
		for i, member := range args[1:] {
			var err error
			if tests[i], err = b.operator("=", value, member); err != nil {
				return nil, err
			}
		}
		return expr.Test(expr.Or, tests...), nil
	})
}

// constants evaluates expressions that read no row, if they are all the same every time.
func (b *Binder) constants(exprs []*expr.Expr) ([]*expr.Expr, bool) {
	values, env := slices.Clone(exprs), &expr.Env{Env: kernel.Env{Zone: b.zone}}
	for i, e := range exprs {
		if e.Op == expr.Constant {
			continue
		}
		if e.Volatility() != kernel.Immutable || e.Contains(func(node *expr.Expr) bool { return node.Op == expr.Parameter }) {
			return nil, false
		}
		value, err := expr.Scalar(env, e)
		if err != nil {
			return nil, false
		}
		values[i] = expr.ConstantOf(value, e.Type)
	}
	return values, true
}

func (s *site) logic(n *pg.BoolExpr) (*expr.Expr, error) {
	op, word := expr.Not, "NOT"
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		op, word = expr.And, "AND"
	case pg.BoolExprType_OR_EXPR:
		op, word = expr.Or, "OR"
	}
	args := make([]*expr.Expr, len(n.Args))
	for i, arg := range n.Args {
		var err error
		if args[i], err = s.condition(arg, word); err != nil {
			return nil, err
		}
	}
	return expr.Test(op, args...), nil
}

func (s *site) nullTest(n *pg.NullTest) (*expr.Expr, error) {
	e, err := s.expr(n.Arg)
	if err != nil {
		return nil, err
	}
	null := n.Nulltesttype == pg.NullTestType_IS_NULL
	if e.Type.Kind == types.RecordKind {
		return s.everyField(e, null)
	}
	return isNull(e, null), nil
}

// isNull returns e IS NULL or, if null is false, e IS NOT NULL.
func isNull(e *expr.Expr, null bool) *expr.Expr {
	if null {
		return expr.Test(expr.IsNull, e)
	}
	return expr.Test(expr.Not, expr.Test(expr.IsNull, e))
}

func (s *site) booleanTest(n *pg.BooleanTest) (*expr.Expr, error) {
	e, err := s.condition(n.Arg, "IS TRUE, IS FALSE or IS UNKNOWN")
	against := expr.Null(types.Bool.Type())
	switch n.Booltesttype {
	case pg.BoolTestType_IS_TRUE, pg.BoolTestType_IS_NOT_TRUE:
		against = expr.Literal(true)
	case pg.BoolTestType_IS_FALSE, pg.BoolTestType_IS_NOT_FALSE:
		against = expr.Literal(false)
	}
	switch differs := expr.Test(expr.IsDistinct, e, against); n.Booltesttype {
	case pg.BoolTestType_IS_TRUE, pg.BoolTestType_IS_FALSE, pg.BoolTestType_IS_UNKNOWN:
		return not(differs, err)
	default:
		return differs, err
	}
}
