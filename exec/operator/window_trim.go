package operator

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// windowTrimmer drops, from a window that is ordered by time, the rows that no change from the frontier on can reach.
//
// State: the entry of the last row dropped becomes the partition's summary, which has the carry of the next row and
// says how many of those that follow are final. It lies there, and not at the start of the partition, so that no scan
// has to cross what was deleted. A partition with no carry and no row in reach leaves nothing.
// Cost: an alarm for each partition that a step changes, and when it rings a visit to the rows within reach.
type windowTrimmer struct {
	w      *windowing
	alarms *alarms
	// next is a row at the frontier, which stands in for all that are still to come.
	next  batch.Packed
	value []byte
}

func appendSummary(dst, carry []byte, final int) []byte {
	return binary.AppendUvarint(appendWindowValue(dst, carry, []byte{outcomeSummary}), uint64(final))
}

// asSummary reads a stored value, unless it is that of a row.
func asSummary(value []byte) (carry []byte, final int, ok bool) {
	carry, outcome := splitWindowValue(value)
	if len(outcome) == 0 || outcome[0] != outcomeSummary {
		return nil, 0, false
	}
	count, _ := binary.Uvarint(outcome[1:])
	return carry, int(count), true
}

// remind has a partition trimmed once time alone can put the row at a place no further out of reach.
func (t *windowTrimmer) remind(group, place []byte) {
	t.alarms.set(t.w.evaluator.OutOfReach(t.alarms.timeOf(place)), group)
}

// trimDue trims each partition that has an alarm behind the frontier. The step's changes must have been applied.
func (t *windowTrimmer) trimDue() error {
	var due state.Keys
	err := t.alarms.ring(func(_ int64, group []byte) error {
		due.Number(group[1:], state.Hash(group[1:]))
		return nil
	})
	if err != nil || due.Len() == 0 {
		return err
	}
	t.encodeNext()
	stored, s := t.w.draft.Read(t.w.ctx.Base), &t.w.stretch
	for _, partition := range state.ByPartition.Sort(&due, slices.Clone(batch.AllRows(due.Len()))) {
		s.group = state.ByPartition.Append(s.group[:0], due.At(partition))
		if err := t.trim(stored); err != nil {
			return err
		}
	}
	return nil
}

func (t *windowTrimmer) encodeNext() {
	var columns []*batch.Vector
	for _, kind := range t.w.node.Inputs[0].Kinds() {
		columns = append(columns, batch.Nulls(kind, 1))
	}
	columns[t.w.changes.spec.Key[0]] = batch.TimeVector(t.alarms.kind, t.alarms.passed)
	t.next.EncodeRows(columns, 1)
}

// trim reads ever more of the rows behind the frontier, until it comes to one that is not needed.
func (t *windowTrimmer) trim(stored storage.Reader) error {
	s := &t.w.stretch
	for rows := int64(firstMargin); ; rows *= 4 {
		earlier := stored.ScanGroupBackward(s.group, s.keyOf(windowEntry{place: t.alarms.floor}))
		if err := s.readBefore(earlier, rows); err != nil {
			return err
		}
		s.describe()
		s.Keys, s.Rows = append(s.Keys, t.alarms.floor), append(s.Rows, t.next.At(0))
		t.w.evaluator.Load(s.Stretch)
		if needed, open := t.w.evaluator.Outlook(); needed > 0 {
			return t.drop(stored, needed, open)
		} else if s.AtStart {
			return nil
		}
	}
}

// drop puts a summary in place of all that comes before the first row of the stretch that is needed.
func (t *windowTrimmer) drop(stored storage.Reader, needed, open int) error {
	w, s := t.w, &t.w.stretch
	last := s.keyOf(s.entries[needed-1])
	if w.carry = w.evaluator.AppendCarry(w.carry[:0], needed); len(w.carry) == 0 && needed == open {
		w.draft.Delete(last, len(s.group))
	} else {
		t.value = appendSummary(t.value[:0], w.carry, open-needed)
		w.draft.Put(last, len(s.group), t.value)
	}
	earlier := stored.ScanGroupBackward(s.group, last)
	for isFirst := false; !isFirst && earlier.Next(); {
		w.draft.Delete(earlier.Key(), len(s.group))
		_, _, isFirst = asSummary(earlier.Value())
	}
	return earlier.Err()
}
