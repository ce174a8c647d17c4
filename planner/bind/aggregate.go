package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// aggregateCall binds a call of f or, if that is nil, of a built-in.
func (s *site) aggregateCall(name string, call *pg.FuncCall, f *functions.ResolvedAggregate) (*expr.Expr, error) {
	if len(call.Args) == 0 && !call.AggStar && !call.AggWithinGroup {
		return nil, pgerr.New(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	}
	inside := s.in(s.scope, aggregateArgument)
	args, err := inside.exprs(call.Args)
	if err != nil {
		return nil, err
	}
	order, err := inside.callOrder(call.AggOrder)
	if err != nil {
		return nil, err
	}
	bound, err := s.resolveAggregate(name, f, args, order, call.AggWithinGroup)
	if err == nil && call.AggDistinct {
		bound.Distinct, err = bound.Func.Extreme == aggregate.NotExtreme, checkDistinct(bound, args)
	}
	if err == nil && call.AggFilter != nil {
		bound.Filter, err = s.in(s.scope, "FILTER").condition(call.AggFilter, "FILTER")
	}
	if err != nil {
		return nil, err
	}
	if !bound.Func.Gathers {
		bound.Order = nil
	}
	bound.Output = s.ids.New(name, resultType(bound.Func.Result, bound.Args))
	result, err := s.register(bound)
	if err == nil && bound.Func.OrderedSet {
		result = withDirectArguments(result, bound)
	}
	return result, err
}

// callOrder binds the ORDER BY of a call.
func (s *site) callOrder(clause []*pg.Node) ([]logical.CallKey, error) {
	clause = slices.Clone(clause)
	for i, n := range clause {
		// Here a number is a constant and not a position, as it would be inside COALESCE.
		if by := n.GetSortBy(); by.Node.GetAConst() != nil {
			constant := &pg.Node{Node: &pg.Node_CoalesceExpr{CoalesceExpr: &pg.CoalesceExpr{Args: []*pg.Node{by.Node}}}}
			clause[i] = pg.MakeSortByNode(constant, by.SortbyDir, by.SortbyNulls, by.Location)
		}
	}
	items, err := s.orderBy(clause, nil)
	var keys []logical.CallKey
	for _, item := range items {
		keys = append(keys, logical.CallKey{Expr: item.value, Order: item.Order})
	}
	return keys, err
}

// resolveAggregate chooses the function unless it is given, and converts its arguments and the keys of WITHIN GROUP.
func (b *Binder) resolveAggregate(
	name string, f *functions.ResolvedAggregate, args []*expr.Expr, order []logical.CallKey, withinGroup bool,
) (_ logical.Call, err error) {
	if withinGroup {
		for _, key := range order {
			args = append(args, key.Expr)
		}
	}
	if f == nil {
		f, err = functions.ResolveAggregate(name, kindsOf(args))
	}
	switch {
	case err != nil:
	case f.OrderedSet && !withinGroup:
		err = pgerr.New(pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", name)
	case !f.OrderedSet && withinGroup:
		err = pgerr.New(pgerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", name)
	case withinGroup && len(order) > 1:
		err = pgerr.New(pgerr.UndefinedFunction, "ordered-set aggregate %s takes one value in WITHIN GROUP", name)
	default:
		args, err = b.arguments(args, func(i int) types.Kind { return f.Args[i] })
	}
	return logical.Call{Func: f, Args: args, Order: order}, err
}

// checkDistinct makes sure that a call's order is decided by its arguments, as they were written.
func checkDistinct(call logical.Call, written []*expr.Expr) error {
	for _, key := range call.Order {
		if !slices.ContainsFunc(written, key.Expr.Equal) && !slices.ContainsFunc(call.Args, key.Expr.Equal) {
			return pgerr.New(pgerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
		}
	}
	return checkComparable("equality", call.Args...)
}

// withDirectArguments makes the result of an ordered-set aggregate read its arguments outside WITHIN GROUP, and
// be NULL with them. That holds them to grouped columns, so the function can take them from any row.
func withDirectArguments(result *expr.Expr, call logical.Call) *expr.Expr {
	for _, arg := range call.Args[:len(call.Args)-1] {
		if arg.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column }) {
			result = expr.Choose(result.Type, expr.Test(expr.IsNull, arg), expr.Null(result.Type), result)
		}
	}
	return result
}

func sameCall(a, b logical.Call) bool {
	sameKey := func(x, y logical.CallKey) bool { return x.Order == y.Order && x.Expr.Equal(y.Expr) }
	return a.Func.Signature == b.Func.Signature && a.Distinct == b.Distinct && a.Filter.Equal(b.Filter) &&
		slices.EqualFunc(a.Args, b.Args, (*expr.Expr).Equal) && slices.EqualFunc(a.Order, b.Order, sameKey)
}
