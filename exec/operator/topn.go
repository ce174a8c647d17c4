package operator

import (
	"bytes"
	"cmp"

	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// topN keeps the rows that ORDER BY, OFFSET and LIMIT pick, with ties broken by row bytes:
//
//	Δout = top(I + Δin) − top(I)
//
// State: sort key, row → count, for every row or, if none is ever retracted, those up to the window's end.
// Cost: a pass over the window in each step that changes a row within or before it.
type topN struct {
	uncached
	ctx    *Context
	node   *physical.Node
	spec   *physical.TopN
	window window
	emit   Emit

	rows    *state.Tally
	encoder relation.Encoder
	// last is the entry that filled the window, or nil if it is not known to be full.
	last []byte
}

func newTopN(ctx *Context, n *physical.Node, op *physical.TopN, emit Emit) (Operator, error) {
	w, err := newWindow(ctx.Env, op.Limit, op.Offset)
	return &topN{ctx: ctx, node: n, spec: op, window: w, emit: emit, rows: state.NewTally(ctx.collection(n.Slot))}, err
}

func (t *topN) isPast(entry []byte) bool { return t.last != nil && bytes.Compare(entry, t.last) > 0 }

func (t *topN) Push(_ int, b *batch.Batch) error {
	t.encoder.Encode(b, t.spec.Key, t.spec.Orders)
	var entry []byte
	for i, weight := range b.Weights {
		if entry = t.encoder.AppendCounted(entry[:0], i); t.window.take > 0 && (!t.spec.AppendOnly || !t.isPast(entry)) {
			t.rows.Add(entry, weight, 0)
		}
	}
	return nil
}

func (t *topN) Flush() error {
	before, matters := t.rows.Read(t.ctx.Base), false
	err := t.rows.Settle(t.ctx.Base, func(change state.Delta, _ int64) { matters = matters || !t.isPast(change.Key) })
	if err != nil || !matters {
		return err
	}
	old := &windowPass{entries: before.Scan(nil, nil), window: t.window}
	current := &windowPass{entries: t.rows.Read(t.ctx.Base).Scan(nil, nil), window: t.window}
	if err := t.emitDifference(old, current); err != nil {
		return err
	}
	if t.spec.AppendOnly && current.last != nil {
		err = t.forgetPast(current.last)
	}
	t.last = current.last
	return err
}

func (t *topN) emitDifference(old, current *windowPass) error {
	out := output{kinds: t.node.Kinds(), emit: t.emit}
	old.next()
	current.next()
	for old.copies > 0 || current.copies > 0 {
		var entry []byte
		var weight int64
		order := old.compare(current)
		if order <= 0 {
			entry, weight = old.entry, -old.copies
			old.next()
		}
		if order >= 0 {
			entry, weight = current.entry, weight+current.copies
			current.next()
		}
		_, row := state.SplitRow(entry)
		if err := out.add(row, weight); err != nil {
			return err
		}
	}
	return cmp.Or(old.entries.Err(), current.entries.Err(), out.flush())
}

// forgetPast drops the rows that have been pushed out of the window, which can never return.
func (t *topN) forgetPast(last []byte) error {
	var end []byte
	if t.last != nil {
		end = state.After(t.last)
	}
	past := t.rows.Read(t.ctx.Base).Scan(state.After(last), end)
	for past.Next() {
		t.rows.Forget(past.Key())
	}
	return past.Err()
}

// windowPass walks the entries in a window.
type windowPass struct {
	entries *storage.Iterator
	window
	// entry has that many copies in the window. At the end there are none.
	entry  []byte
	copies int64
	// last is the entry that filled the window, once the pass has reached it.
	last  []byte
	arena state.Arena
}

func (p *windowPass) next() {
	for p.copies = 0; p.copies == 0 && p.take > 0 && p.entries.Next(); {
		if p.copies = p.admit(state.Count(p.entries.Value())); p.copies > 0 {
			p.entry = p.arena.At(p.arena.Add(p.entries.Key()))
		}
	}
	if p.take == 0 {
		p.last = p.entry
	}
}

// compare orders the passes by their entries, and one that has ended last.
func (p *windowPass) compare(other *windowPass) int {
	if p.copies == 0 || other.copies == 0 {
		return cmp.Compare(other.copies, p.copies)
	}
	return bytes.Compare(p.entry, other.entry)
}

func (t *topN) Seal() ([]*storage.Piece, error) { return []*storage.Piece{t.rows.Seal()}, nil }

func (t *topN) Bytes() int { return t.rows.Bytes() }
