package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/storage"
)

// sessionLabels gives each row the bounds of its session:
//
//	Δout = label(I + Δin) − label(I)    over the rows that the changes reach without crossing a gap
//
// or, on close, label(S) once the frontier has passed the end of the session S.
//
// State: partition, key, time, row → count; and an alarm one gap after each row that may be a session's last.
// Cost: a visit to each row of a session when it closes and, unless it waits for that, in each step that changes it.
type sessionLabels struct {
	uncached
	*alarms
	spec    *physical.Session
	changes windowChanges
	rows    *storage.Draft
	out     assembler

	key, entry, labels []byte
	run                []sessionRow
}

// sessionRow is a row with its copies before and after the step's changes.
type sessionRow struct {
	time   int64
	place  []byte
	copies [2]int64
	bounds [2]timegrid.Window
}

func newSessionLabels(ctx *Context, n *physical.Node, op *physical.Session, emit Emit) Operator {
	order := &physical.Window{Partition: op.Key, Ordering: physical.Ordering{Key: []int{op.Time}}}
	return &sessionLabels{
		alarms: newAlarms(ctx, n, n.Slot+1), spec: op, changes: windowChanges{spec: order},
		rows: storage.NewDraft(ctx.collection(n.Slot)), out: newAssembler(n, emit),
	}
}

// Push passes on at once the rows that have no time, and so no session.
func (s *sessionLabels) Push(_ int, b *batch.Batch) error {
	if times := b.Columns[s.spec.Time]; times.Valid != nil {
		untimed, timed := partitionRows(b.Len(), times.IsNull)
		if alone, none := b.Keep(untimed), batch.Nulls(times.Kind, len(untimed)); len(untimed) > 0 {
			if err := s.out.emit(
				&batch.Batch{Columns: append(slices.Clip(alone.Columns), none, none), Weights: alone.Weights},
			); err != nil {
				return err
			}
		}
		b = b.Keep(timed)
	}
	s.changes.add(b)
	return nil
}

func (s *sessionLabels) Flush() error {
	stored := s.rows.Read(s.ctx.Base)
	for key, changes := range s.changes.drain {
		s.key = state.ByPartition.Append(s.key[:0], key)
		if err := s.store(stored, changes); err != nil {
			return err
		}
		for len(changes) > 0 && !s.spec.Closes {
			var err error
			if changes, err = s.relabel(stored, changes); err != nil {
				return err
			}
		}
	}
	stored = s.rows.Read(s.ctx.Base)
	if err := s.ring(func(end int64, key []byte) error { return s.close(stored, end, key) }); err != nil {
		return err
	}
	return s.out.flush()
}

func timeOfPlace(place []byte) int64 { return batch.Int8FromKey(place) }

func (s *sessionLabels) endAfter(place []byte) int64 {
	return sessionEnd(timeOfPlace(place), s.spec.Gap)
}

func (s *sessionLabels) entryOf(place []byte) []byte {
	s.entry = append(append(s.entry[:0], s.key...), place...)
	return s.entry
}

// store applies the changes to one key.
func (s *sessionLabels) store(stored storage.Reader, changes []windowChange) error {
	for i := 0; i < len(changes) && s.ctx.Base != nil; i++ {
		entry := s.entryOf(changes[i].place)
		value, _, err := stored.Get(entry, len(s.key))
		if err != nil {
			return err
		}
		if count := state.Count(value) + changes[i].weight; count == 0 {
			s.rows.Delete(entry, len(s.key))
		} else {
			s.rows.Put(entry, len(s.key), binary.AppendVarint(s.labels[:0], count))
		}
		if end := s.endAfter(changes[i].place); i == len(changes)-1 || timeOfPlace(changes[i+1].place) > end {
			s.set(end, s.key)
		}
	}
	return nil
}

