package operator

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/window"
	"github.com/millrace-db/millrace/storage"
)

// stretch is neighbouring rows of one partition, as they are once some changes have been applied.
type stretch struct {
	window.Stretch
	// group is the start of the stored keys of the partition.
	group            []byte
	entries, removed []windowEntry
	// The rows [changedFrom, changedTo) span all that were added, and the gaps that the removed ones left.
	changedFrom, changedTo int
	key                    []byte
}

// windowEntry is one copy of a row. Copies are numbered from 0, and the last leaves first.
type windowEntry struct {
	// place is the sort key and the row.
	place []byte
	copy  uint32
	// value is what is stored, or nil for a new row.
	value []byte
}

const (
	copyBytes = 4
	// pastCopies is the number of no copy, and so sorts after them all.
	pastCopies = 1<<32 - 1
	// maxStretch bounds what the weight of a single row can make the operator allocate.
	maxStretch = 1 << 26
)

var errLongStretch = pgerr.New(pgerr.ProgramLimitExceeded,
	"a window function cannot take more than %d rows of one partition at once", maxStretch)

func appendWindowValue(dst, carry, outcome []byte) []byte {
	return append(append(binary.AppendUvarint(dst, uint64(len(carry))), carry...), outcome...)
}

func splitWindowValue(value []byte) (carry, outcome []byte) {
	length, n := binary.Uvarint(value)
	return value[n:][:length], value[n:][length:]
}

// keyOf returns the stored key of an entry, good until the next call.
func (s *stretch) keyOf(e windowEntry) []byte {
	s.key = binary.BigEndian.AppendUint32(append(append(s.key[:0], s.group...), e.place...), e.copy)
	return s.key
}

func (s *stretch) entryAt(it *storage.Iterator) windowEntry {
	key := it.Key()[len(s.group):]
	end := len(key) - copyBytes
	return windowEntry{key[:end], binary.BigEndian.Uint32(key[end:]), it.Value()}
}

// read makes the stretch the first change with some rows before it, and goes on through the next changes until some
// rows have passed without one. It returns how many changes it applied.
func (s *stretch) read(stored storage.Reader, changes []windowChange, before, after int) (applied int, err error) {
	s.entries, s.removed = slices.Grow(s.entries[:0], len(changes)), s.removed[:0]
	start := s.keyOf(windowEntry{place: changes[0].place, copy: pastCopies})
	leaving := max(-changes[0].weight, 0)
	if err := s.readBefore(stored.ScanGroupBackward(s.group, start), int64(before)+leaving); err != nil {
		return 0, err
	}
	s.changedFrom = len(s.entries)
	for later := stored.ScanGroup(s.group, start); ; {
		var next windowEntry
		if s.AtEnd = !later.Next(); !s.AtEnd {
			next = s.entryAt(later)
		} else if err := later.Err(); err != nil {
			return 0, err
		}
		for ; applied < len(changes) && (s.AtEnd || bytes.Compare(changes[applied].place, next.place) < 0); applied++ {
			if err := s.apply(changes[applied]); err != nil {
				return 0, err
			}
		}
		if s.AtEnd || len(s.entries)-s.changedTo >= after {
			s.describe()
			return applied, nil
		}
		s.entries = append(s.entries, next)
	}
}

// readBefore starts the stretch with some rows, or all that come after the partition's summary.
func (s *stretch) readBefore(earlier *storage.Iterator, rows int64) error {
	s.entries, s.Carry, s.Final = s.entries[:0], nil, 0
	for s.AtStart = false; int64(len(s.entries)) < rows && !s.AtStart; {
		if !earlier.Next() {
			s.AtStart = true
		} else if s.Carry, s.Final, s.AtStart = asSummary(earlier.Value()); !s.AtStart {
			s.entries = append(s.entries, s.entryAt(earlier))
		}
	}
	slices.Reverse(s.entries)
	return earlier.Err()
}

// apply applies a change to the end of the stretch, which is where any copies of its row are.
func (s *stretch) apply(change windowChange) error {
	var copies int64
	end := len(s.entries)
	if end > 0 && bytes.Equal(s.entries[end-1].place, change.place) {
		copies = int64(s.entries[end-1].copy) + 1
	}
	switch {
	case copies+change.weight < 0:
		return errors.New("a window was asked to retract a row that it does not hold")
	case change.weight > min(maxStretch-int64(end), pastCopies-copies):
		return errLongStretch
	case change.weight < 0:
		end += int(change.weight)
		s.entries, s.removed = s.entries[:end], append(s.removed, s.entries[end:]...)
	}
	for i := range change.weight {
		s.entries = append(s.entries, windowEntry{place: change.place, copy: uint32(copies + i)})
	}
	s.changedFrom, s.changedTo = min(s.changedFrom, end), len(s.entries)
	return nil
}

// describe fills in what the evaluator is told.
func (s *stretch) describe() {
	s.Keys, s.Rows = slices.Grow(s.Keys[:0], len(s.entries)), slices.Grow(s.Rows[:0], len(s.entries))
	for _, e := range s.entries {
		key, row := state.SplitRow(e.place)
		s.Keys, s.Rows = append(s.Keys, key), append(s.Rows, row)
	}
	if !s.AtStart {
		s.Carry, _ = splitWindowValue(s.entries[0].value)
	}
}
