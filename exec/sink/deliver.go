package sink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
)

// commitBytes is how much of a backlog is delivered before the destination commits.
const commitBytes = 64 << 20

// deliver sends all that is committed and not yet delivered.
func (d *Driver) deliver(ctx context.Context) error {
	snapshot := d.store.Committed()
	defer snapshot.Release()
	entries := snapshot.Read(relation.Collection(d.object.ID, catalog.RowsSlot)).Scan(relation.EpochKey(d.next), nil)
	w := &epochWriter{Driver: d}
	for ctx.Err() == nil && entries.Next() {
		if epoch := binary.BigEndian.Uint64(entries.Key()); epoch != w.epoch {
			if err := w.endEpoch(epoch, commitBytes); err != nil {
				return err
			}
		}
		if err := w.add(entries.Key(), entries.Value()); err != nil {
			return err
		}
	}
	if err := cmp.Or(entries.Err(), ctx.Err()); err != nil {
		return err
	}
	return w.endEpoch(snapshot.Epoch()+1, 0)
}

// epochWriter turns a log's entries into the batches that connectors.Sink asks for.
type epochWriter struct {
	*Driver
	epoch uint64
	// uncommitted counts the bytes of log written since the destination last committed.
	uncommitted int
	rows        relation.Gatherer
	copies      state.Arena
	// changes holds the changes to key, which are written together.
	key     []byte
	changes []change
}

type change struct {
	row    []byte
	weight int64
}

func (w *epochWriter) add(key, value []byte) error {
	w.uncommitted += len(key) + len(value)
	if w.object.AppendOnly {
		for row, weight := range state.Bundle(value).All {
			w.rows.Add(row, weight)
		}
		return w.writeIfFull()
	}
	head, row := state.SplitRow(key)
	if w.object.Connector.Key == nil || !bytes.Equal(head, w.key) {
		w.endKey()
		if err := w.writeIfFull(); err != nil {
			return err
		}
		w.key = append(w.key[:0], head...)
	}
	w.changes = append(w.changes, change{w.copies.At(w.copies.Add(row)), state.Count(value)})
	return nil
}

func (w *epochWriter) endKey() {
	slices.SortStableFunc(w.changes, func(a, b change) int { return cmp.Compare(a.weight, b.weight) })
	for _, c := range w.changes {
		w.rows.Add(c.row, c.weight)
	}
	w.changes = w.changes[:0]
}

func (w *epochWriter) writeIfFull() error {
	if !w.rows.Full() {
		return nil
	}
	return w.write()
}

func (w *epochWriter) write() error {
	if w.rows.Len() == 0 {
		return nil
	}
	if !w.isOpen {
		if err := w.sink.Open(w.state); err != nil {
			return err
		}
		w.isOpen = true
	}
	for changes := range w.rows.Batch(w.object.Kinds(), nil).Unrolled {
		if err := w.sink.Write(w.epoch, changes); err != nil {
			return err
		}
	}
	w.copies = state.Arena{}
	return nil
}

// endEpoch moves on to the next epoch, and commits if more than the threshold is uncommitted.
func (w *epochWriter) endEpoch(next uint64, threshold int) error {
	w.endKey()
	if err := w.write(); err != nil {
		return err
	}
	if w.epoch = next; w.uncommitted <= threshold {
		return nil
	}
	committed, err := w.sink.Commit()
	if err != nil {
		return err
	}
	w.mu.Lock()
	w.progress, w.unsealed, w.uncommitted = progress{next, committed}, true, 0
	w.mu.Unlock()
	w.progressed()
	return nil
}
