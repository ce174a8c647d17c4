package storage

import (
	"math"
	"slices"
	"sync/atomic"
)

// state is the contents of a store at an epoch. Assigning it makes an independent copy.
type state struct {
	epoch uint64
	tree  tree
}

// Snapshot is an unchanging view of every collection. Its runs stay on disk until the last reference is released.
type Snapshot struct {
	state
	store *Store
	refs  atomic.Int64
}

// Nothing returns a snapshot that holds no collection, to stand in for one that has been released.
func Nothing() *Snapshot {
	s := &Snapshot{}
	s.refs.Store(1)
	return s
}

// Epoch returns the number of the last epoch that the snapshot holds.
func (s *Snapshot) Epoch() uint64 { return s.epoch }

// Retain adds a reference to a snapshot that is held, and returns it.
func (s *Snapshot) Retain() *Snapshot {
	if s.refs.Add(1) <= 1 {
		panic("storage: Retain of a released snapshot")
	}
	return s
}

// Only returns a snapshot of one of the collections, which keeps nothing else on disk. The caller must Release it.
func (s *Snapshot) Only(id ID) *Snapshot {
	only := state{epoch: s.epoch}
	only.tree.set(id, s.tree.get(id))
	return s.derive(only)
}

// Moved returns the snapshot as some moves will leave it. The caller must Release it.
func (s *Snapshot) Moved(moves Moves) *Snapshot {
	moved := s.state
	for to, from := range moves {
		moved.tree.set(to, s.tree.get(from))
	}
	return s.derive(moved)
}

func (s *Snapshot) derive(contents state) *Snapshot {
	derived := &Snapshot{state: contents, store: s.store}
	derived.refs.Store(1)
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	s.store.snapshots = append(s.store.snapshots, derived)
	return derived
}

// Release gives up a reference.
func (s *Snapshot) Release() {
	if s.refs.Add(-1) < 0 {
		panic("storage: Release of a released snapshot")
	}
}

// Read returns a reader of a collection.
func (s *Snapshot) Read(id ID) Reader {
	return Reader{store: s.store, id: id, runs: s.tree.get(id)}
}

// Owners returns the owners that have any run, in ascending order.
func (s *Snapshot) Owners() []uint64 {
	var owners []uint64
	for c := range s.tree.all {
		owners = append(owners, c.id.Owner)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

// Slots returns the slots in which an owner has any run.
func (s *Snapshot) Slots(owner uint64) (slots []uint32) {
	for _, c := range s.tree.owned(owner) {
		slots = append(slots, c.id.Slot)
	}
	return slots
}

// Bytes returns the stored size of an owner's collections, including what is dead and not yet merged away.
func (s *Snapshot) Bytes(owner uint64) int64 { return s.SlotBytes(owner, 0, math.MaxUint32) }

// SlotBytes is Bytes for the collections whose slots are in [from, to).
func (s *Snapshot) SlotBytes(owner uint64, from, to uint32) int64 {
	var total int64
	for _, c := range s.tree.owned(owner) {
		if from <= c.id.Slot && c.id.Slot < to {
			total += int64(c.runs.stats().Bytes)
		}
	}
	return total
}

// acquire adds a reference to the current snapshot of a view. One whose count has reached zero is never revived: it
// has been replaced, so the next try finds its successor.
func acquire(view *atomic.Pointer[Snapshot]) *Snapshot {
	for {
		s := view.Load()
		if n := s.refs.Load(); n > 0 && s.refs.CompareAndSwap(n, n+1) {
			return s
		}
		if s.refs.Load() <= 0 && view.Load() == s {
			panic("storage: a snapshot was released too often")
		}
	}
}

// publish makes next the contents of a view. The caller holds mu.
func (s *Store) publish(view *atomic.Pointer[Snapshot], next state) {
	snapshot := &Snapshot{state: next, store: s}
	snapshot.refs.Store(1)
	if old := view.Swap(snapshot); old != nil {
		old.Release()
	}
	s.forgetReleased()
	s.snapshots = append(s.snapshots, snapshot)
}

func (s *Store) forgetReleased() {
	s.snapshots = slices.DeleteFunc(s.snapshots, func(old *Snapshot) bool { return old.refs.Load() == 0 })
}

// held returns the committed snapshot and all that anyone holds, as of one moment. It adds no references.
func (s *Store) held() (committed *Snapshot, all []*Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forgetReleased()
	return s.committed.Load(), slices.Clone(s.snapshots)
}
