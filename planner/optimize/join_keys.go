package optimize

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// takeKeys makes keys of the equalities between a join's sides, and returns the other conditions.
//
// An equality that can fail becomes a key only if there is no other. Rather than pair all rows, it is then
// computed for every row, as in PostgreSQL's hash join.
func takeKeys(join *logical.Join, conditions []*expr.Expr) []*expr.Expr {
	left, right := logical.SetOf(join.Left.Columns()), logical.SetOf(join.Right.Columns())
	take := func(eligible func(*expr.Expr) bool) {
		conditions = slices.DeleteFunc(slices.Clone(conditions), func(c *expr.Expr) bool {
			l, r := equatedSides(c, left, right)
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

// equatedSides returns the operands of = or IS NOT DISTINCT FROM between the left and right columns, or nils.
func equatedSides(c *expr.Expr, left, right logical.ColumnSet) (l, r *expr.Expr) {
	if c.Op == expr.Lenient {
		c = c.Args[0]
	}
	switch {
	case c.Op == expr.Not && c.Args[0].Op == expr.IsDistinct:
		c = c.Args[0]
	case !c.Calls("=") || c.Function().Args[0] != c.Function().Args[1]:
		return nil, nil
	}
	l, r = c.Args[0], c.Args[1]
	if !left.Covers(l) {
		l, r = r, l
	}
	if left.Covers(l) && right.Covers(r) && l.ReadsRow() && r.ReadsRow() && c.Volatility() != kernel.Volatile {
		return l, r
	}
	return nil, nil
}
