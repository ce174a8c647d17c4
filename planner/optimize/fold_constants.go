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
		// A user's code may be slow, and planning cannot be cancelled.
		if f := e.Function(); e.Volatility() != kernel.Immutable || f != nil && f.External {
			return e
		}
		value, err := expr.Scalar(env, e)
		if err != nil {
			return e
		}
		return expr.ConstantOf(value, e.Type)
	}
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		n = n.Rebuild(n.Inputs(), fold)
		if filter, ok := n.(*logical.Filter); ok && slices.ContainsFunc(filter.Conditions, neverTrue) {
			return logical.Where(filter.Input, expr.Literal(false))
		}
		return n
	})
}

// strictOperators give NULL for a NULL operand.
var strictOperators = []string{"+", "-", "*", "/", "%", "=", "<>", "<", "<=", ">", ">="}

// simplify settles what some constant arguments decide. As in PostgreSQL, the others are then not
// evaluated, and cannot fail.
func simplify(e *expr.Expr) *expr.Expr {
	switch {
	case e.Op == expr.And || e.Op == expr.Or:
		return simplifyConnective(e)
	case e.Op == expr.Let && e.Args[1].Op == expr.Constant:
		return e.Args[1]
	case slices.ContainsFunc(e.Args, (*expr.Expr).IsNullConstant) && slices.ContainsFunc(strictOperators, e.Calls):
		return expr.Null(e.Type)
	}
	return e
}

func simplifyConnective(e *expr.Expr) *expr.Expr {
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

func neverTrue(e *expr.Expr) bool { return never(e, true) }

// never reports whether a condition's constants rule out an outcome, as x AND NULL cannot be true.
func never(e *expr.Expr, outcome bool) bool {
	switch e.Op {
	case expr.Constant:
		return !e.IsConstant(outcome)
	case expr.Not:
		return never(e.Args[0], !outcome)
	case expr.Let:
		return never(e.Args[1], outcome)
	case expr.And, expr.Or:
		// One argument can rule out true for AND and false for OR. The opposite takes them all.
		anyDoes := outcome == (e.Op == expr.And)
		return anyDoes == slices.ContainsFunc(e.Args, func(arg *expr.Expr) bool { return never(arg, outcome) == anyDoes })
	}
	return false
}
