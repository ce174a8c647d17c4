package operator

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/aggregate"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// valueSet is an aggregate call that a fixed amount of state cannot keep: one with DISTINCT or ORDER BY, or a
// min or max whose input retracts. What it is given takes effect at settle, when the step's weights are whole.
type valueSet interface {
	aggregate.Accumulator
	settle() error
	seal() *storage.Piece
}

// groupValues counts each group's values in the store:
//
//	partition, key, call, sort key, arguments → count
//
// It is given the arguments and then the columns of the call's ORDER BY. Without one, the arguments are the
// sort key, and a row with a NULL among them is left out.
type groupValues struct {
	*groups
	call    uint16
	kinds   []types.Kind
	orders  []batch.Order
	tally   *state.Tally
	encoder relation.Encoder
	key     []byte
}

func newValueSet(g *groups, number int, f *functions.ResolvedAggregate) valueSet {
	call, site := g.spec.Calls[number], g.site(number)
	values := groupValues{groups: g, call: uint16(number), tally: state.NewTally(g.ctx.collection(g.node.Slot + 1))}
	for _, arg := range site.Args {
		values.kinds = append(values.kinds, arg.Kind)
	}
	switch {
	case len(call.Order.Key) > 0:
		values.orders = call.Order.Orders
		return &orderedValues{groupValues: values, distinct: call.Distinct, result: site.Result.Kind, scratch: f.New(site)}
	case call.Distinct:
		d := &distinctValues{Accumulator: f.New(site), values: values}
		d.changes = feed{to: d.Accumulator, kinds: values.kinds}
		return d
	}
	values.orders = []batch.Order{{Descending: f.Extreme == aggregate.Greatest}}
	return &extremeValue{groupValues: values}
}

func (v *groupValues) prefix(group int32) []byte {
	v.key = binary.BigEndian.AppendUint16(v.expiry.filing.Append(v.key[:0], v.keys.At(group)), v.call)
	return v.key
}

func (v *groupValues) Add(rows, groups []int32, weights []int64, columns []*batch.Vector) {
	args, sortKey := columns[:len(v.kinds)], columns[len(v.kinds):]
	var strict []*batch.Vector
	if len(sortKey) == 0 {
		sortKey, strict = args, args
	}
	v.encoder.Keys.EncodeKeys(sortKey, v.orders, len(weights))
	v.encoder.Rows.EncodeRows(args, len(weights))
	present := kernel.Present(strict, len(weights))
	for _, row := range rows {
		if present.Has(int(row)) {
			v.key = v.encoder.AppendCounted(v.prefix(groups[row]), int(row))
			v.tally.Add(v.key, weights[row], groups[row])
		}
	}
}

func (v *groupValues) seal() *storage.Piece { return v.tally.Seal() }

// extremeValue is min or max. It keeps each group's first value at hand, and searches the store only
// when that value leaves.
type extremeValue struct {
	groupValues
	// firsts holds each group's first key, less its prefix, or nothing.
	firsts [][]byte
	// held is the bytes that firsts points to.
	held int
}

func (e *extremeValue) settle() error {
	var bereft []int32
	err := e.tally.Settle(e.ctx.Base, func(change state.Delta, count int64) {
		first, value := e.firsts[change.Tag], change.Key[len(e.prefix(change.Tag)):]
		switch order := bytes.Compare(value, first); {
		case count > 0 && (order < 0 || len(first) == 0):
			e.set(change.Tag, value)
		case count == 0 && order == 0:
			bereft = append(bereft, change.Tag)
		}
	})
	if err != nil || len(bereft) == 0 {
		return err
	}
	values := e.tally.Read(e.ctx.Base)
	for _, group := range bereft {
		// Starting at the value that left skips the tombstones of all that left before it.
		prefix := e.prefix(group)
		next, err := state.First(values, prefix, append(prefix, e.firsts[group]...))
		if err != nil {
			return err
		}
		e.set(group, next[min(len(prefix), len(next)):])
	}
	return nil
}

func (e *extremeValue) set(group int32, first []byte) {
	e.held -= cap(e.firsts[group])
	e.firsts[group] = append(e.firsts[group][:0], first...)
	e.held += cap(e.firsts[group])
}

func (e *extremeValue) Resize(groups int) {
	if groups == 0 {
		e.firsts, e.held = nil, 0
	}
	e.firsts = grown(e.firsts, groups)
}

func (e *extremeValue) AppendState(dst []byte, group int32) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(e.firsts[group]))), e.firsts[group]...)
}

// Merge only ever loads a group, since such a call is never split around an exchange.
func (e *extremeValue) Merge(group int32, src []byte) []byte {
	length, n := binary.Uvarint(src)
	e.set(group, src[n:][:length])
	return src[n+int(length):]
}

func (e *extremeValue) Results(groups []int32, _ *kernel.Failures) *batch.Vector {
	rows, null := make([][]byte, len(groups)), []byte{0}
	for i, group := range groups {
		if rows[i] = null; len(e.firsts[group]) > 0 {
			_, rows[i] = state.SplitRow(e.firsts[group])
		}
	}
	return batch.DecodeRows(rows, e.kinds, nil)[0]
}

func (e *extremeValue) Bytes() int { return sizeOf(e.firsts) + e.held + e.tally.Bytes() }

// distinctValues is DISTINCT for values that can be equal although spelled differently, which a distinctTable cannot
// keep. Of those that a group has, the accumulator holds the first in stored order.
type distinctValues struct {
	aggregate.Accumulator
	values  groupValues
	changes feed
}

func (d *distinctValues) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	d.values.Add(rows, groups, weights, args)
}

func (d *distinctValues) settle() error {
	tally, base := d.values.tally, d.values.ctx.Base
	if tally.Empty() {
		return nil
	}
	before, classes := tally.Read(base), map[string]int32{}
	err := tally.Settle(base, func(change state.Delta, count int64) {
		if class, _ := state.SplitRow(change.Key); count == 0 || count == change.Weight {
			classes[string(class)] = change.Tag
		}
	})
	if err == nil && len(classes) > 0 {
		err = d.reelect(classes, before, tally.Read(base))
	}
	d.changes.flush()
	return err
}

// reelect replaces the spelling that stands for each class of equal values.
func (d *distinctValues) reelect(classes map[string]int32, before, after storage.Reader) error {
	for class, group := range classes {
		for i, values := range []storage.Reader{before, after} {
			first, err := state.First(values, []byte(class), []byte(class))
			if err != nil {
				return err
			}
			if first != nil {
				d.change(first, group, int64(2*i-1))
			}
		}
	}
	return nil
}

func (d *distinctValues) change(key []byte, group int32, weight int64) {
	_, value := state.SplitRow(key)
	d.changes.add(value, group, weight)
}

func (d *distinctValues) seal() *storage.Piece { return d.values.seal() }

func (d *distinctValues) Bytes() int { return d.Accumulator.Bytes() + d.values.tally.Bytes() }
