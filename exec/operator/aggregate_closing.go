package operator

import (
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// closingAggregation emits each group once, when the frontier passes its first key:
//
//	Δout = Σ f(G(k))    over the keys k that were passed in this step
//
// Cost: one hash lookup for each row, and one evaluation of f for each group. A window that opens and closes within an
// epoch never reaches the store.
type closingAggregation struct {
	storedGroups
	emit Emit
	// agenda has the groups up to scheduled, by time.
	agenda    state.Agenda
	scheduled int32
	due       []int32
}

func (a *closingAggregation) Push(_ int, b *batch.Batch) error {
	numbers, err := a.find(b)
	if err != nil {
		return err
	}
	a.add(b, numbers)
	for _, group := range numbers {
		a.changed(group)
	}
	return nil
}

func (a *closingAggregation) Flush() error {
	if err := a.settle(); err != nil {
		return err
	}
	from, to, moved := a.expiry.advance()
	if moved && !a.isComplete() {
		if err := a.load(a.ctx.sealed(a.node.Slot).Scan(from, to)); err != nil {
			return err
		}
	}
	a.schedule()
	a.due = a.agenda.AppendDue(a.due[:0], a.expiry.passed)
	for numbers := range slices.Chunk(a.due, batch.Size) {
		if err := a.close(numbers); err != nil {
			return err
		}
	}
	a.expiry.sweep(a.Bytes, func() {
		a.dropExpired()
		a.agenda, a.scheduled, a.due = state.Agenda{}, 0, nil
		a.schedule()
	})
	return nil
}

// load brings this worker's share of some stored groups into memory.
func (a *closingAggregation) load(stored *storage.Iterator) error {
	var values [][]byte
	for stored.Next() {
		if hash := state.Hash(stored.Key()); a.ctx.owns(state.Partition(hash)) {
			if _, added := a.keys.Number(stored.Key(), hash); added {
				values = append(values, stored.Value())
			}
		}
	}
	a.resize(a.keys.Len())
	for _, value := range values {
		a.restore(value, groupMarks{shown: true})
	}
	return stored.Err()
}

func (a *closingAggregation) schedule() {
	for ; int(a.scheduled) < a.keys.Len(); a.scheduled++ {
		a.agenda.Add(a.expiry.timeOf(a.keys.At(a.scheduled)))
	}
}

func (a *closingAggregation) close(numbers []int32) error {
	rows, failures := a.rows(numbers)
	if a.readFailure != nil {
		return a.readFailure
	}
	return a.ctx.emitSurviving(a.node.Columns[:len(a.spec.Key)], rows, failures, a.emit)
}

// Latest implements Holder.
func (a *closingAggregation) Latest() int64 {
	return max(a.agenda.Latest(), a.expiry.latestIn(a.ctx.sealed(a.node.Slot)))
}

func (a *closingAggregation) Evict() {
	a.storedGroups.Evict()
	a.agenda, a.scheduled, a.due = state.Agenda{}, 0, nil
}

func (a *closingAggregation) Bytes() int { return a.storedGroups.Bytes() + a.agenda.Bytes() }
