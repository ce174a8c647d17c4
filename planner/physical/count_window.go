package physical

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

// CountWindow takes append-only rows whose times never fall from one step to the next. Once Size more rows of a key
// have come, it gives each with the number of their window and the time of the last. It has two slots.
type CountWindow struct {
	Key  []int `json:"key"`
	Time int   `json:"time"`
	Size int64 `json:"size"`
}

func (l *lowering) countWindow(n *logical.CountWindow) lowered {
	if n.Last == nil {
		return l.updatingCountWindow(n)
	}
	key := logical.IDsOf(n.Keys)
	in := l.exchange(l.lower(n.Input), key)
	op := &CountWindow{Key: in.positions(key), Time: logical.IndexOf(in.columns, n.Time.ID), Size: n.Size}
	return l.withState(newLowered(op, slices.Concat(in.columns, n.Labels()), in), 2).placedAs(in.hashed)
}

// updatingCountWindow divides the number of each row.
func (l *lowering) updatingCountWindow(n *logical.CountWindow) lowered {
	ranked := l.window(&logical.Window{
		Input: n.Input, Partition: n.Keys, Order: []logical.SortKey{{Column: n.Time}},
		Calls: []logical.WindowCall{{Output: n.Number, Name: window.RowNumber}},
	})
	// A query must cut its windows where a view would.
	if op, ok := ranked.Op.(*Window); ok {
		op.ByArrival = false
	}
	exprs := ranked.positional(logical.Refs(ranked.columns))
	number := &exprs[logical.IndexOf(ranked.columns, n.Number.ID)]
	*number = arithmetic("/", arithmetic("-", *number, 1), n.Size)
	return newLowered(&Project{exprs}, ranked.columns, ranked).placedAs(ranked.hashed)
}

func arithmetic(symbol string, a *expr.Expr, b int64) *expr.Expr {
	f, _ := functions.ResolveOperator(symbol, []types.Kind{types.Int8, types.Int8}) // bigint has them all
	return expr.Apply(f, a, expr.Literal(b))
}

func (op *CountWindow) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if settings = fmt.Sprintf("of %d rows by %s", op.Size, n.Inputs[0].Columns[op.Time].Name); len(op.Key) > 0 {
		settings += " for each " + n.Inputs[0].names(op.Key)
	}
	return settings, "each key's count, and the rows of its open window"
}