// relabel emits what follows from the first change and those that no gap parts from it, and returns the others.
func (s *sessionLabels) relabel(stored storage.Reader, changes []windowChange) ([]windowChange, error) {
	s.run = s.run[:0]
	start, reach := s.entryOf(changes[0].place), timeOfPlace(changes[0].place)
	earlier, later := stored.ScanGroupBackward(s.key, start), stored.ScanGroup(s.key, start)
	for earlier.Next() && s.endAfter(earlier.Key()[len(s.key):]) >= reach {
		s.run = append(s.run, s.rowAt(earlier))
		reach = s.run[len(s.run)-1].time
	}
	slices.Reverse(s.run)
	reach = timeOfPlace(changes[0].place)
	for more := later.Next(); more || len(changes) > 0; {
		order := -1
		if len(changes) > 0 {
			if order = 1; more {
				order = bytes.Compare(later.Key()[len(s.key):], changes[0].place)
			}
		}
		var row sessionRow
		if order <= 0 {
			row = s.rowAt(later)
		} else {
			row = sessionRow{time: timeOfPlace(changes[0].place), place: changes[0].place}
		}
		if row.time > reach {
			break
		}
		if order >= 0 {
			row.copies[1], changes = row.copies[1]+changes[0].weight, changes[1:]
		}
		if order <= 0 {
			more = later.Next()
		}
		s.run, reach = append(s.run, row), sessionEnd(row.time, s.spec.Gap)
	}
	return changes, cmp.Or(earlier.Err(), later.Err(), s.emitRun())
}

func (s *sessionLabels) rowAt(it *storage.Iterator) sessionRow {
	place, count := it.Key()[len(s.key):], state.Count(it.Value())
	return sessionRow{time: timeOfPlace(place), place: place, copies: [2]int64{count, count}}
}

// emitRun labels the rows of the run as they were and as they are, and emits the difference.
func (s *sessionLabels) emitRun() error {
	s.label(0)
	s.label(1)
	for _, r := range s.run {
		if r.bounds[0] == r.bounds[1] {
			r.copies = [2]int64{0, r.copies[1] - r.copies[0]}
		}
		_, row := state.SplitRow(r.place)
		for when, weight := range [...]int64{-r.copies[0], r.copies[1]} {
			s.labels = appendWindow(s.labels[:0], r.bounds[when])
			if err := s.out.join(row, s.labels, weight); err != nil {
				return err
			}
		}
	}
	return nil
}

// label finds the sessions among the rows that have copies before the changes, or after them.
func (s *sessionLabels) label(when int) {
	for first, next := 0, 0; first < len(s.run); first = next {
		bounds := timegrid.Window{Start: s.run[first].time, End: s.run[first].time}
		for next = first + 1; s.run[first].copies[when] != 0; next++ {
			if s.run[next-1].copies[when] != 0 {
				bounds.End = sessionEnd(s.run[next-1].time, s.spec.Gap)
			}
			if next == len(s.run) || s.run[next].time > bounds.End {
				break
			}
		}
		for i := first; i < next; i++ {
			s.run[i].bounds[when] = bounds
		}
	}
}

// close lets go of a key's rows up to a gap before end, unless another row lies within that gap.
func (s *sessionLabels) close(stored storage.Reader, end int64, key []byte) error {
	s.key, s.run = append(s.key[:0], key...), s.run[:0]
	last := stored.ScanGroupBackward(s.key, s.entryOf(batch.AppendTimeKey(nil, s.kind, end+1)))
	if !last.Next() || s.endAfter(last.Key()[len(key):]) > end {
		return last.Err()
	}
	// Sessions that ended before this one have been closed by their own alarms.
	for more, reach := true, int64(Beginning); more && s.endAfter(last.Key()[len(key):]) >= reach; more = last.Next() {
		row := s.rowAt(last)
		s.rows.Delete(last.Key(), len(key))
		row.copies[0], reach = 0, row.time
		s.run = append(s.run, row)
	}
	if slices.Reverse(s.run); !s.spec.Closes {
		return last.Err()
	}
	return cmp.Or(last.Err(), s.emitRun())
}

func (s *sessionLabels) Seal() ([]*storage.Piece, error) { return append(s.seal(), s.rows.Seal()), nil }

func (s *sessionLabels) Bytes() int { return s.rows.Bytes() + s.changes.bytes() + s.bytes() }
