package storage

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

// Changes are the contents of an epoch. Move applies first, then Pieces, then Trim, then Drop.
type Changes struct {
	Move Moves
	// Pieces may include nils. Where two hold the same key, the later wins.
	Pieces []*Piece
	// Trim forgets a collection's keys below the given one, at once and without reading them. It does not affect
	// what later epochs write.
	Trim map[ID][]byte
	// Drop forgets all the collections of these owners.
	Drop []uint64
}

// Moves gives collections the entries of others in place of their own, without reading any. It maps each to that other.
type Moves map[ID]ID

// Epoch is a set of changes that has been staged.
type Epoch struct {
	store  *Store
	number uint64
	edits  edits // guarded by store.mu; emptied when the epoch stops being pending, to free its blocks
}

// edits are Changes by collection.
type edits struct {
	cleared Moves
	added   map[ID]runList
	floors  map[ID][]byte
	dropped map[uint64]bool
}

// apply returns a collection's runs after the edits.
func (e edits) apply(id ID, runs runList) runList {
	if e.dropped[id.Owner] {
		return nil
	}
	if _, ok := e.cleared[id]; ok {
		runs = nil
	}
	if added := e.added[id]; len(added) > 0 {
		runs = slices.Concat(runs, added)
	}
	if floor, ok := e.floors[id]; ok {
		runs = runs.trim(floor)
	}
	return runs
}

// applyTo edits a tree and returns the collections that may have changed.
func (e edits) applyTo(t *tree) []ID {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(e.added)), maps.Keys(e.floors))
	ids = slices.AppendSeq(ids, maps.Keys(e.cleared))
	for owner := range e.dropped {
		for _, c := range t.owned(owner) {
			ids = append(ids, c.id)
		}
	}
	slices.SortFunc(ids, ID.compare)
	ids = slices.Compact(ids)
	for _, id := range ids {
		t.set(id, e.apply(id, t.get(id)))
	}
	return ids
}

// bulkyBytes is the size from which an epoch's own runs count towards filling the disk.
const bulkyBytes = 64 << 10

func (e edits) isBulky() bool {
	total := 0
	for _, runs := range e.added {
		total += runs.stats().Bytes
	}
	return total >= bulkyBytes
}

// save writes the added runs to a batch, and returns the same edits with stored runs in their place.
func (e edits) save(batch *disk.Batch) (_ edits, err error) {
	stored := make(map[ID]runList, len(e.added))
	for id, runs := range e.added {
		stored[id] = slices.Clone(runs)
		for i, m := range runs {
			if m.Descriptor != nil { // It has been moved.
				continue
			}
			if stored[id][i].Run, err = m.Save(batch); err != nil {
				return edits{}, err
			}
		}
	}
	e.added = stored
	return e, nil
}

// Stage adds changes to the staged view as the next epoch. It touches only memory.
func (s *Store) Stage(c Changes) *Epoch {
	e := edits{cleared: c.Move, added: map[ID]runList{}, floors: map[ID][]byte{}, dropped: map[uint64]bool{}}
	for _, owner := range c.Drop {
		e.dropped[owner] = true
	}
	for id, floor := range c.Trim {
		e.floors[id] = bytes.Clone(floor)
	}
	for _, p := range c.Pieces {
		if p != nil && p.floor != nil {
			e.floors[p.id] = maxKey(e.floors[p.id], p.floor)
		}
	}
	added := runsOf(c.Pieces, e.dropped)

	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.staged.Load().state
	for to, from := range c.Move {
		// With new numbers, no merge that is under way can take them for its inputs.
		for _, m := range next.tree.get(from) {
			s.lastSeq++
			e.added[to] = append(e.added[to], member{m.Tail, s.lastSeq})
		}
	}
	for id, runs := range added {
		for _, r := range runs {
			s.lastSeq++
			e.added[id] = append(e.added[id], newMember(r, s.lastSeq))
		}
	}
	next.epoch++
	e.applyTo(&next.tree)
	s.publish(&s.staged, next)
	epoch := &Epoch{store: s, number: next.epoch, edits: e}
	s.pending = append(s.pending, epoch)
	return epoch
}

// runsOf sorts pieces into collections, and joins those of a collection into one run if their ranges allow it.
func runsOf(pieces []*Piece, dropped map[uint64]bool) map[ID][]*run.Run {
	added := map[ID][]*run.Run{}
	for _, p := range pieces {
		if p != nil && p.run != nil && !dropped[p.id.Owner] {
			added[p.id] = append(added[p.id], p.run)
		}
	}
	for id, runs := range added {
		if joined := run.Concat(runs); joined != nil {
			added[id] = append(runs[:0], joined)
		}
	}
	return added
}

// Rollback forgets every epoch that is staged and not committed. No Commit may be running.
func (s *Store) Rollback() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.pending {
		e.edits = edits{}
	}
	s.pending = nil
	s.publish(&s.staged, s.committed.Load().state)
}

// Number returns the epoch's number. The first epoch of a new store is 1.
func (e *Epoch) Number() uint64 { return e.number }

// Commit makes the oldest pending epoch durable and then visible in Committed. It first waits for merges, or the
// janitor, if they are far behind. If it fails the epoch stays staged, until Rollback.
func (e *Epoch) Commit() error {
	s := e.store
	staged, err := e.nextEdits()
	if err = cmp.Or(err, fault.At(fault.Blocks, "")); err != nil {
		return err
	}
	s.merger.awaitRoom(staged.added)
	if staged.isBulky() {
		s.janitor.debt.awaitRoom()
	}
	batch := s.db.NewBatch()
	defer batch.Close()
	stored, err := staged.save(batch)
	if err = cmp.Or(err, fault.At(fault.Descriptors, "")); err == nil {
		err = s.commit(batch, e, stored.applyTo)
	}
	if err != nil {
		s.janitor.suspectOrphans()
	}
	return err
}

func (e *Epoch) nextEdits() (edits, error) {
	s := e.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.pending) == 0 || s.pending[0] != e {
		return edits{}, pgerr.New(pgerr.InternalError, "epoch %d is not the next to commit", e.number)
	}
	return e.edits, nil
}

// commit changes the committed view, on disk and then in memory, for an epoch or, if that is nil, for merges. The
// change returns the collections that it touched.
func (s *Store) commit(batch *disk.Batch, e *Epoch, change func(*tree) []ID) error {
	s.commitMu.Lock()
	defer s.commitMu.Unlock()
	current := s.committed.Load()
	next := current.state
	ids := change(&next.tree)
	var d delta
	for _, id := range ids {
		d.add(id, current.tree.get(id), next.tree.get(id))
	}
	if e != nil {
		next.epoch = e.number
		d.records = append(d.records, epochRecord(e.number))
	}
	if err := batch.Commit(d.records); err != nil {
		return err
	}
	s.advance(next, ids)
	s.janitor.retire(d.retired, e == nil)
	s.merger.review(ids)
	return nil
}

// advance publishes a new committed view, and rebuilds the collections that it changed in the staged view.
func (s *Store) advance(committed state, changed []ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if committed.epoch > s.committed.Load().epoch {
		s.pending[0].edits = edits{}
		s.pending = slices.Delete(s.pending, 0, 1)
	}
	staged := committed
	if len(s.pending) > 0 {
		staged = s.staged.Load().state
		for _, id := range changed {
			runs := committed.tree.get(id)
			for _, e := range s.pending {
				runs = e.edits.apply(id, runs)
			}
			staged.tree.set(id, runs)
		}
	}
	s.publish(&s.committed, committed)
	s.publish(&s.staged, staged)
}
