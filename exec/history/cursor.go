package history

import (
	"bytes"
	"cmp"
	"context"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Cursor is one subscriber's place in a log. One goroutine reads it:
//
//	Subscribe; wait for a commit that began afterwards; Start or Resume; Next, again and again; Close
type Cursor struct {
	keeper *Keeper
	log    *log
	// relation is as it was subscribed to. A later version may have more columns.
	relation   *catalog.Object
	maxBacklog int64
	more       chan struct{}
	rows       *relation.Cursor

	// mu lets the keeper take away what the cursor holds, while its reader is stuck writing to a client.
	mu sync.Mutex
	// next is the least key of the log that has not been read.
	next []byte
	// pinned and existing are set while the relation's rows are being read.
	pinned   *storage.Snapshot
	existing *storage.Iterator
	ended    error
}

// Chunk is some of what one epoch changed.
type Chunk struct {
	Epoch uint64
	// Rows has the relation's visible columns, and may be nil.
	Rows *batch.Batch
	// Last says that nothing more will come of this epoch or any before.
	Last bool
}

// Subscribe has a relation's changes recorded, and kept until the cursor has read them or they exceed a size.
func (k *Keeper) Subscribe(o *catalog.Object, maxBacklog int64) *Cursor {
	k.mu.Lock()
	defer k.mu.Unlock()
	l := k.open(o)
	visible := make([]int, len(o.Visible()))
	for i := range visible {
		visible[i] = i
	}
	c := &Cursor{keeper: k, log: l, relation: o, maxBacklog: maxBacklog, more: make(chan struct{}, 1)}
	c.rows = relation.NewCursor(o, visible)
	l.cursors, k.kept[o.ID] = append(l.cursors, c), l
	l.recording.Store(true)
	return c
}

// Start begins after the epoch of a snapshot, and if asked to gives the rows that it holds first.
func (c *Cursor) Start(at *storage.Snapshot, existing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next = relation.EpochKey(at.Epoch() + 1); existing && c.ended == nil {
		rows := relation.Collection(c.relation.ID, catalog.RowsSlot)
		c.pinned = at.Only(rows)
		c.existing = c.pinned.Read(rows).Scan(nil, nil)
	}
}

// Resume begins after an earlier epoch, if the history since is still retained.
func (c *Cursor) Resume(at *storage.Snapshot, since uint64) error {
	o := c.relation
	if !isRetained(c.relation) {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s keeps no history", o).
			Hintf("Create it WITH (retain_history = '1 hour'), or subscribe without SINCE.")
	}
	if since > at.Epoch() {
		return pgerr.New(pgerr.InvalidParameterValue, "epoch %d has not happened: the latest is %d", since, at.Epoch())
	}
	horizon, _, err := at.Read(horizonOf(o.ID)).Get(nil, 0)
	next := relation.EpochKey(since + 1)
	first := at.Read(changesOf(o.ID)).Scan(next, nil)
	// What has expired is refused although it may not have been purged, so that the answer does not depend on when.
	expired := first.Next() && timeOf(first.Value()) < cutoff(c.relation, c.keeper.clock.Now())
	if err = cmp.Or(err, first.Err()); err == nil && (expired || bytes.Compare(next, horizon) <= 0) {
		err = pgerr.New(pgerr.SnapshotTooOld, "the history of %s does not go back to epoch %d", o, since).
			Detailf("It begins when the relation was created, and is kept for %s.", o.History.AppendText(nil)).
			Hintf("Subscribe without SINCE to start again from a snapshot.")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.next = next
	return err
}

// More receives when an epoch has committed, or the cursor has been cut off.
func (c *Cursor) More() <-chan struct{} { return c.more }

func (c *Cursor) signal() {
	select {
	case c.more <- struct{}{}:
	default:
	}
}

// Next returns what follows in a committed snapshot. At the end of that, it is an empty last chunk of its epoch.
func (c *Cursor) Next(latest *storage.Snapshot) (Chunk, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.ended != nil:
		return Chunk{}, c.ended
	case c.pinned != nil:
		return c.nextExisting()
	}
	entries := latest.Read(changesOf(c.relation.ID)).Scan(c.next, nil)
	chunk, more := Chunk{Epoch: latest.Epoch()}, entries.Next()
	var rows relation.Gatherer
	if more {
		chunk.Epoch = epochOf(entries.Key())
	}
	for ; more && epochOf(entries.Key()) == chunk.Epoch && !rows.Full(); more = entries.Next() {
		for row, weight := range state.Bundle(entries.Value()[timeBytes:]).All {
			rows.Add(row, weight)
		}
	}
	if chunk.Last = !more || epochOf(entries.Key()) != chunk.Epoch; chunk.Last {
		c.next = relation.EpochKey(chunk.Epoch + 1)
	} else {
		c.next = bytes.Clone(entries.Key())
	}
	if rows.Len() > 0 {
		chunk.Rows = rows.Batch(types.KindsOf(c.relation.Visible()), nil)
	}
	return chunk, entries.Err()
}

func (c *Cursor) nextExisting() (Chunk, error) {
	rows, err := c.rows.Next(c.existing, batch.Size)
	chunk := Chunk{Epoch: c.pinned.Epoch(), Rows: rows, Last: rows == nil}
	if chunk.Last {
		chunk.Rows = c.rows.Rest()
		c.unpin()
	}
	return chunk, err
}

func (c *Cursor) unpin() {
	if c.pinned != nil {
		c.pinned.Release()
	}
	c.pinned, c.existing = nil, nil
}

// position returns the least key that the cursor may yet read.
func (c *Cursor) position() []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.next == nil {
		return relation.EpochKey(0)
	}
	return c.next
}

// checkBacklog fails if the cursor has too much left to read. History that is retained anyway does not count.
func (c *Cursor) checkBacklog(entries storage.Reader) error {
	from := c.position()
	if epochOf(from) == 0 || entries.BytesFrom(from) <= c.maxBacklog {
		return nil
	}
	if first := entries.Scan(from, nil); isRetained(c.relation) && first.Next() &&
		timeOf(first.Value()) >= cutoff(c.relation, c.keeper.clock.Now()) {
		return nil
	}
	return pgerr.New(pgerr.ConfigurationLimitExceeded, "the subscription to %s fell more than %s behind",
		c.relation, humanize.IBytes(uint64(c.maxBacklog))).
		Hintf("Subscribe again and read faster, take a share with partitions, or raise max_backlog.")
}

func (c *Cursor) end(cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ended = cause
	c.unpin()
	c.signal()
}

// Close lets go of the log.
func (c *Cursor) Close() {
	k := c.keeper
	k.mu.Lock()
	defer k.mu.Unlock()
	c.log.cutOff(func(other *Cursor) error {
		if other == c {
			return context.Canceled
		}
		return nil
	})
	if !c.log.recording.Load() {
		k.untidy.Store(true)
		k.wake()
	}
}
