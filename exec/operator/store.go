package operator

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// newStore returns the operator that keeps a table's or view's rows in the layout that package relation
// reads. It emits its input unchanged, for the views and sinks downstream.
func newStore(ctx *Context, op *physical.Store, emit Emit) Operator {
	rows := ctx.collection(catalog.RowsSlot)
	marker := relation.NewMarker(ctx.collection(catalog.MarksSlot), op.Marked)
	switch op.Layout.Form {
	case catalog.Keyed:
		return &keyedStore{ctx: ctx, layout: op.Layout, emit: emit, draft: storage.NewDraft(rows), marker: marker}
	case catalog.Counted:
		return &countedStore{ctx: ctx, layout: op.Layout, emit: emit, rows: state.NewTally(rows)}
	}
	return &markedStore{appendedStore{ctx: ctx, draft: storage.NewDraft(rows)}, emit, marker}
}

// Sorted is a store that keeps rows in the order of a key.
type Sorted interface {
	// Unsealed reads, between steps, the entries that the next Seal will add.
	Unsealed() (storage.Reader, error)
}

// keyedStore never reads what it has stored: once a step's changes have cancelled, a key has at most one
// row going and one coming.
type keyedStore struct {
	uncached
	ctx     *Context
	layout  catalog.Layout
	emit    Emit
	encoder relation.Encoder
	// pending has the step's batches until one retracts. From then on they must be added up in changes.
	pending []*batch.Batch
	changes state.Deltas
	marker  *relation.Marker
	draft   *storage.Draft
}

func (s *keyedStore) Push(_ int, b *batch.Batch) error {
	s.pending = append(s.pending, b)
	if !s.changes.Empty() || slices.Min(b.Weights) < 0 {
		s.takePending(true)
	}
	return s.emit(b)
}

// takePending adds up the batches of a step that retracts, and otherwise stores their rows.
func (s *keyedStore) takePending(retracts bool) {
	for _, b := range s.pending {
		s.encoder.Encode(b, s.layout.Key, s.layout.Orders)
		s.marker.AddKeyed(b, &s.encoder.Keys, s.ctx.Epoch)
		if retracts {
			addCounted(&s.changes, nil, &s.encoder, b.Weights)
			continue
		}
		for row := range b.Len() {
			s.draft.Put(s.encoder.Keys.At(row), len(s.encoder.Keys.At(row)), s.encoder.Rows.At(row))
		}
	}
	s.pending = nil
}

func addCounted(changes *state.Deltas, prefix []byte, encoder *relation.Encoder, weights []int64) {
	entry := prefix
	for i, weight := range weights {
		entry = encoder.AppendCounted(entry[:len(prefix)], i)
		changes.Add(entry, weight, 0)
	}
}

func (s *keyedStore) Flush() error {
	s.takePending(false)
	for change := range s.changes.All {
		if key, _ := state.SplitRow(change.Key); change.Weight < 0 {
			s.draft.Delete(key, len(key))
		}
	}
	for change := range s.changes.All {
		if key, row := state.SplitRow(change.Key); change.Weight > 0 {
			s.draft.Put(key, len(key), row)
		}
	}
	s.changes = state.Deltas{}
	return nil
}

func (s *keyedStore) Unsealed() (storage.Reader, error) { return s.draft.Read(nil), nil }

func (s *keyedStore) Seal() ([]*storage.Piece, error) {
	return []*storage.Piece{s.draft.Seal(), s.marker.Seal()}, nil
}

func (s *keyedStore) Bytes() int { return s.draft.Bytes() }

// countedStore reads a row's count once for each epoch that changes it.
type countedStore struct {
	linear
	uncached
	ctx     *Context
	layout  catalog.Layout
	emit    Emit
	encoder relation.Encoder
	rows    *state.Tally
}

func (s *countedStore) Push(_ int, b *batch.Batch) error {
	s.add(nil, b)
	return s.emit(b)
}

func (s *countedStore) add(prefix []byte, b *batch.Batch) {
	s.encoder.Encode(b, s.layout.Key, s.layout.Orders)
	addCounted(&s.rows.Deltas, prefix, &s.encoder, b.Weights)
}

func (s *countedStore) Unsealed() (storage.Reader, error) {
	err := s.rows.Settle(s.ctx.Base, nil)
	return s.rows.Read(nil), err
}

func (s *countedStore) Seal() ([]*storage.Piece, error) {
	err := s.rows.Settle(s.ctx.Base, nil)
	return []*storage.Piece{s.rows.Seal()}, err
}

func (s *countedStore) Bytes() int { return s.rows.Bytes() }

// appendedStore files bundles under their batch's place in the order of arrival, so that rows read back in
// their source's order although workers took the batches in turn.
type appendedStore struct {
	linear
	uncached
	ctx     *Context
	rows    batch.Packed
	bundle  state.Bundle
	bundles uint32
	draft   *storage.Draft
}

// add returns the key of the last bundle.
func (s *appendedStore) add(b *batch.Batch) (key []byte) {
	s.rows.EncodeRows(b.Columns, b.Len())
	for i, weight := range b.Weights {
		if s.bundle = s.bundle.Add(s.rows.At(i), weight); len(s.bundle) >= state.BundleSize || i == b.Len()-1 {
			key = binary.BigEndian.AppendUint64(relation.EpochKey(s.ctx.Epoch), s.ctx.Arrival)
			key = binary.BigEndian.AppendUint32(append(key, byte(s.ctx.Worker)), s.bundles)
			s.draft.Put(key, len(key), s.bundle)
			s.bundle, s.bundles = s.bundle[:0], s.bundles+1
		}
	}
	return key
}

func (s *appendedStore) Seal() ([]*storage.Piece, error) {
	s.bundles = 0
	return []*storage.Piece{s.draft.Seal()}, nil
}

func (s *appendedStore) Bytes() int { return s.draft.Bytes() }

// markedStore is the appended store of a view, which later views can replay.
type markedStore struct {
	appendedStore
	emit   Emit
	marker *relation.Marker
}

func (s *markedStore) Push(_ int, b *batch.Batch) error {
	s.marker.Add(b, s.add(b), s.ctx.Epoch)
	return s.emit(b)
}

func (s *markedStore) Seal() ([]*storage.Piece, error) {
	pieces, err := s.appendedStore.Seal()
	return append(pieces, s.marker.Seal()), err
}
