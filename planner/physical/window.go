package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/window"
)

// Window gives each row and the results of its calls.
type Window struct {
	Partition []int `json:"partition,omitempty"`
	Ordering
	Calls []window.Call `json:"calls"`
	// ByArrival keeps rows that tie in the order in which they came, which only a one-shot query has. Otherwise their
	// bytes decide.
	ByArrival bool `json:"by_arrival,omitempty"`
	// Awaits is how many later rows of its partition must have come before a row is shown.
	Awaits int64 `json:"awaits,omitempty"`
	// InTime says that the node's frontier is that of the first sort key, and not of the first partition column. There
	// is then a second slot.
	InTime bool `json:"in_time,omitempty"`
}

// keepsEveryPartition reports whether a node that forgets a partition's early rows must still remember something of
// it, however long it stays quiet.
func (op *Window) keepsEveryPartition() bool {
	return op.InTime && len(op.Partition) > 0 && slices.ContainsFunc(op.Calls, func(call window.Call) bool {
		return call.Frame == nil || call.Frame.Unit != window.Range ||
			call.Frame.Start == window.Bound{Side: window.Preceding}
	})
}

// Spec returns what the node evaluates.
func (op *Window) Spec(n *Node) window.Spec {
	spec := window.Spec{Key: op.Key, Orders: op.Orders, Calls: op.Calls}
	for i, c := range n.Columns {
		if i < len(n.Inputs[0].Columns) {
			spec.Input = append(spec.Input, c.Type)
		} else {
			spec.Results = append(spec.Results, c.Type)
		}
	}
	return spec
}

func (l *lowering) window(n *logical.Window) lowered {
	keys, frontier := l.timeFirst(n.Input, n.Partition)
	partition := logical.IDsOf(keys)
	in := l.lower(n.Input)
	if top, ok := in.Op.(*TopN); ok && top.Bundled && !top.Numbered && numbersRowsOf(n) {
		top.Numbered, in.Columns = true, append(in.Columns, n.Calls[0].Output.Column)
		in.columns = append(slices.Clip(in.columns), n.Calls[0].Output)
		return in
	}
	in = l.exchange(in, partition)
	op := &Window{Partition: in.positions(partition), Ordering: in.ordering(n.Order), ByArrival: !l.streaming}
	columns := slices.Clone(in.columns)
	for _, call := range n.Calls {
		op.Calls, columns = append(op.Calls, in.windowCall(call)), append(columns, call.Output)
	}
	if n.Settles {
		op.Awaits = n.Lookahead().Rows
	}
	slots := catalog.Slot(1)
	if frontier == nil && len(n.Order) > 0 && !n.Order[0].Descending && n.IsLocal() {
		if frontier = l.frontierOf(n.Input, n.Order[0].Column); frontier != nil {
			op.InTime, slots = true, 2
		}
	}
	return l.withState(newLowered(op, columns, in), slots).placedAs(in.hashed).expiring(frontier)
}

// numbersRowsOf reports whether all that a window does is count the rows of the top-N below it, in their order.
func numbersRowsOf(n *logical.Window) bool {
	top, ok := n.Input.(*logical.Sort)
	return ok && len(n.Calls) == 1 && n.Calls[0].Name == window.RowNumber &&
		slices.Equal(top.Partition, n.Partition) && slices.Equal(top.Keys, n.Order)
}

func (in lowered) windowCall(call logical.WindowCall) window.Call {
	out := window.Call{
		Func: call.Name, Args: in.positions(logical.PlainColumns(call.Args)), Offset: call.Offset, Frame: call.Frame,
	}
	if call.Aggregate != nil {
		out.Func = call.Aggregate.Signature
	}
	if call.Filter != nil {
		out.Filter = &in.positions([]int{call.Filter.Index})[0]
	}
	return out
}

func (op *Window) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	parts := make([]string, len(op.Calls))
	for i, call := range op.Calls {
		parts[i] = Call{Func: call.Func, Args: call.Args, Filter: call.Filter}.format(n.Inputs[0])
		if call.Frame == nil {
			parts[i] = strings.Replace(parts[i], "(*)", "()", 1)
		}
		if call.Offset != nil {
			parts[i] += " offset " + n.format(call.Offset)
		}
		if call.Frame != nil && *call.Frame != window.DefaultFrame {
			parts[i] += " " + call.Frame.String()
		}
	}
	if settings = strings.Join(parts, ", "); len(op.Key) > 0 {
		settings += " " + op.format(n, nil, nil)
	}
	if len(op.Partition) > 0 {
		settings += " for each " + n.Inputs[0].names(op.Partition)
	}
	if op.Awaits > 0 {
		settings += fmt.Sprintf(", after %d more", op.Awaits)
	}
	if op.InTime {
		return settings, "the rows within reach of the watermark, for each partition"
	}
	return settings, "every row and its results, in order"
}
