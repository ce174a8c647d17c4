package checkpoint

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage"
)

// definitions is the collection that holds the catalog, an entry for each object.
var definitions = relation.Collection(catalog.Root, catalog.RowsSlot)

var errCommit = errors.New("a commit failed")

// cut closes the open epoch and starts to commit it.
func (l *loop) cut() error {
	changes, err := l.flow.Seal()
	// Only one commit is under way at a time. Waiting here is the back-pressure from the disk.
	if err = cmp.Or(l.awaitCommit(), err); err != nil {
		return err
	}
	e := l.open
	changed, err := encodeChange(e.change)
	if err != nil {
		return err
	}
	l.sinks.seal(&changes, l.catalog)
	changes.Pieces, changes.Drop = append(append(changes.Pieces, e.pieces...), changed), e.dropped
	if err := l.sealHistory(&changes); err != nil {
		return err
	}
	e.runs = l.runs.seal(&changes)
	fault.Reach(fault.Cut, "")
	staged := l.store.Stage(changes)

	l.mu.Lock()
	l.upcoming, l.upcomingEpoch = l.catalog, staged.Number()
	l.mu.Unlock()
	l.open, l.committed = &epoch{}, make(chan error, 1)
	go l.write(staged, e, l.committed)
	return nil
}

// write commits an epoch, and tells those who wait for it and the loop.
func (c *Clock) write(staged *storage.Epoch, e *epoch, outcome chan<- error) {
	began := time.Now()
	err := staged.Commit()
	c.mu.Lock()
	if err == nil {
		c.current = c.upcoming
	}
	c.upcoming = nil
	c.mu.Unlock()
	if err == nil {
		c.activity.Totals.Commits.Add(1)
		c.activity.Totals.CommitTime.Add(int64(time.Since(began)))
		c.activity.Forget(e.dropped...)
		c.runs.saved(e.runs)
		fault.Reach(fault.Publish, "")
		c.publish(e.change)
	}
	c.history.Committed()
	if err == nil {
		e.release(nil)
		outcome <- nil
		return
	}
	// What they ask next must not meet the definitions of an epoch that is about to be undone.
	outcome <- fmt.Errorf("%w: %w", errCommit, err)
	e.release(err)
}

func (l *loop) awaitCommit() error {
	if l.committed == nil {
		return nil
	}
	defer func() { l.committed = nil }()
	return <-l.committed
}

// shutDown commits what is pending, the sinks' progress included.
func (l *loop) shutDown() error {
	err := l.flow.Supervise(l.commitRest)
	if l.sinks.stop(); err == nil {
		err = l.flow.Supervise(l.commitRest)
	}
	_ = l.awaitCommit() // one is under way only after an error
	l.mirrors.stop()
	l.flow.Close()
	for _, r := range l.takeRequests() {
		r.answer(errStopped)
	}
	return err
}

// commitRest waits until nothing is left to commit.
func (l *loop) commitRest() error {
	err := l.awaitCommit()
	if s := l.situation(); err != nil || !s.dirty && !s.untidy {
		return err
	}
	if err := l.cut(); err != nil {
		return err
	}
	return l.awaitCommit()
}

func encodeChange(change catalog.Change) (*storage.Piece, error) {
	draft := storage.NewDraft(definitions)
	for _, o := range change.Dropped {
		draft.Delete(objectKey(o), len(objectKey(o)))
	}
	for _, o := range change.Defined() {
		stored, err := catalog.Encode(o)
		if err != nil {
			return nil, err
		}
		draft.Put(objectKey(o), len(objectKey(o)), stored)
	}
	return draft.Seal(), nil
}

func objectKey(o *catalog.Object) []byte { return binary.BigEndian.AppendUint64(nil, o.ID) }

func loadCatalog(store *storage.Store) (*catalog.Catalog, error) {
	snapshot := store.Committed()
	defer snapshot.Release()
	var all catalog.Change
	entries := snapshot.Read(definitions).Scan(nil, nil)
	for entries.Next() {
		o, err := catalog.Decode(entries.Value())
		if err != nil {
			return nil, err
		}
		all.Added = append(all.Added, o)
	}
	if err := entries.Err(); err != nil {
		return nil, err
	}
	return new(catalog.Catalog).Apply(all)
}
