package physical

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// aggregate splits the work around the exchange where it can. Real keys are skewed, and a partial
// aggregate turns a hot key's rows into one state for each worker and step.
func (l *lowering) aggregate(n *logical.Aggregate) lowered {
	in, key, appendOnly := l.lower(n.Input), logical.IDsOf(n.Keys), l.appendOnly(n.Input)
	whole := Aggregate{Phase: Whole, Key: in.positions(key), AppendOnly: appendOnly}
	for _, call := range n.Calls {
		whole.Calls = append(whole.Calls, in.call(call, l.streaming))
	}
	if l.streaming && !slices.ContainsFunc(whole.Calls, whole.KeepsValues) && !in.isHashedBy(key) {
		partial := whole
		partial.Phase = Partial
		state := logical.Column{ID: -1, Column: types.Column{Name: "state", Type: types.Opaque.Type()}}
		in = newLowered(&partial, append(slices.Clone(n.Keys), state), in)
		whole.Phase, whole.Key, whole.Calls = Final, in.positions(key), nil
		for _, call := range partial.Calls {
			whole.Calls = append(whole.Calls, Call{Func: call.Func})
		}
	}
	out := l.withState(newLowered(&whole, n.Columns(), l.exchange(in, key)), 2)
	return out.placedAs(append(logical.Keys(n), key))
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
	return call
}

func (call *Call) sortBy(column int, order batch.Order) {
	if o := &call.Order; !slices.Contains(o.Key, column) {
		o.Key, o.Orders = append(o.Key, column), append(o.Orders, order)
	}
}
