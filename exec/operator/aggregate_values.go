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

// valueSet is an aggregate call that a fixed amount of state cannot keep: one with DISTINCT, or a min or
// max whose input retracts. What it is given takes effect at settle, when the step's weights are whole.
type valueSet interface {
	aggregate.Accumulator
	settle() error
	seal() *storage.Piece
}

// groupValues counts each group's values in the store:
//
//	call, partition, key, sortable value, value → count
type groupValues struct {
	*groups
	call    uint16
	input   types.Type
	order   []batch.Order
	tally   *state.Tally
	encoder relation.Encoder
	key     []byte
}

func newValueSet(g *groups, call int, f *functions.ResolvedAggregate) valueSet {
	values := groupValues{
		groups: g,
		call:   uint16(call),
		input:  g.node.Inputs[0].Columns[g.spec.Calls[call].Args[0]].Type,
		order:  []batch.Order{{Descending: f.Extreme == aggregate.Greatest}},
		tally:  state.NewTally(g.ctx.collection(g.node.Slot + 1)),
	}
	if g.spec.Calls[call].Distinct {
		return &distinctValues{values: values, Accumulator: f.New(g.site(call))}
	}
	return &extremeValue{groupValues: values}
}

func (v *groupValues) prefix(group int32) []byte {
	v.key = state.AppendStored(binary.BigEndian.AppendUint16(v.key[:0], v.call), v.keys.At(group))
	return v.key
}

func (v *groupValues) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	v.encoder.Encode(&batch.Batch{Columns: args, Weights: weights}, []int{0}, v.order)
	for _, row := range rows {
		if !args[0].IsNull(int(row)) {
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
	return batch.DecodeRows(rows, []types.Kind{e.input.Kind}, nil)[0]
}

func (e *extremeValue) Bytes() int { return sizeOf(e.firsts) + e.held + e.tally.Bytes() }

// distinctValues passes a value to its accumulator when the value first appears in a group, and takes
// it back when its last copy leaves. Of values that are equal but spelled differently, the accumulator
// holds the first in stored order.
type distinctValues struct {
	aggregate.Accumulator
	values groupValues
	// changes and owners are what the accumulator is about to be given, and for which groups.
	changes relation.Gatherer
	owners  []int32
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
		switch class, _ := state.SplitRow(change.Key); {
		case count != 0 && count != change.Weight:
		case d.values.input.HasSynonyms():
			classes[string(class)] = change.Tag
		case count == 0:
			d.change(change.Key, change.Tag, -1)
		default:
			d.change(change.Key, change.Tag, 1)
		}
	})
	if err == nil && len(classes) > 0 {
		err = d.reelect(classes, before, tally.Read(base))
	}
	if d.changes.Len() > 0 {
		b := d.changes.Batch([]types.Kind{d.values.input.Kind}, nil)
		d.Accumulator.Add(batch.AllRows(b.Len()), d.owners, b.Weights, b.Columns)
		d.owners = d.owners[:0]
	}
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
	d.changes.Add(value, weight)
	d.owners = append(d.owners, group)
}

func (d *distinctValues) seal() *storage.Piece { return d.values.seal() }

func (d *distinctValues) Bytes() int { return d.Accumulator.Bytes() + d.values.tally.Bytes() }
