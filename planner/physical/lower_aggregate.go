package physical

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/types"
)

// stateColumn carries a group's accumulators from one phase of an aggregation to the next.
var stateColumn = logical.Column{ID: -1, Column: types.Column{Name: "state", Type: types.Opaque.Type()}}

// aggregate splits the work around the exchange where it can. Real keys are skewed, and a partial
// aggregate turns a hot key's rows into one state for each worker and step.
func (l *lowering) aggregate(n *logical.Aggregate) lowered {
	keys, frontier := l.timeFirst(n.Input, n.Keys)
	key, hop, appendOnly := logical.IDsOf(keys), hopUnder(n), l.appendOnly(n.Input)
	splits := !slices.ContainsFunc(n.Calls, func(c logical.Call) bool { return keepsValues(c, appendOnly) })
	var in lowered
	switch {
	case hop != nil && splits:
		in = l.hoppingSums(n, hop, keys)
	case hop != nil:
		in = l.hoppingRows(n, hop)
	default:
		if in = l.lower(n.Input); splits && l.streaming && !in.isHashedBy(key) {
			in = l.partial(in, keys, n.Calls)
		}
	}
	op := finalOf(Final, len(keys), n.Calls)
	if logical.IndexOf(in.columns, stateColumn.ID) < 0 {
		op = &Aggregate{Phase: Whole, Key: in.positions(key), Calls: in.calls(n.Calls, l.streaming)}
	}
	op.AppendOnly, op.Closes = appendOnly, n.Closes
	out := l.withState(newLowered(op, slices.Concat(keys, n.Columns()[len(keys):]), l.exchange(in, key)), 2)
	return out.expiring(frontier).placedAs(append(logical.Keys(&logical.Aggregate{Keys: keys, Calls: n.Calls}), key))
}

// keepsValues reports whether a call needs more than a state that can be added to another.
func keepsValues(c logical.Call, appendOnly bool) bool {
	return c.Distinct || len(c.Order) > 0 || c.Func.Gathers || c.Func.Extreme != aggregate.NotExtreme && !appendOnly
}

// partial gives the keys and a state for each group of a step.
func (l *lowering) partial(in lowered, keys []logical.Column, calls []logical.Call) lowered {
	op := &Aggregate{
		Phase:      Partial,
		Key:        in.positions(logical.IDsOf(keys)),
		Calls:      in.calls(calls, l.streaming),
		AppendOnly: true,
	}
	return newLowered(op, append(slices.Clip(keys), stateColumn), in)
}

// finalOf returns an aggregation of rows that are some keys and then a state.
func finalOf(phase Phase, keys int, calls []logical.Call) *Aggregate {
	op := &Aggregate{Phase: phase, Key: make([]int, keys), AppendOnly: true}
	for i := range op.Key {
		op.Key[i] = i
	}
	for _, call := range calls {
		op.Calls = append(op.Calls, Call{Func: call.Func.Signature})
	}
	return op
}

func (in lowered) calls(calls []logical.Call, streaming bool) (lowered []Call) {
	for _, call := range calls {
		lowered = append(lowered, in.call(call, streaming))
	}
	return lowered
}

func (in lowered) call(c logical.Call, streaming bool) Call {
	call := Call{Func: c.Func.Signature, Args: in.positions(logical.PlainColumns(c.Args)), Distinct: c.Distinct}
	if c.Filter != nil {
		call.Filter = new(logical.IndexOf(in.columns, c.Filter.Index))
	}
	for _, key := range c.Order {
		call.sortBy(logical.IndexOf(in.columns, key.Expr.Index), key.Order)
	}
	// Sorting by the arguments brings duplicates together, and keeps timing out of a view.
	if c.Func.Gathers && (c.Distinct || streaming && len(c.Order) == 0) {
		for _, arg := range call.Args {
			call.sortBy(arg, batch.Order{})
		}
	}
	hasSynonyms := func(arg int) bool { return in.columns[arg].Type.HasSynonyms() }
	call.Tallied = c.Distinct && len(call.Order.Key) == 0 && !slices.ContainsFunc(call.Args, hasSynonyms)
	return call
}

func (call *Call) sortBy(column int, order batch.Order) {
	if o := &call.Order; !slices.Contains(o.Key, column) {
		o.Key, o.Orders = append(o.Key, column), append(o.Orders, order)
	}
}
