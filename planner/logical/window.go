package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

// Window adds to each row the results of calls over the rows of its partition, in an order.
type Window struct {
	Input     Node
	Partition []Column
	Order     []SortKey
	Calls     []WindowCall
	// Settles says that rows come in order and are never retracted, and that each is held back until the later rows
	// that its results depend on have come.
	Settles bool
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
	return with(n, func(n *Window) { n.Input, n.Calls = inputs[0], calls })
}

// Lookahead is how far past a row, in the window's order, the rows that its results depend on can lie.
type Lookahead struct {
	// Rows counts the rows, and Span measures the first sort key, in microseconds, if that is a time.
	Rows, Span int64
	// Endless is set if there is no such bound.
	Endless bool
}

// Lookahead returns that of all the calls.
func (n *Window) Lookahead() (ahead Lookahead) {
	for _, call := range n.Calls {
		switch frame := call.Frame; {
		case call.Name == window.Lag || call.Name == window.Lead:
			rows, known := int64(1), len(call.Args) == 1 || call.Offset != nil
			if call.Offset != nil {
				rows, known = constantInteger(call.Offset)
			}
			if call.Name == window.Lag {
				rows = -rows
			}
			ahead.Rows, ahead.Endless = max(ahead.Rows, rows), ahead.Endless || !known
		case frame == nil:
			ahead.Endless = ahead.Endless ||
				call.Name != window.RowNumber && call.Name != window.Rank && call.Name != window.DenseRank
		case frame.End.Side == window.Following:
			ahead.extend(frame)
		}
	}
	return ahead
}

func (a *Lookahead) extend(frame *window.Frame) {
	rows, inRows := constantInteger(frame.End.Offset)
	span, inTime := ConstantInterval(frame.End.Offset)
	switch {
	case frame.Unit == window.Rows && inRows:
		a.Rows = max(a.Rows, rows)
	case frame.Unit == window.Range && inTime:
		_, longest := Stretch(span, types.TimestamptzKind)
		a.Span = max(a.Span, longest)
	default:
		a.Endless = true
	}
}

// constantInteger returns the value of an expression, which may be nil, if that is an integer and reads nothing.
func constantInteger(e *expr.Expr) (int64, bool) {
	switch v := constantValue(e); {
	case v == nil:
	case v.Kind == types.Int4:
		return int64(batch.Fixed[int32](v)[0]), true
	case v.Kind == types.Int8:
		return batch.Fixed[int64](v)[0], true
	}
	return 0, false
}
