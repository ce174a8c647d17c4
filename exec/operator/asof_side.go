package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

// stepsPerSeek is about how many rows can be stepped over for the cost of one seek.
const stepsPerSeek = 16

// asofSide is the stored rows of one side of an ASOF join, with a cursor that moves forward through those of a key.
// The cursor sees them as they were before the step.
type asofSide struct {
	draft  *storage.Draft
	stored storage.Reader

	key []byte
	// rows is nil until the cursor is first moved.
	rows *storage.Iterator
	// place and count are those of the row under the cursor. The place is nil if there is none.
	place []byte
	count int64
	err   error

	entry, value []byte
}

// open turns to a key, and reads nothing yet.
func (s *asofSide) open(key []byte) { s.key, s.rows, s.place, s.err = key, nil, nil, nil }

// release lets go of the snapshot and the draft's rows, which would otherwise stay in memory once sealed.
func (s *asofSide) release() { *s = asofSide{draft: s.draft} }

func (s *asofSide) entryOf(place []byte) []byte {
	s.entry = append(append(s.entry[:0], s.key...), place...)
	return s.entry
}

func (s *asofSide) next() {
	if s.rows.Next() {
		s.place, s.count = s.rows.Key()[len(s.key):], state.Count(s.rows.Value())
	} else {
		s.place, s.err = nil, cmp.Or(s.err, s.rows.Err())
	}
}

// isBefore reports whether the cursor is on a row before a place. Nil is the key's end.
func (s *asofSide) isBefore(place []byte) bool {
	return s.place != nil && (place == nil || bytes.Compare(s.place, place) < 0)
}

// skipTo moves to the first row from a place on. It returns the last row that it passed, unless it had to seek.
func (s *asofSide) skipTo(place []byte) (last []byte, sought bool) {
	for steps := 0; steps < stepsPerSeek && s.isBefore(place); steps++ {
		last = s.place
		s.next()
	}
	if s.rows != nil && !s.isBefore(place) {
		return last, false
	}
	s.rows = s.stored.ScanGroup(s.key, s.entryOf(place))
	s.next()
	return nil, true
}

// passTo moves to the first row from a place on, and returns the place of the last that it passed, or nil.
func (s *asofSide) passTo(place []byte) []byte {
	last, sought := s.skipTo(place)
	if !sought {
		return last
	}
	earlier := s.stored.ScanGroupBackward(s.key, s.entryOf(place))
	if earlier.Next() {
		return earlier.Key()[len(s.key):]
	}
	s.err = cmp.Or(s.err, earlier.Err())
	return nil
}

// take returns the copies of a row that the cursor has been moved to, and passes it.
func (s *asofSide) take(place []byte) (count int64) {
	if bytes.Equal(s.place, place) {
		count = s.count
		s.next()
	}
	return count
}

func (s *asofSide) put(place []byte, count int64) {
	if count == 0 {
		s.draft.Delete(s.entryOf(place), len(s.key))
		return
	}
	s.value = binary.AppendVarint(s.value[:0], count)
	s.draft.Put(s.entryOf(place), len(s.key), s.value)
}

// drop deletes a key's rows in [from, to).
func (s *asofSide) drop(key, from, to []byte) error {
	s.open(key)
	rows := s.stored.Scan(slices.Concat(key, from), s.entryOf(to))
	for rows.Next() {
		s.draft.Delete(rows.Key(), len(key))
	}
	return rows.Err()
}

// dropAllButLast leaves a key one row before to. It has at most one before from, and to look for another would be to
// wade through all that has been deleted.
func (s *asofSide) dropAllButLast(key, from, to []byte) error {
	s.open(key)
	rows := s.stored.ScanGroupBackward(key, s.entryOf(to))
	for more := rows.Next(); more && bytes.Compare(rows.Key()[len(key):], from) >= 0; {
		if more = rows.Next(); more {
			s.draft.Delete(rows.Key(), len(key))
		}
	}
	return rows.Err()
}
