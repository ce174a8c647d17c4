package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
)

// The stored plan of a view with a legacy is that of its query alone, so that it can be compared with another's. These
// are applied when it is loaded.

// SpareLegacy has a view's plan leave out the rows that its legacy stands in for.
func (n *Node) SpareLegacy(legacy *catalog.Legacy) {
	n.Inputs[0] = where(n.Inputs[0], n.Inputs[0].compareTime(">=", legacy))
}

// TakeLegacy has the plan of a view's next version start with those rows of the committed one. They come before any of
// its own, so no watermark has passed them.
func (n *Node) TakeLegacy(view, committed *catalog.Object) {
	old, now := view.Succession.Kept()
	from := make([]int, len(view.Columns))
	for i := range from {
		from[i] = catalog.Gone
	}
	for i, position := range now {
		from[position] = i
	}
	scan := scanOf(committed.ID, committed, old)
	scan.Op.(*Scan).First = true
	rows := reshaped(scan, from, n.Columns)
	// A row with no time was kept before, from a version that lacked the column.
	closed := rows.compareTime("<", view.Legacy)
	n.Inputs[0] = over(&Union{}, n.Inputs[0], where(rows, expr.Test(expr.Or, closed, expr.Test(expr.IsNull, closed))))
}

func (n *Node) compareTime(operator string, legacy *catalog.Legacy) *expr.Expr {
	t := n.Columns[legacy.Column].Type.Kind.Type()
	compare, _ := functions.ResolveOperator(operator, []types.Kind{t.Kind, t.Kind}) // all times compare
	return expr.Apply(compare, expr.Ref(legacy.Column, t), expr.ConstantOf(batch.TimeVector(t.Kind, legacy.Before), t))
}

func where(rows *Node, test *expr.Expr) *Node {
	return over(&Filter{Conditions: []*expr.Expr{test}, Columns: upTo(len(rows.Columns))}, rows)
}
