package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// foldConstants evaluates what depends on nothing but constants. What fails is left as it is, so that
// it raises its error only if a row reaches it.
func foldConstants(q logical.Query, zone *time.Location) logical.Node {
	env := &expr.Env{Env: kernel.Env{Zone: zone}}
	var fold func(*expr.Expr) *expr.Expr
	fold = func(e *expr.Expr) *expr.Expr {
		e = e.WithArgs(fold)
		if len(e.Args) == 0 || slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op != expr.Constant }) {
			return simplify(e)
		}
		if e.Volatility() != kernel.Immutable {
			return e
		}
		value, err := expr.Scalar(env, e)
		if err != nil {
			return e
		}
		return expr.ConstantOf(value, e.Type)
	}
	return logical.Transform(q.Root, func(n logical.Node) logical.Node { return n.Rebuild(n.Inputs(), fold) })
}

// simplify settles an AND or OR that has a decisive constant, and drops its other boolean constants.
func simplify(e *expr.Expr) *expr.Expr {
	if e.Op != expr.And && e.Op != expr.Or {
		return e
	}
	decisive := e.Op == expr.Or
	var open []*expr.Expr
	for _, arg := range e.Args {
		if arg.IsConstant(decisive) {
			return arg
		}
		if !arg.IsConstant(!decisive) {
			open = append(open, arg)
		}
	}
	if len(open) == 1 {
		return open[0]
	}
	return expr.Test(e.Op, open...)
}
