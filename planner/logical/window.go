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
		case call.readsAll():
			ahead.Endless = true
		case frame == nil && !call.isRanking():
			rows, known := call.rowsAhead()
			ahead.Rows, ahead.Endless = max(ahead.Rows, rows), ahead.Endless || !known
		case frame == nil || frame.End.Offset == nil:
			// The row's peers have its own time.
		case frame.Unit == window.Range:
			ahead.extendInTime(frame.End, n.Order[0].Column.Type.Kind)
		case frame.End.Side == window.Following:
			count, known := constantInteger(frame.End.Offset)
			ahead.Rows = max(ahead.Rows, count)
			ahead.Endless = ahead.Endless || !known || frame.Unit == window.Groups && count > 0
		}
	}
	return ahead
}

// maxMonths is longer than anybody waits for a frame to end, and short enough to count in microseconds.
const maxMonths = 12_000

// extendInTime takes in the end of a RANGE frame. Even one that precedes can lie ahead, as '1 month -30 days' does.
func (a *Lookahead) extendInTime(end window.Bound, order types.Kind) {
	offset, known := ConstantInterval(end.Offset)
	known = known && max(offset.Months, -offset.Months) < maxMonths &&
		offset.Compare(types.Interval{Months: maxMonths}) < 0
	switch least, most := Stretch(offset, order); {
	case !known:
		a.Endless = a.Endless || end.Side == window.Following
	case end.Side == window.Following:
		a.Span = max(a.Span, most)
	default:
		a.Span = max(a.Span, -least)
	}
}

// IsLocal reports whether each result follows from the rows near its own and a summary of all those before them.
func (n *Window) IsLocal() bool {
	return !slices.ContainsFunc(n.Calls, func(call WindowCall) bool { return call.readsAll() || call.readsFromStart() })
}

func (c WindowCall) isRanking() bool {
	return c.Name == window.RowNumber || c.Name == window.Rank || c.Name == window.DenseRank
}

// readsAll reports whether a result can depend on the last row of its partition, however far off that is.
func (c WindowCall) readsAll() bool {
	switch {
	case c.Frame != nil:
		return c.Frame.End.IsUnbounded()
	case c.Name == window.Lag || c.Name == window.Lead:
		return len(c.Args) > 1 && c.Offset == nil
	}
	return !c.isRanking()
}

// readsFromStart reports whether a frame starts with the partition, and no summary can stand for its early rows.
func (c WindowCall) readsFromStart() bool {
	switch {
	case c.Frame == nil || !c.Frame.Start.IsUnbounded() || c.Name == window.LastValue:
		return false
	case c.Aggregate != nil:
		return c.Aggregate.Gathers
	}
	nth, _ := constantInteger(c.Offset)
	return c.Frame.Exclude != "" || c.Name == window.NthValue && nth <= 0
}

// rowsAhead returns how far on the row lies that lag or lead reads, if the offset is a constant.
func (c WindowCall) rowsAhead() (rows int64, known bool) {
	switch {
	case c.Offset == nil:
		rows, known = 1, true
	case c.Offset.IsFixed():
		// An offset that is NULL reads no row.
		rows, _ = constantInteger(c.Offset)
		known = true
	}
	if c.Name == window.Lag {
		return -rows, known
	}
	return rows, known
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
