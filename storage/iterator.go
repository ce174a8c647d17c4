package storage

import (
	"bytes"

	"github.com/millrace-db/millrace/storage/run"
)

// wasteReport is how many dead entries an iterator skips before it tells the merger.
const wasteReport = 128

// bound says how an iterator's limit ends it.
type bound uint8

const (
	unbounded bound = iota
	beforeLimit
	withinPrefix
)

// Iterator yields live keys in the order of its scan. It needs no closing.
type Iterator struct {
	scanner run.Scanner
	entry   *run.Entry
	done    bool

	bound bound
	limit []byte
	short [32]byte // holds most limits, which saves an allocation

	store      *Store
	id         ID
	tombstones int
}

// exhausted is the iterator of every scan that is known to be empty. Nothing writes to it.
var exhausted = &Iterator{done: true}

func (r Reader) iterate(s run.Scanner, b bound, limit []byte) *Iterator {
	if s.Done() && s.Err == nil {
		return exhausted
	}
	it := &Iterator{scanner: s, bound: b, store: r.store, id: r.id}
	it.limit = append(it.short[:0], limit...)
	return it
}

// Next moves to the next key and reports whether there is one. If not, check Err.
func (it *Iterator) Next() bool {
	if it.done {
		return false
	}
	for it.scanner.Next() && it.inRange(it.scanner.Key()) {
		if it.entry = it.scanner.Entry(); it.entry == nil {
			break
		}
		if it.tombstones+it.scanner.Shadowed >= wasteReport {
			it.reportWaste()
		}
		if !it.entry.Tombstone {
			return true
		}
		it.tombstones++
	}
	it.done = true
	return false
}

func (it *Iterator) inRange(key []byte) bool {
	switch it.bound {
	case beforeLimit:
		return bytes.Compare(key, it.limit) < 0
	case withinPrefix:
		return bytes.HasPrefix(key, it.limit)
	default:
		return true
	}
}

func (it *Iterator) reportWaste() {
	if it.store != nil {
		it.store.merger.noteWaste(it.id, it.tombstones+it.scanner.Shadowed)
	}
	it.tombstones, it.scanner.Shadowed = 0, 0
}

// Key returns the current key, which stays valid and unchanged after Next.
func (it *Iterator) Key() []byte { return it.entry.Key }

// Value returns the current value, which stays valid and unchanged after Next.
func (it *Iterator) Value() []byte { return it.entry.Value }

// Group returns the start of the entry's key that is its group.
func (it *Iterator) Group() []byte { return it.entry.Key[:it.entry.Group] }

// Err returns the error that ended the iteration early, if any.
func (it *Iterator) Err() error { return it.store.attribute(it.scanner.Err, it.id) }
