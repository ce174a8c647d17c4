package optimize

import (
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// OneShot is Query for a plan that may run only once. It spares the commonest such plan, that of an INSERT of plain
// values, the rules that have nothing to do there, which would take longer than running it.
func OneShot(q logical.Query, zone *time.Location) logical.Query {
	if projectedValues(q.Root) != nil {
		if q.Root = foldConstants(q, zone); !logical.HasExpr(projectedValues(q.Root), isComputed) {
			return q
		}
	}
	return Query(q, zone)
}

// projectedValues returns the rows that a plan only projects, with no subquery, or nil.
func projectedValues(n logical.Node) *logical.Values {
	if project, ok := n.(*logical.Project); ok && !logical.HasExpr(n, (*expr.Expr).HasSubquery) {
		n = project.Input
	}
	if values, ok := n.(*logical.Values); ok && !logical.HasExpr(n, (*expr.Expr).HasSubquery) {
		return values
	}
	return nil
}

func isComputed(e *expr.Expr) bool { return e.Op != expr.Constant && e.Op != expr.Parameter }
