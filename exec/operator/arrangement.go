package operator

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// arrangement is one side of a join: its rows by the number of their key. A key's stored rows are read
// only when the other side probes for it.
type arrangement interface {
	// insert is given each row's degree if the side is tracked, and nil otherwise.
	insert(keys []int32, rows *batch.Packed, weights, degrees []int64) error
	// load brings all the rows of the keys into memory.
	load(keys []int32) error
	// each yields the rows of a loaded key, with their weights and, if they are counted, their entries.
	each(key int32, yield func(row []byte, weight int64, entry int32) bool)
	seal() *storage.Piece
	// renumber keeps the rows of the keys that have a new number, and drops those with −1.
	renumber(numbers []int32)
	evict()
	bytes() int
}

// joinCache is shared by the sides of a join, as their keys are.
type joinCache struct {
	coverage
	allowance
}

// storedSide is what both kinds of arrangement know of the store.
type storedSide struct {
	ctx    *Context
	slot   catalog.Slot
	keys   *state.Keys
	expiry *expiry
	*joinCache
	// loaded marks the keys of which memory holds all the rows.
	loaded  []bool
	scratch []byte
}

func (s *storedSide) emptied() storedSide {
	return storedSide{ctx: s.ctx, slot: s.slot, keys: s.keys, expiry: s.expiry, joinCache: s.joinCache}
}

// renumbered returns the same side for when the keys have been given new numbers.
func (s *storedSide) renumbered(numbers []int32) storedSide {
	kept := s.emptied()
	for key, loaded := range s.loaded {
		if numbers[key] >= 0 {
			kept.loaded = append(kept.loaded, loaded)
		}
	}
	return kept
}

// storedKey returns the start of a key's entries, good until scratch is next used.
func (s *storedSide) storedKey(key int32) []byte {
	s.scratch = s.expiry.filing.Append(s.scratch[:0], s.keys.At(key))
	return s.scratch
}

// admit takes note of the keys that have been numbered since it was last called.
func (s *storedSide) admit() {
	first := len(s.loaded)
	s.loaded = grown(s.loaded, s.keys.Len())
	for key := first; key < len(s.loaded); key++ {
		s.loaded[key] = s.isComplete() || !s.mayBeStored(state.Hash(s.keys.At(int32(key))))
	}
}

// readMissing passes each stored entry of the keys that are not loaded to take, less its stored key.
func (s *storedSide) readMissing(keys []int32, take func(key int32, rest, value []byte)) error {
	if s.admit(); s.isComplete() {
		return nil
	}
	sealed := s.ctx.sealed(s.slot)
	var group []byte
	for _, key := range keys {
		if s.loaded[key] {
			continue
		}
		s.loaded[key], group = true, append(group[:0], s.storedKey(key)...)
		entries := sealed.ScanGroup(group, nil)
		s.noteReload(0)
		for entries.Next() {
			take(key, entries.Key()[len(group):], entries.Value())
			s.reloaded += len(entries.Key()) + len(entries.Value())
		}
		if err := entries.Err(); err != nil {
			return err
		}
	}
	return nil
}
