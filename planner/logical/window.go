package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/window"
)

// Window adds to each row the results of calls over the rows of its partition, in an order.
type Window struct {
	Input     Node
	Partition []Column
	Order     []SortKey
	Calls     []WindowCall
}

// WindowCall is a window function, or an aggregate over a frame.
type WindowCall struct {
	Output    Column
	Name      string
	Aggregate *functions.ResolvedAggregate
	Args      []*expr.Expr
	Filter    *expr.Expr
	// Offset and Frame are as in window.Call. They read no column, so rules leave them alone.
	Offset *expr.Expr
	Frame  *window.Frame
}

func (n *Window) Inputs() []Node { return []Node{n.Input} }

func (n *Window) Columns() []Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

func (n *Window) Rebuild(inputs []Node, f rewriter) Node {
	calls := slices.Clone(n.Calls)
	for i, call := range calls {
		calls[i].Args, calls[i].Filter = MapExprs(call.Args, f), optional(call.Filter, f)
	}
	return &Window{inputs[0], n.Partition, n.Order, calls}
}
