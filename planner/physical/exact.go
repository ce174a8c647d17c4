package physical

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

// isExactFor reports whether each condition equates one of the columns that the range pins with the very parameter
// that it is pinned to. Keys are equal when SQL says so, and so no row that is found can fail them.
func (op *Scan) isExactFor(conditions []*expr.Expr) bool {
	key := cmp.Or(op.Index, op.Object).Layout.Key[:op.Range.pinned()]
	return len(key) > 0 && !slices.ContainsFunc(conditions, func(c *expr.Expr) bool {
		if !c.Calls("=") || c.Args[0].Op != expr.Column {
			return true
		}
		column, value := c.Args[0], c.Args[1]
		place := slices.Index(key, op.Columns[column.Index])
		return place < 0 || value.Op != expr.Parameter || value.Type.Kind != column.Type.Kind ||
			op.Range.Equal[place][0] != value
	})
}
