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

// topN keeps the rows of each group that ORDER BY, OFFSET and LIMIT pick, with ties broken by row bytes:
//
//	Δout(g) = top(I(g) + Δin(g)) − top(I(g))
//
// State: partition, group, sort key, row → count, for every row or, if none is ever retracted, those up to
// the quota's end. Cost: OFFSET plus LIMIT entries of a group, in each step that changes a row that far up.
type topN struct {
	ctx    *Context
	spec   *physical.TopN
	slot   catalog.Slot
	expiry *expiry
	quota  quota
	out    output

	rows *state.Tally
	// groups numbers the stored prefixes of the groups, and ends says for each where its quota is known
	// to end: no entry from there on is in it. An empty end is unknown.
	groups state.Keys
	ends   []state.Ref
	arena  state.Arena

	groupKeys batch.Packed
	encoder   relation.Encoder
}

func newTopN(ctx *Context, n *physical.Node, op *physical.TopN, emit Emit) (Operator, error) {
	q, err := newQuota(ctx.Env, op.Limit, op.Offset)
	t := &topN{
		ctx:    ctx,
		spec:   op,
		slot:   n.Slot,
		expiry: newExpiry(ctx, n),
		quota:  q,
		out:    output{kinds: n.Kinds(), emit: emit},
	}
	t.rows = state.NewTally(ctx.collection(n.Slot))
	t.rows.Group = func(change state.Delta) int { return len(t.groups.At(change.Tag)) }
	return t, err
}

func (t *topN) end(group int32) []byte {
	if t.ends[group] == (state.Ref{}) {
		return nil
	}
	return t.arena.At(t.ends[group])
}

func (t *topN) isPast(group int32, entry []byte) bool {
	end := t.end(group)
	return end != nil && bytes.Compare(entry, end) >= 0
}

func (t *topN) Push(_ int, b *batch.Batch) error {
	if t.quota.take == 0 {
		return nil
	}
	t.groupKeys.EncodeKeys(b.Pick(t.spec.Partition).Columns, nil, b.Len())
	t.encoder.Encode(b, t.spec.Key, t.spec.Orders)
	t.expiry.note(b, t.spec.Partition)
	var entry []byte
	for i, weight := range b.Weights {
		entry = t.expiry.filing.Append(entry[:0], t.groupKeys.At(i))
		group, added := t.groups.Number(entry, state.Hash(entry))
		if added {
			t.ends = append(t.ends, state.Ref{})
		}
		if entry = t.encoder.AppendCounted(entry, i); !t.spec.AppendOnly || !t.isPast(group, entry) {
			t.rows.Add(entry, weight, group)
		}
	}
	return nil
}

func (t *topN) Flush() error {
	defer t.expiry.sweep(t.cached, t.Evict)
	if t.rows.Empty() {
		return nil
	}
	var changes []state.Delta
	before := t.rows.Read(t.ctx.Base)
	err := t.rows.Settle(t.ctx.Base, func(change state.Delta, _ int64) {
		if !t.isPast(change.Tag, change.Key) {
			changes = append(changes, change)
		}
	})
	slices.SortFunc(changes, func(a, b state.Delta) int { return cmp.Compare(a.Tag, b.Tag) })
	after := t.rows.Read(t.ctx.Base)
	for start, end := 0, 1; end <= len(changes) && err == nil; end++ {
		if end == len(changes) || changes[end].Tag != changes[start].Tag {
			err, start = t.refresh(changes[start:end], before, after), end
		}
	}
	if err != nil {
		return err
	}
	return t.out.flush()
}

// refresh emits the difference that changes to one group make to its quota.
func (t *topN) refresh(changes []state.Delta, before, after storage.Reader) error {
	group := changes[0].Tag
	prefix := t.groups.At(group)
	old := &quotaPass{entries: before.ScanGroup(prefix, nil), quota: t.quota, spec: t.spec}
	current := &quotaPass{entries: after.ScanGroup(prefix, nil), quota: t.quota, spec: t.spec}
	if err := t.emitDifference(old, current, changes); err != nil {
		return err
	}
	err := cmp.Or(old.entries.Err(), current.entries.Err())
	if t.spec.AppendOnly && current.end != nil && err == nil {
		err = t.forget(after, prefix, current.end, t.end(group))
	}
	if t.ends[group] = (state.Ref{}); current.end != nil {
		t.ends[group] = t.arena.Add(current.end)
	}
	return err
}

