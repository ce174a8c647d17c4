package logical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Horizon returns the time below which a relation with a retention forgets rows, or nil if that is too intricate to
// follow. It is what the frontier was when the watermarks of sources and tables were that much earlier. Moving the
// frontier itself back would not do: that of window_end runs ahead of the watermark, by up to a window.
func Horizon(frontier *expr.Expr, retention types.Interval, c *catalog.Catalog) *expr.Expr {
	back := types.Interval{Months: -retention.Months, Days: -retention.Days, Micros: -retention.Micros}
	size := 0
	var earlier func(*expr.Expr) *expr.Expr
	earlier = func(node *expr.Expr) *expr.Expr {
		if size++; node.Op != expr.Column || size > maxFrontierSize {
			return nil
		}
		input := catalog.Input(node.Index)
		// A table reads its own watermark, and is not in the catalog yet.
		if view := c.Object(input.Relation()); view != nil && view.IsDerived() {
			i := slices.IndexFunc(view.Timings, func(t catalog.Timing) bool { return t.Column == input.Column() })
			return view.Timings[i].Frontier.Replace(earlier)
		}
		return shiftedFloor(node, back)
	}
	horizon := frontier.Replace(earlier)
	if size > maxFrontierSize {
		return nil
	}
	// A view that is being built lags behind those watermarks, and must not forget a row that can still change.
	return least(frontier, horizon)
}
