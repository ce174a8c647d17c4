package operator

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// upsertStore keeps the last row that has come for each key, and emits what that changes:
//
//	Δout(k) = last(Δin(k)) − stored(k)
//
// If its input has one more column than it stores, a row in which that is true deletes its key.
// Cost: one lookup in the store for each key of a step.
type upsertStore struct {
	uncached
	ctx   *Context
	key   []int
	draft *storage.Draft
	out   output

	keys    state.Keys
	latest  []upsert
	rows    state.Arena
	encoder relation.Encoder
}

type upsert struct {
	arrival uint64
	row     state.Ref
	deletes bool
}

func newUpsertStore(ctx *Context, n *physical.Node, op *physical.Store, emit Emit) Operator {
	draft := storage.NewDraft(ctx.collection(catalog.RowsSlot))
	return &upsertStore{ctx: ctx, key: op.Layout.Key, draft: draft, out: output{kinds: n.Kinds(), emit: emit}}
}

func (s *upsertStore) Push(_ int, b *batch.Batch) error {
	width := len(s.out.kinds)
	s.encoder.Encode(&batch.Batch{Columns: b.Columns[:width], Weights: b.Weights}, s.key, nil)
	for row := range b.Len() {
		key := s.encoder.Keys.At(row)
		number, added := s.keys.Number(key, state.Hash(key))
		if added {
			s.latest = append(s.latest, upsert{})
		}
		// Batches overtake each other on their way through the workers, but the rows of one stay in order.
		if u := &s.latest[number]; s.ctx.Arrival >= u.arrival {
			*u = upsert{
				s.ctx.Arrival,
				s.rows.Add(s.encoder.Rows.At(row)),
				len(b.Columns) > width && b.Columns[width].Data[row] != 0,
			}
		}
	}
	return nil
}

func (s *upsertStore) Flush() error {
	stored := s.draft.Read(s.ctx.Base)
	for _, number := range state.ByTime.Sort(&s.keys, slices.Clone(batch.AllRows(len(s.latest)))) {
		if err := s.apply(stored, s.keys.At(number), s.latest[number]); err != nil {
			return err
		}
	}
	s.keys, s.latest, s.rows = state.Keys{}, nil, state.Arena{}
	return s.out.flush()
}

func (s *upsertStore) apply(stored storage.Reader, key []byte, u upsert) error {
	row := s.rows.At(u.row)
	old, found, err := stored.Get(key, len(key))
	if err != nil || u.deletes && !found || !u.deletes && bytes.Equal(old, row) {
		return err
	}
	if found {
		err = s.out.add(old, -1)
	}
	if u.deletes {
		s.draft.Delete(key, len(key))
		return err
	}
	s.draft.Put(key, len(key), row)
	return cmp.Or(err, s.out.add(row, 1))
}

func (s *upsertStore) Seal() ([]*storage.Piece, error) { return []*storage.Piece{s.draft.Seal()}, nil }

func (s *upsertStore) Bytes() int { return s.draft.Bytes() }
