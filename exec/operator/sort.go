package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// ErrEnough is what an operator returns from Push when it wants no more of its input.
var ErrEnough = errors.New("the limit has been reached")

// quota is the rows that OFFSET and LIMIT pick, as a pass over rows in order uses them up.
type quota struct{ skip, take int64 }

func newQuota(env *expr.Env, limit, offset *expr.Expr) (q quota, err error) {
	if q.take, err = rowCount(env, limit, math.MaxInt64); err != nil {
		return q, err
	}
	if q.take < 0 {
		return q, pgerr.New(pgerr.InvalidRowCountInLimit, "LIMIT must not be negative")
	}
	if q.skip, err = rowCount(env, offset, 0); err == nil && q.skip < 0 {
		err = pgerr.New(pgerr.InvalidRowCountInOffset, "OFFSET must not be negative")
	}
	return q, err
}

func rowCount(env *expr.Env, e *expr.Expr, absent int64) (int64, error) {
	if e == nil {
		return absent, nil
	}
	v, err := expr.Scalar(env, e)
	if err != nil || v.IsNull(0) {
		return absent, err
	}
	return batch.Fixed[int64](v)[0], nil
}

// admit returns how many of the next row's copies are in the quota.
func (q *quota) admit(copies int64) int64 {
	skipped := min(copies, q.skip)
	taken := min(copies-skipped, q.take)
	q.skip, q.take = q.skip-skipped, q.take-taken
	return taken
}

func newSort(ctx *Context, n *physical.Node, op *physical.Sort, emit Emit) (Operator, error) {
	q, err := newQuota(ctx.Env, op.Limit, op.Offset)
	if len(op.Key) == 0 {
		return &limit{quota: q, emit: emit}, err
	}
	s := &sorter{node: n, spec: op, quota: q, emit: emit}
	if op.Presorted > 0 {
		return &presorted{sorter: s, unfilled: q}, err
	}
	return s, err
}

// limit passes on the first rows of a one-shot query, and then stops its input.
type limit struct {
	linear
	quota
	emit Emit
}

func (l *limit) Push(_ int, b *batch.Batch) error {
	var rows []int32
	var weights []int64
	for i, weight := range b.Weights {
		if taken := l.admit(weight); taken > 0 {
			rows, weights = append(rows, int32(i)), append(weights, taken)
		}
	}
	if len(rows) > 0 {
		if err := l.emit(&batch.Batch{Columns: b.Keep(rows).Columns, Weights: weights}); err != nil {
			return err
		}
	}
	if l.take == 0 {
		return ErrEnough
	}
	return nil
}

// sorter is the ORDER BY of a one-shot query. Under a LIMIT it holds few more rows than it will emit.
type sorter struct {
	node *physical.Node
	spec *physical.Sort
	quota
	emit    Emit
	items   []sortItem
	arena   state.Arena
	encoder relation.Encoder
	// last, once the quota is known to be full, is an entry that no later one can follow into it.
	last []byte
}

type sortItem struct {
	// lead is the start of the entry, which decides most comparisons without a visit to the arena.
	lead    uint64
	entry   state.Ref
	arrival uint32
	weight  int64
}

func (s *sorter) Push(_ int, b *batch.Batch) error {
	s.encoder.Encode(b, s.spec.Key, s.spec.Orders)
	var entry []byte
	for i, weight := range b.Weights {
		if entry = s.encoder.AppendCounted(entry[:0], i); s.last == nil || bytes.Compare(entry, s.last) <= 0 {
			var lead [8]byte
			copy(lead[:], s.encoder.Keys.At(i))
			s.items = append(
				s.items,
				sortItem{binary.BigEndian.Uint64(lead[:]), s.arena.Add(entry), uint32(len(s.items)), weight},
			)
		}
	}
	if spare := int64(len(s.items)-batch.Size) / 2; spare > s.skip && spare-s.skip > s.take {
		s.prune()
	}
	return nil
}

// Bytes returns the memory held.
func (s *sorter) Bytes() int { return sizeOf(s.items) + s.arena.Bytes() }

// prune drops the rows that are past the quota already.
func (s *sorter) prune() {
	s.sort()
	var kept state.Arena
	s.items = s.items[:s.skip+s.take+1]
	for i, item := range s.items {
		s.items[i].entry = kept.Add(s.arena.At(item.entry))
	}
	s.arena, s.last = kept, kept.At(s.items[len(s.items)-1].entry)
}

// sort breaks ties by row bytes where they decide which rows are shown, and otherwise by arrival.
func (s *sorter) sort() {
	cuts := s.spec.Limit != nil || s.spec.Offset != nil
	sortItems(s.items, &s.arena, cuts)
}

// sortItems sorts by key, then by row bytes if asked to, and then by arrival.
func sortItems(items []sortItem, arena *state.Arena, byBytes bool) {
	slices.SortFunc(items, func(a, b sortItem) int {
		if a.lead != b.lead {
			return cmp.Compare(a.lead, b.lead)
		}
		x, y := arena.At(a.entry), arena.At(b.entry)
		if !byBytes {
			x, _ = state.SplitRow(x)
			y, _ = state.SplitRow(y)
		}
		return cmp.Or(bytes.Compare(x, y), cmp.Compare(a.arrival, b.arrival))
	})
}

func (s *sorter) Flush() error {
	s.sort()
	out := output{kinds: s.node.Kinds(), emit: s.emit}
	for _, item := range s.items {
		_, row := state.SplitRow(s.arena.At(item.entry))
		if err := out.add(row, s.admit(item.weight)); err != nil {
			return err
		}
	}
	return out.flush()
}
