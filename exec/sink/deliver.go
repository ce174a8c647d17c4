package sink

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

const (
	// commitBytes is how much of a backlog is delivered before the destination commits.
	commitBytes = 64 << 20
	// limitedCommit is how long a sink with a rate limit goes on before it does.
	limitedCommit = time.Second
)

// deliver sends what the attempt covers and is not yet delivered.
func (c *courier) deliver(a *attempt) error {
	if c.tried.err != nil {
		return c.tried.err
	}
	snapshot := c.Store.Committed()
	defer snapshot.Release()
	if err := c.rejoin(a, snapshot); err != nil {
		return err
	}
	if err := c.deliverLog(a, snapshot); err != nil {
		return err
	}
	return rejects.Stopped(snapshot, c.tried.object)
}

func (c *courier) deliverLog(a *attempt, snapshot *storage.Snapshot) error {
	if err := c.deliverFormers(a, snapshot); err != nil || a.ctx.Err() != nil {
		return cmp.Or(err, a.ctx.Err())
	}
	log := snapshot.Read(relation.Collection(c.id, catalog.RowsSlot))
	return cmp.Or(c.deliverAs(a.ctx, c.tried, log, a.through), a.ctx.Err())
}

func (c *courier) undelivered(log storage.Reader, through uint64) *storage.Iterator {
	return log.Scan(relation.EpochKey(c.next), relation.EpochKey(max(through+1, c.next)))
}

// deliverAs sends the log up to and including an epoch, as a definition says.
func (c *courier) deliverAs(ctx context.Context, as *definition, log storage.Reader, through uint64) error {
	return c.visit(ctx, as, func() error { return c.send(ctx, as, log, through) })
}

// visit works on a definition's destination. One that is ahead is left alone: even opening it disturbs its writer.
func (c *courier) visit(ctx context.Context, as *definition, work func() error) error {
	if c.isAhead(as.object.Connector) {
		return c.aheadError()
	}
	if err := c.destination.adopt(as); err != nil {
		return err
	}
	defer c.destination.serve(ctx)()
	return c.stopIfAhead(as.object.Connector, work())
}

func (c *courier) send(ctx context.Context, as *definition, log storage.Reader, through uint64) error {
	entries := c.undelivered(log, through)
	w := &epochWriter{courier: c, ctx: ctx, log: log, object: as.object, rate: c.tried.Rate, began: time.Now()}
	for ctx.Err() == nil && entries.Next() {
		if epoch := binary.BigEndian.Uint64(entries.Key()); epoch != w.epoch {
			if err := w.endEpoch(epoch, w.isRipe()); err != nil {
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
	return w.endEpoch(through+1, true)
}

// epochWriter turns a log's entries into the batches that connectors.Sink asks for.
type epochWriter struct {
	*courier
	ctx    context.Context
	log    storage.Reader
	object *catalog.Object
	rate   int
	epoch  uint64
	// uncommitted counts the bytes of log written since began, when the destination had nothing to commit.
	uncommitted int
	began       time.Time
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
	// A log that was appended goes on counted once a view under its sink is replaced. No bundle is a single number.
	if _, size := binary.Varint(value); size < len(value) {
		for row, weight := range state.Bundle(value).All {
			w.rows.Add(row, weight)
			if err := w.writeIfFull(); err != nil {
				return err
			}
		}
		return nil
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
	if !w.rows.Full() && (w.rate == 0 || w.rows.Len() < endpoint.Slice(w.rate)) {
		return nil
	}
	return w.write()
}

func (w *epochWriter) write() error {
	if w.rows.Len() == 0 {
		return nil
	}
	if !w.destination.isOpen {
		if err := w.resume(w.object.Connector, w.log); err != nil {
			return err
		}
	}
	if w.epoch > w.offered {
		if err := w.endReplay(); err != nil {
			return err
		}
		w.offered = w.epoch
	}
	// ALTER can change the rate in the middle of an epoch.
	w.rate = w.Status().Rate
	for changes := range w.rows.Batch(w.object.Kinds(), nil).Unrolled {
		if err := w.throttle.Admit(w.ctx, changes.Len(), w.rate); err != nil {
			return err
		}
		if err := w.destination.Write(w.epoch, changes); err != nil {
			return err
		}
	}
	w.copies = state.Arena{}
	if streaming, ok := w.destination.Sink.(connectors.Streaming); ok && w.rate > 0 {
		return streaming.Push()
	}
	return nil
}

// isRipe reports whether enough has been written for a commit, though more is to come.
func (w *epochWriter) isRipe() bool {
	_, patient := w.destination.Sink.(connectors.Patient)
	return w.uncommitted > commitBytes || w.rate > 0 && !patient && time.Since(w.began) > limitedCommit
}

// endEpoch moves on to the next epoch, and commits if asked to.
func (w *epochWriter) endEpoch(next uint64, commit bool) error {
	w.endKey()
	if err := w.write(); err != nil {
		return err
	}
	if w.epoch = next; !commit || w.uncommitted == 0 {
		return nil
	}
	committed, err := w.destination.Commit()
	if err != nil {
		return err
	}
	w.uncommitted, w.began, w.lastCommit = 0, time.Now(), time.Now()
	w.advance(progress{next: next, restored: w.restored, identity: w.object.Connector.Identity, state: committed})
	return nil
}
