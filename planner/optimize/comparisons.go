package optimize

import (
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// plainComparisons spells the comparisons of times in e so that each has one time on either side: BETWEEN names its
// operand twice, and a − b < d becomes a < b + d.
func plainComparisons(e *expr.Expr) *expr.Expr {
	if e = e.WithArgs(plainComparisons); e.Op == expr.Let && isSmall(e) && e.Volatility() != kernel.Volatile {
		return plainComparisons(withBound(e.Args[1], e.Args[0]))
	}
	difference, operator, limit := logical.Compared(e, isDifference)
	distance, constant := logical.ConstantInterval(limit)
	if !constant || !isDifference(difference) || !timegrid.IsModest(distance) {
		return e
	}
	a, b := difference.Args[0], difference.Args[1]
	compare, _ := functions.ResolveOperator(operator, []types.Kind{a.Type.Kind, a.Type.Kind}) // all times compare
	// Intervals compare by their nominal length, whatever the calendar says.
	return expr.Apply(compare, a, logical.Shifted(b, types.Interval{Micros: timegrid.Micros(distance)}))
}

func isDifference(e *expr.Expr) bool {
	return e.Calls("-") && e.Type.Kind == types.IntervalKind && logical.IsTime(e.Args[0].Type.Kind)
}

// withBound returns the body of a Let with its value in place.
func withBound(body, value *expr.Expr) *expr.Expr {
	return body.Replace(func(node *expr.Expr) *expr.Expr {
		switch node.Op {
		case expr.Bound:
			return value
		case expr.Let:
			return &expr.Expr{Op: expr.Let, Type: node.Type, Args: []*expr.Expr{withBound(node.Args[0], value), node.Args[1]}}
		}
		return nil
	})
}
