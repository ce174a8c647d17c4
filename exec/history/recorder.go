package history

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Recorder is an operator that logs one worker's share of the changes to a relation, whenever they are wanted.
// A row and its retraction must come to the same worker.
type Recorder struct {
	ctx   *operator.Context
	clock *wall.Clock
	log   *log
	// net adds up an epoch's changes. Rows that are never retracted go straight into bundle.
	net     state.Deltas
	writer  *storage.Writer
	bundle  state.Bundle
	bundles uint32
	packed  batch.Packed
}

// NewRecorder returns the recorder of one of a relation's tasks.
func (k *Keeper) NewRecorder(o *catalog.Object, ctx *operator.Context) *Recorder {
	k.mu.Lock()
	defer k.mu.Unlock()
	l := k.open(o)
	if l.relation.Revision != o.Revision { // A replacement has been rolled back.
		l.define(o)
	}
	// Subscribers from before a restart may have left a log behind.
	if isRetained(o) || !ctx.Base.Read(changesOf(o.ID)).Empty() {
		k.kept[o.ID] = l
	}
	return &Recorder{ctx: ctx, clock: k.clock, log: l, writer: storage.NewWriter(changesOf(o.ID))}
}

// Push implements operator.Operator.
func (r *Recorder) Push(_ int, b *batch.Batch) error {
	if !r.log.recording.Load() || r.ctx.Hidden {
		return nil
	}
	if h := r.log.handover; h != nil {
		h.add(b)
		return nil
	}
	r.packed.EncodeRows(b.Columns[:r.log.width], b.Len())
	for row, weight := range b.Weights {
		if r.log.relation.AppendOnly {
			r.add(r.packed.At(row), weight)
		} else {
			r.net.Add(r.packed.At(row), weight, 0)
		}
	}
	return nil
}

// Retractions are stored first, so that a subscriber can apply an epoch to a map by key.
const (
	retractions = iota
	insertions
)

func (r *Recorder) add(row []byte, weight int64) {
	if len(r.bundle) == 0 {
		r.bundle = binary.BigEndian.AppendUint64(r.bundle, uint64(r.clock.Now()))
	}
	if r.bundle = r.bundle.Add(row, weight); len(r.bundle) < state.BundleSize {
		return
	}
	if weight < 0 {
		r.write(retractions)
	} else {
		r.write(insertions)
	}
}

func (r *Recorder) write(sign byte) {
	if len(r.bundle) > 0 {
		key := binary.BigEndian.AppendUint32(append(relation.EpochKey(r.ctx.Epoch), sign, byte(r.ctx.Worker)), r.bundles)
		r.writer.Put(key, 0, r.bundle)
		r.bundle, r.bundles = r.bundle[:0], r.bundles+1
	}
}

// Flush implements operator.Operator.
func (*Recorder) Flush() error { return nil }

// Seal implements operator.Stateful.
func (r *Recorder) Seal() ([]*storage.Piece, error) {
	if !r.net.Empty() {
		for change := range r.net.All {
			if change.Weight < 0 {
				r.add(change.Key, change.Weight)
			}
		}
		r.write(retractions)
		for change := range r.net.All {
			if change.Weight > 0 {
				r.add(change.Key, change.Weight)
			}
		}
	}
	r.write(insertions)
	r.net, r.bundles = state.Deltas{}, 0
	return []*storage.Piece{r.writer.Finish()}, nil
}

// Evict implements operator.Stateful.
func (*Recorder) Evict() {}

// Bytes implements operator.Stateful.
func (r *Recorder) Bytes() int { return r.net.Bytes() + r.writer.Bytes() }
