package storage

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/storage/run"
)

// Reader reads one collection. It is a cheap value, valid while its snapshot is held; the zero Reader is empty.
//
// A key's first bytes are its group, which the Bloom filters cover. A key must be given the same group every time,
// and within a collection no group may be a proper prefix of another. Keys and values may be empty or very long. The
// slices that a Reader returns must not be modified, and those that it is given are not kept.
type Reader struct {
	store *Store
	id    ID
	runs  runList
	draft *run.View // newer than the runs
}

// Get returns the value of a key, whose first group bytes are its group. The value stays valid and unchanged.
func (r Reader) Get(key []byte, group int) (value []byte, found bool, err error) {
	var e run.Entry
	if r.draft != nil {
		e, found = r.draft.Get(key)
	}
	hash := run.HashGroup(key[:group])
	for i := len(r.runs) - 1; i >= 0 && !found && err == nil; i-- {
		if m := &r.runs[i]; bytes.Compare(key, m.Low) >= 0 {
			e, found, err = m.Get(r.store.cache, key, hash)
		}
	}
	if !found || e.Tombstone {
		return nil, false, r.store.attribute(err, r.id)
	}
	return e.Value, true, nil
}

// Scan returns the keys in [from, to), in order. A nil bound is no bound.
func (r Reader) Scan(from, to []byte) *Iterator {
	var s run.Scanner
	if r.draft != nil {
		s.AddView(r.draft, from, nil)
	}
	for _, m := range slices.Backward(r.runs) {
		if to == nil || bytes.Compare(m.Low, to) < 0 {
			s.AddRun(r.store.cache, m.Run, maxKey(from, m.Low))
		}
	}
	if to == nil {
		return r.iterate(s, unbounded, nil)
	}
	return r.iterate(s, beforeLimit, to)
}

// ScanBackward returns the keys in [from, to), in descending order. A nil bound is no bound.
func (r Reader) ScanBackward(from, to []byte) *Iterator {
	var s run.Scanner
	from = bytes.Clone(from)
	if r.draft != nil {
		s.AddViewBackward(r.draft, from, to)
	}
	for _, m := range slices.Backward(r.runs) {
		if to == nil || bytes.Compare(m.Low, to) < 0 {
			s.AddRunBackward(r.store.cache, m.Run, maxKey(from, m.Low), to)
		}
	}
	return r.iterate(s, unbounded, nil)
}

// ScanGroup returns the keys of one group in order, starting at the full key from, or at the first if that is nil.
func (r Reader) ScanGroup(group, from []byte) *Iterator {
	var s run.Scanner
	from = maxKey(group, from)
	if r.draft != nil {
		s.AddView(r.draft, from, group)
	}
	hash := run.HashGroup(group)
	for i := len(r.runs) - 1; i >= 0; i-- {
		m := &r.runs[i]
		if start := maxKey(from, m.Low); bytes.HasPrefix(start, group) {
			s.AddGroup(r.store.cache, m.Run, start, hash)
		}
	}
	return r.iterate(s, withinPrefix, group)
}

// ScanGroupBackward returns the keys of one group that are before the full key to, in descending order.
func (r Reader) ScanGroupBackward(group, to []byte) *Iterator {
	var s run.Scanner
	group = bytes.Clone(group)
	if r.draft != nil {
		s.AddViewBackward(r.draft, group, to)
	}
	hash := run.HashGroup(group)
	for i := len(r.runs) - 1; i >= 0; i-- {
		if m := &r.runs[i]; bytes.Compare(m.Low, to) < 0 {
			s.AddGroupBackward(r.store.cache, m.Run, maxKey(group, m.Low), to, hash)
		}
	}
	return r.iterate(s, unbounded, nil)
}

// BytesFrom returns about how much space the sealed keys from one on take. An unreadable run counts for nothing.
func (r Reader) BytesFrom(key []byte) (total int64) {
	for _, m := range r.runs {
		size, _ := m.BytesFrom(r.store.cache, maxKey(key, m.Low))
		total += int64(size)
	}
	return total
}

// Empty reports whether the collection has no runs at all. One that has may still have no live key.
func (r Reader) Empty() bool { return len(r.runs) == 0 && r.draft == nil }

// LastKey returns the greatest key in any run, live or dead, or nil if the collection is Empty.
func (r Reader) LastKey() (last []byte) {
	if len(r.runs) > 0 {
		_, last = r.runs.bounds()
	}
	if r.draft != nil {
		return maxKey(r.draft.Last(), last)
	}
	return last
}
