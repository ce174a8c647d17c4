package checkpoint

import (
	"context"
	"encoding/binary"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/storage"
)

var runsOf = relation.Collection(catalog.Root, catalog.RunsSlot)

// runNotes are the records of runs that have yet to commit. They go with whichever epoch is cut next, so that a CREATE
// pays for no commit of its own to record its back-fill.
type runNotes struct {
	// fresh says that some have not been in any epoch yet.
	fresh   atomic.Bool
	mu      sync.Mutex
	unsaved map[uint64]string
}

// Runs returns the records that have committed.
func (m Moment) Runs() (records []string, _ error) {
	entries := m.Read(runsOf).Scan(nil, nil)
	for entries.Next() {
		records = append(records, string(entries.Value()))
	}
	return records, entries.Err()
}

// NoteRun has the record of a run committed within a second or so. An empty one deletes.
func (c *Clock) NoteRun(id uint64, record string) {
	c.runs.mu.Lock()
	c.runs.unsaved[id] = record
	c.runs.mu.Unlock()
	if !c.runs.fresh.Swap(true) {
		c.nudge()
	}
}

// StoreRuns returns when all that has been noted is durable.
func (c *Clock) StoreRuns(ctx context.Context) error {
	return c.submit(ctx, &request{durable: true, begin: func(l *loop) error {
		l.open.forced = true
		return nil
	}})
}

// seal adds the records to an epoch, and returns them for saved.
func (n *runNotes) seal(changes *storage.Changes) (sealed map[uint64]string) {
	n.fresh.Store(false)
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.unsaved) == 0 {
		return nil
	}
	changes.Pieces = append(changes.Pieces, numbered(runsOf, n.unsaved))
	return maps.Clone(n.unsaved)
}

func (n *runNotes) saved(records map[uint64]string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for id, record := range records {
		if n.unsaved[id] == record {
			delete(n.unsaved, id)
		}
	}
}

// numbered returns the changes to a collection whose keys are numbers. An empty value deletes.
func numbered(collection storage.ID, values map[uint64]string) *storage.Piece {
	draft := storage.NewDraft(collection)
	for number, value := range values {
		if key := binary.BigEndian.AppendUint64(nil, number); value == "" {
			draft.Delete(key, len(key))
		} else {
			draft.Put(key, len(key), []byte(value))
		}
	}
	return draft.Seal()
}
