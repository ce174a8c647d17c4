package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// externalArguments returns all the arguments of a function whose code is not SQL. As for any other, the statement
// notes which version of the function it was bound to.
func (b *Binder) externalArguments(call *invocation) ([]*expr.Expr, error) {
	args := slices.Clone(call.given)
	return args, b.reopen(call.function, func(stmt any) (err error) {
		for i, argument := range call.function.Routine.Arguments {
			if written := stmt.(*pg.CreateFunctionStmt).Parameters[i]; args[i] == nil && err == nil {
				args[i], err = b.defaultArgument(written.GetFunctionParameter().Defexpr, argument.Kind)
			}
		}
		return err
	})
}

func (b *Binder) externalScalar(call *invocation) (*expr.Expr, error) {
	f := call.function.Routine.Code.Scalar
	args, err := b.externalArguments(call)
	if err == nil && f.Available != nil {
		err = f.Available()
	}
	if err != nil {
		return nil, err
	}
	return expr.Apply(f, args...), b.checkVolatility(f)
}

func (b *Binder) externalRows(call *invocation) (relation, error) {
	args, err := b.externalArguments(call)
	set := logical.SetCall{Func: call.function.Routine.Code.Set, Args: args}
	for _, c := range call.function.Columns {
		set.Output = append(set.Output, b.ids.New(cmp.Or(c.Name, call.function.Name), c.Type))
	}
	return relation{&logical.Expand{Input: logical.Unit(), Calls: []logical.SetCall{set}}, set.Output}, err
}

// externalAggregate binds the arguments again, now that they are known to be an aggregate's.
func (s *site) externalAggregate(call *invocation, written *pg.FuncCall) (*expr.Expr, error) {
	if slices.ContainsFunc(written.Args, func(n *pg.Node) bool { return n.GetNamedArgExpr() != nil }) {
		return nil, pgerr.New(pgerr.FeatureNotSupported, "aggregates cannot use named arguments")
	}
	if _, err := s.externalArguments(call); err != nil {
		return nil, err
	}
	f := call.function.Routine.Code.Aggregate
	if written.Over != nil {
		return s.windowCall(f.Name, written, f)
	}
	return s.aggregateCall(call.function.Name, written, f)
}

func isAggregate(f *catalog.Object) bool { return f.Routine.IsAggregate() }

// onlyForAggregates reports whether a call is written as no other function's can be.
func onlyForAggregates(call *pg.FuncCall) bool {
	return call.Over != nil || call.AggStar || call.AggDistinct || call.AggFilter != nil || call.AggOrder != nil
}

func notAggregate(name string) error {
	return pgerr.New(pgerr.WrongObjectType,
		"*, DISTINCT, ORDER BY or FILTER specified, but %s is not an aggregate function", name)
}
