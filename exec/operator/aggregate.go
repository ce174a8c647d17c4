package operator

import (
	"bytes"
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
// Cost: one hash lookup for each row, and two evaluations of f for each changed group. A call with ORDER BY
// reads its group's values to be evaluated.
type aggregation struct {
	storedGroups
	emit Emit

	// touched lists the groups that this step has changed, and before what they showed until then.
	touched []int32
	before  []outcome
	shown   state.Arena
}

// outcome is what a group shows: a row, an error or nothing.
type outcome struct {
	shown bool
	row   state.Ref
	err   error
}

func newAggregate(ctx *Context, n *physical.Node, op *physical.Aggregate, emit Emit) (Operator, error) {
	g, err := newGroups(ctx, n, op)
	switch {
	case op.Phase == physical.Partial:
		return &partialAggregation{g, emit}, err
	case op.Closes:
		return &closingAggregation{storedGroups: newStoredGroups(g), emit: emit}, err
	}
	return &aggregation{storedGroups: newStoredGroups(g), emit: emit}, err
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
	numbers, err := a.find(b)
	if err != nil {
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
	a.packed.EncodeRows(a.results(shown, &failures), len(shown))
	var row []byte
	for i, group := range shown {
		row = append(append(row[:0], a.spelling(group)...), a.packed.At(i)...)
		outcomes[places[i]] = outcome{shown: true, row: a.shown.Add(row)}
	}
	for _, failure := range slices.Backward(failures) {
		outcomes[places[failure.Row]].err = failure.Err
	}
	return outcomes
}

func (a *aggregation) Flush() error {
	if len(a.spec.Key) == 0 && a.keys.Len() == 0 && a.ctx.ownsEmptyKey() {
		// With no key there is a row to show even if none has come.
		if _, err := a.touch(batch.New(1)); err != nil {
			return err
		}
	}
	if err := a.settle(); err != nil {
		return err
	}
	for _, group := range a.touched {
		a.changed(group)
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
	a.touched, a.before, a.shown = a.touched[:0], a.before[:0], state.Arena{}
	a.expiry.sweep(a.cached, a.dropExpired)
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
	return x.shown && y.shown && x.err == nil && y.err == nil && bytes.Equal(a.shown.At(x.row), a.shown.At(y.row))
}

func (a *aggregation) show(out *relation.Gatherer, o outcome, weight int64) error {
	if o.err != nil {
		var failed relation.Gatherer
		failed.Add(a.shown.At(o.row), weight)
		key := a.node.Columns[:len(a.spec.Key)]
		return a.ctx.rejectRows(key, failed.Batch(a.node.Kinds(), nil), kernel.Failures{{Err: o.err}})
	}
	if o.shown {
		out.Add(a.shown.At(o.row), weight)
	}
	return nil
}

func (a *aggregation) Seal() ([]*storage.Piece, error) {
	pieces, err := a.storedGroups.Seal()
	if a.isSpent(a.cached(), a.expiry) {
		a.Evict()
	}
	return pieces, err
}

func (a *aggregation) Evict() {
	a.storedGroups.Evict()
	a.touched, a.before = nil, nil
}

func (a *aggregation) Bytes() int { return a.storedGroups.Bytes() + sizeOf(a.before) }
