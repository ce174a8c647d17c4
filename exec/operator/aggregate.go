package operator

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/storage"
)

// aggregation emits, for each group whose result a step has changed, the old row's retraction and the new row:
//
//	Δout(k) = f(G(k) + Δin(k)) − f(G(k))    where f of an empty group is no row, unless there is no key
//
// State: partition, key → the key's spelling, the number of rows, and each call's accumulator.
// Cost: one hash lookup for each row, and two evaluations of f for each changed group. A call with ORDER BY
// reads its group's values to be evaluated.
type aggregation struct {
	*groups
	emit Emit
	coverage
	marks []groupMarks
	// touched lists the groups that this step has changed, and before what they showed until then.
	touched []int32
	before  []outcome
	rows    state.Arena
	// dirty lists the groups that Seal must write.
	dirty []int32
}

type groupMarks struct{ shown, touched, dirty bool }

// outcome is what a group shows: a row, an error or nothing.
type outcome struct {
	shown bool
	row   state.Ref
	err   error
}

func newAggregate(ctx *Context, n *physical.Node, op *physical.Aggregate, emit Emit) (Operator, error) {
	g, err := newGroups(ctx, n, op)
	if op.Phase == physical.Partial {
		return &partialAggregation{g, emit}, err
	}
	return &aggregation{groups: g, emit: emit}, err
}

func (a *aggregation) Push(_ int, b *batch.Batch) error {
	numbers, err := a.touch(b)
	if err == nil {
		a.add(b, numbers)
	}
	return err
}

// touch returns each row's group, after reading those not in memory and noting what they show.
func (a *aggregation) touch(b *batch.Batch) ([]int32, error) {
	numbers := a.assign(b)
	if err := a.loadNew(); err != nil {
		return nil, err
	}
	known := len(a.touched)
	for _, group := range numbers {
		if marks := &a.marks[group]; !marks.touched {
			marks.touched, a.touched = true, append(a.touched, group)
		}
	}
	a.before = append(a.before, a.outcomes(a.touched[known:])...)
	return numbers, a.readFailure
}

func (a *aggregation) loadNew() error {
	first := len(a.marks)
	a.marks = grown(a.marks, a.keys.Len())
	sealed := a.ctx.sealed(a.node.Slot)
	if a.isComplete(sealed) {
		return nil
	}
	var key []byte
	for group := int32(first); int(group) < len(a.marks); group++ {
		key = state.AppendStored(key[:0], a.keys.At(group))
		value, found, err := sealed.Get(key, len(key))
		if err != nil {
			return err
		}
		if found {
			spelling, n := binary.Uvarint(value)
			a.merge(group, value[n+int(spelling):])
			a.marks[group].shown = true
		}
	}
	return nil
}

// outcomes evaluates the groups that are shown.
func (a *aggregation) outcomes(groups []int32) []outcome {
	outcomes := make([]outcome, len(groups))
	var shown, places []int32
	for i, group := range groups {
		if a.marks[group].shown {
			shown, places = append(shown, group), append(places, int32(i))
		}
	}
	if len(shown) == 0 {
		return outcomes
	}
	var failures kernel.Failures
	results := make([]*batch.Vector, len(a.calls))
	for i, call := range a.calls {
		results[i] = call.Results(shown, &failures)
	}
	a.packed.EncodeRows(results, len(shown))
	var row []byte
	for i, group := range shown {
		row = append(append(row[:0], a.spelling(group)...), a.packed.At(i)...)
		outcomes[places[i]] = outcome{shown: true, row: a.rows.Add(row)}
	}
	for _, failure := range slices.Backward(failures) {
		outcomes[places[failure.Row]].err = failure.Err
	}
	return outcomes
}

func (a *aggregation) Flush() error {
	global := len(a.spec.Key) == 0
	if global && a.keys.Len() == 0 && a.ctx.ownsEmptyKey() {
		// With no key there is a row to show even if none has come.
		if _, err := a.touch(batch.New(1)); err != nil {
			return err
		}
	}
	if err := a.settle(); err != nil {
		return err
	}
	for _, group := range a.touched {
		marks := &a.marks[group]
		if !marks.dirty {
			a.dirty = append(a.dirty, group)
		}
		*marks = groupMarks{shown: global || a.counts[group] > 0, dirty: true}
	}
	for start, size := 0, (batch.Size+1)/2; start < len(a.touched); start += size {
		after := a.outcomes(a.touched[start:min(start+size, len(a.touched))])
		if a.readFailure != nil {
			return a.readFailure
		}
		if err := a.emitChanges(a.before[start:], after); err != nil {
			return err
		}
	}
	a.touched, a.before, a.rows = a.touched[:0], a.before[:0], state.Arena{}
	return nil
}

func (a *aggregation) emitChanges(before, after []outcome) error {
	var out relation.Gatherer
	for i := range after {
		if a.same(before[i], after[i]) {
			continue
		}
		if err := a.show(&out, before[i], -1); err != nil {
			return err
		}
		if err := a.show(&out, after[i], 1); err != nil {
			return err
		}
	}
	if out.Len() == 0 {
		return nil
	}
	return a.emit(out.Batch(a.node.Kinds(), nil))
}

func (a *aggregation) same(x, y outcome) bool {
	return x.shown && y.shown && x.err == nil && y.err == nil && bytes.Equal(a.rows.At(x.row), a.rows.At(y.row))
}

func (a *aggregation) show(out *relation.Gatherer, o outcome, weight int64) error {
	if o.err != nil {
		var failed relation.Gatherer
		failed.Add(a.rows.At(o.row), weight)
		key := a.node.Columns[:len(a.spec.Key)]
		return a.ctx.rejectRows(key, failed.Batch(a.node.Kinds(), nil), kernel.Failures{{Err: o.err}})
	}
	if o.shown {
		out.Add(a.rows.At(o.row), weight)
	}
	return nil
}

func (a *aggregation) Seal() ([]*storage.Piece, error) {
	writer := storage.NewWriter(a.ctx.collection(a.node.Slot))
	var key, value []byte
	for _, group := range a.keys.InStoredOrder(a.dirty) {
		a.marks[group].dirty = false
		if key = state.AppendStored(key[:0], a.keys.At(group)); !a.marks[group].shown {
			writer.Delete(key, len(key))
			continue
		}
		value = append(binary.AppendUvarint(value[:0], uint64(len(a.spelling(group)))), a.spelling(group)...)
		value = a.appendState(value, group)
		writer.Put(key, len(key), value)
	}
	a.dirty = a.dirty[:0]
	pieces := []*storage.Piece{writer.Finish()}
	for _, values := range a.valueSets {
		pieces = append(pieces, values.seal())
	}
	return pieces, nil
}

func (a *aggregation) Evict() {
	a.reset()
	*a = aggregation{groups: a.groups, emit: a.emit}
}

func (a *aggregation) Bytes() int { return a.bytes() + sizeOf(a.marks) + sizeOf(a.before) }
