package operator

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// storedGroups is groups that outlive the step, in memory or in the store.
//
// State: partition, key → the key's spelling, the number of rows, and each call's accumulator.
type storedGroups struct {
	*groups
	coverage
	marks []groupMarks
	// dirty lists the groups that Seal must write.
	dirty []int32
}

func newStoredGroups(g *groups) storedGroups {
	return storedGroups{groups: g, coverage: newCoverage(g.ctx, g.node.Slot)}
}

type groupMarks struct{ shown, touched, dirty bool }

// find returns each row's group, good until the next call, after reading those that are not in memory.
func (s *storedGroups) find(b *batch.Batch) ([]int32, error) {
	numbers, first := s.assign(b), len(s.marks)
	s.marks = grown(s.marks, s.keys.Len())
	s.expiry.note(b, s.spec.Key)
	if s.isComplete() {
		return numbers, nil
	}
	sealed := s.ctx.sealed(s.node.Slot)
	var key []byte
	for group := int32(first); int(group) < len(s.marks); group++ {
		if !s.mayBeStored(state.Hash(s.keys.At(group))) {
			continue
		}
		key = s.expiry.filing.Append(key[:0], s.keys.At(group))
		value, found, err := sealed.Get(key, len(key))
		if err != nil {
			return nil, err
		}
		if found {
			_, accumulators := splitGroup(value)
			s.merge(group, accumulators)
			s.marks[group].shown = true
			s.noteReload(len(value))
		}
	}
	return numbers, nil
}

func (s *storedGroups) appendGroup(dst []byte, group int32) []byte {
	return s.appendState(append(binary.AppendUvarint(dst, uint64(len(s.spelling(group)))), s.spelling(group)...), group)
}

func splitGroup(value []byte) (spelling, accumulators []byte) {
	length, n := binary.Uvarint(value)
	return value[n:][:length], value[n:][length:]
}

// restore gives the next group that has only a key what appendGroup wrote. Its accumulators must exist.
func (s *storedGroups) restore(value []byte, marks groupMarks) {
	spelling, accumulators := splitGroup(value)
	group := int32(len(s.marks))
	s.spellings, s.marks = append(s.spellings, s.arena.Add(spelling)), append(s.marks, marks)
	if s.merge(group, accumulators); marks.dirty {
		s.dirty = append(s.dirty, group)
	}
}

// changed notes that Seal must write a group, and whether it has a row to show.
func (s *storedGroups) changed(group int32) {
	if !s.marks[group].dirty {
		s.dirty = append(s.dirty, group)
	}
	s.marks[group] = groupMarks{shown: len(s.spec.Key) == 0 || s.counts[group] > 0, dirty: true}
}

// dropExpired rebuilds the table with only the groups that the frontier has not passed.
func (s *storedGroups) dropExpired() {
	keys, renumbered := s.keys.From(s.expiry.floor)
	var saved batch.Packed
	var marks []groupMarks
	for group, kept := range renumbered {
		if kept >= 0 {
			saved.Offsets, marks = append(saved.Offsets, len(saved.Data)), append(marks, s.marks[group])
			saved.Data = s.appendGroup(saved.Data, int32(group))
		}
	}
	saved.Offsets = append(saved.Offsets, len(saved.Data))
	s.reset()
	s.keys, s.marks, s.dirty = keys, nil, nil
	s.resize(keys.Len())
	for group := range marks {
		s.restore(saved.At(group), marks[group])
	}
	if s.distinct != nil {
		s.distinct.renumber(renumbered)
	}
}

func (s *storedGroups) Seal() ([]*storage.Piece, error) {
	writer := storage.NewWriter(s.ctx.collection(s.node.Slot))
	s.dirty = slices.DeleteFunc(s.dirty, func(group int32) bool {
		s.marks[group].dirty = false
		return s.expiry.isPast(s.keys.At(group))
	})
	var key, value []byte
	for _, group := range s.expiry.filing.Sort(&s.keys, s.dirty) {
		if key = s.expiry.filing.Append(key[:0], s.keys.At(group)); s.marks[group].shown {
			value = s.appendGroup(value[:0], group)
			writer.Put(key, len(key), value)
		} else {
			writer.Delete(key, len(key))
		}
	}
	pieces := append(s.expiry.trim(s.ctx, s.node.Slot, s.node.Slot+1), writer.Finish())
	if s.distinct != nil {
		pieces = append(pieces, s.distinct.seal(s.dirty))
	}
	s.dirty = s.dirty[:0]
	for _, values := range s.valueSets {
		pieces = append(pieces, values.seal())
	}
	return pieces, nil
}

func (s *storedGroups) Evict() {
	s.forget(&s.keys, s.expiry)
	if s.distinct != nil {
		s.distinct.evict()
	}
	s.reset()
	s.marks, s.dirty = nil, nil
}

// cached returns the memory that Evict would free.
func (s *storedGroups) cached() int {
	return s.bytes() + sizeOf(s.marks) + sizeOf(s.dirty) + s.distinct.cached()
}

func (s *storedGroups) Bytes() int { return s.cached() + s.evicted.Bytes() + s.distinct.sieveBytes() }
