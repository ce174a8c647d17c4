package optimize

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// takeKeys makes keys of the equalities between a join's sides, and returns the other conditions.
//
// An equality that can fail becomes a key only if there is no other. Rather than pair all rows, it is then
// computed for every row, as in PostgreSQL's hash join.
func takeKeys(join *logical.Join, conditions []*expr.Expr) []*expr.Expr {
	left, right := logical.SetOf(join.Left.Columns()), logical.SetOf(join.Right.Columns())
	take := func(eligible func(*expr.Expr) bool) {
		conditions = slices.DeleteFunc(slices.Clone(conditions), func(c *expr.Expr) bool {
			l, r := logical.Equated(c, left, right)
			if l == nil || !eligible(c) {
				return false
			}
			join.AddKey(l, r, c.Op == expr.Not)
			return true
		})
	}
	if take(func(c *expr.Expr) bool { return c.Op != expr.Lenient && movable(c) }); len(join.LeftKeys) == 0 {
		take(func(c *expr.Expr) bool { return c.Op != expr.Lenient || c.Args[0].Op != expr.Not })
	}
	return conditions
}