func (t *topN) emitDifference(old, current *quotaPass, changes []state.Delta) error {
	old.next()
	current.next()
	for old.copies > 0 || current.copies > 0 {
		order := old.compare(current)
		if order == 0 && old.coasting && current.coasting && bytes.Equal(old.end, current.end) {
			return t.emitBetween(changes, current.entry, current.end)
		}
		var entry []byte
		var weight int64
		if order <= 0 {
			entry, weight = old.entry, -old.copies
			old.next()
		}
		if order >= 0 {
			entry, weight = current.entry, weight+current.copies
			current.next()
		}
		_, row := state.SplitRow(entry)
		if err := t.out.add(row, weight); err != nil {
			return err
		}
	}
	return nil
}

// emitBetween passes on the changes to a stretch that is wholly in the quota, before and after. That spares
// a pass over a great many ties, or over all that follows an OFFSET.
func (t *topN) emitBetween(changes []state.Delta, from, end []byte) error {
	for _, change := range changes {
		if bytes.Compare(change.Key, from) < 0 || end != nil && bytes.Compare(change.Key, end) >= 0 {
			continue
		}
		_, row := state.SplitRow(change.Key)
		if err := t.out.add(row, change.Weight); err != nil {
			return err
		}
	}
	return nil
}

// forget drops the rows that have been pushed out of a quota, and can never return. They lie between its
// new end and its old one, if that is known.
func (t *topN) forget(rows storage.Reader, prefix, end, oldEnd []byte) error {
	past := rows.ScanGroup(prefix, end)
	for past.Next() && (oldEnd == nil || bytes.Compare(past.Key(), oldEnd) < 0) {
		t.rows.Forget(past.Key(), len(prefix))
	}
	return past.Err()
}

// quotaPass walks the entries in a group's quota.
type quotaPass struct {
	entries *storage.Iterator
	quota
	spec *physical.TopN
	// entry has that many copies in the quota. At the end there are none.
	entry  []byte
	copies int64
	// coasting says that every copy is in the quota, from entry up to end.
	coasting bool
	// end is set once the quota is full.
	end []byte
}

func (p *quotaPass) next() {
	for p.copies = 0; p.copies == 0 && (p.end == nil || p.spec.WithTies) && p.entries.Next(); {
		key, count := p.entries.Key(), state.Count(p.entries.Value())
		if p.end != nil && bytes.Compare(key, p.end) >= 0 {
			return
		}
		skipped := min(count, p.skip)
		p.coasting = p.end != nil || p.spec.Limit == nil && skipped == 0
		if p.copies = p.admit(count); p.copies == 0 && p.end == nil {
			continue
		}
		p.entry = bytes.Clone(key)
		if sortKey, _ := state.SplitRow(key); p.take == 0 && p.spec.WithTies {
			p.copies, p.end = count-skipped, state.PrefixEnd(sortKey)
		} else if p.take == 0 {
			p.end = state.After(key)
		}
	}
}

// compare orders the passes by their entries, and one that has ended last.
func (p *quotaPass) compare(other *quotaPass) int {
	if p.copies == 0 || other.copies == 0 {
		return cmp.Compare(other.copies, p.copies)
	}
	return bytes.Compare(p.entry, other.entry)
}

func (t *topN) Seal() ([]*storage.Piece, error) {
	return append(t.expiry.trim(t.ctx, t.slot), t.rows.Seal()), nil
}

func (t *topN) Evict() { t.groups, t.ends, t.arena = state.Keys{}, nil, state.Arena{} }

func (t *topN) cached() int { return t.groups.Bytes() + sizeOf(t.ends) + t.arena.Bytes() }

func (t *topN) Bytes() int { return t.rows.Bytes() + t.cached() }
