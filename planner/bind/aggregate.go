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

func (s *site) aggregateCall(name string, call *pg.FuncCall) (*expr.Expr, error) {
	if len(call.AggOrder) > 0 {
		return nil, pgerr.Unsupported("ORDER BY in an aggregate")
	}
	if len(call.Args) == 0 && !call.AggStar {
		return nil, pgerr.New(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", name)
	}
	args, err := s.in(s.scope, aggregateArgument).exprs(call.Args)
	if err != nil {
		return nil, err
	}
	f, err := functions.ResolveAggregate(name, kindsOf(args))
	if err != nil {
		return nil, err
	}
	bound := logical.Call{Func: f, Distinct: call.AggDistinct && f.Extreme == aggregate.NotExtreme}
	if bound.Args, err = s.arguments(args, func(i int) types.Kind { return f.Args[i] }); err != nil {
		return nil, err
	}
	if call.AggFilter != nil {
		if bound.Filter, err = s.in(s.scope, "FILTER").condition(call.AggFilter, "FILTER"); err != nil {
			return nil, err
		}
	}
	bound.Output = s.ids.New(name, f.Result.Type())
	return s.register(bound)
}

func sameCall(a, b logical.Call) bool {
	sameKey := func(x, y logical.CallKey) bool { return x.Order == y.Order && x.Expr.Equal(y.Expr) }
	return a.Func.Signature == b.Func.Signature && a.Distinct == b.Distinct && a.Filter.Equal(b.Filter) &&
		slices.EqualFunc(a.Args, b.Args, (*expr.Expr).Equal) && slices.EqualFunc(a.Order, b.Order, sameKey)
}
