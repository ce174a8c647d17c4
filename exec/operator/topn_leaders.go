package operator

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
)

// leaders is topN for a short quota of rows that are never retracted. A row that falls out of it can never return, so a
// group is just the list of its leading rows, and most rows are dismissed by one comparison before they are encoded.
//
// State: partition, group → a bundle of its leaders, the last first, each a sort key and a row.
// Cost: one hash lookup for each row, and a pass over the list for each that enters it.
type leaders struct {
	coverage
	allowance
	ctx    *Context
	node   *physical.Node
	spec   *physical.TopN
	expiry *expiry
	// A list holds at most length rows, of which the first skip are not shown.
	skip, length int32
	out          assembler

	leaderTable
	// touched lists the groups that this step has changed.
	touched []int32

	// batch is the one being pushed. Its rows are encoded in rows only if a tie calls for that.
	batch          *batch.Batch
	sortKeys, rows batch.Packed
	numbering      state.Numbering
	// entered lists the leaders that came with the batch, and sources their rows.
	entered, sources []int32
	scratch          []byte
}

// leaderTable is the groups that are in memory.
type leaderTable struct {
	keys    state.Keys
	lists   []leaderList
	leaders []leader
	arena   state.Arena
	dirty   []int32
}

// leaderList links to the last of a group's leaders. A link is an index plus one, or 0 for none.
type leaderList struct {
	last           int32
	length         int16
	touched, dirty bool
}

type leader struct {
	// entry is the sort key and the row, unless they are still those of the batch's row number source − 1.
	entry  state.Ref
	source int32
	// ahead links to the leader before, and shown is the place from 1 in the output that it was last given, or 0.
	ahead, shown int32
}

func newLeaders(ctx *Context, n *physical.Node, op *physical.TopN, emit Emit) (Operator, error) {
	q, err := newQuota(ctx.Env, op.Limit, op.Offset)
	return &leaders{
		coverage: newCoverage(ctx, n.Slot), ctx: ctx, node: n, spec: op, expiry: newExpiry(ctx, n),
		skip: int32(q.skip), length: int32(q.skip + q.take), out: newAssembler(n, emit),
	}, err
}

func (t *leaders) Push(_ int, b *batch.Batch) error {
	groups := t.numbering.Number(&t.keys, b.Pick(t.spec.Partition))
	if err := t.load(); err != nil {
		return err
	}
	t.expiry.note(b, t.spec.Partition)
	t.sortKeys.EncodeKeys(b.Pick(t.spec.Key).Columns, t.spec.Orders, b.Len())
	t.batch, t.rows.Offsets = b, t.rows.Offsets[:0]
	for row, group := range groups {
		for copies := min(b.Weights[row], int64(t.length)); copies > 0 && t.admits(group, row); copies-- {
			if err := t.enter(group, row); err != nil {
				return err
			}
		}
	}
	t.keepEntered()
	t.batch = nil
	return nil
}

func (t *leaders) admits(group int32, row int) bool {
	list := t.lists[group]
	return int32(list.length) < t.length || t.precedes(row, &t.leaders[list.last-1])
}

// precedes reports whether a row of the batch sorts before a leader.
func (t *leaders) precedes(row int, l *leader) bool {
	if l.source != 0 {
		other := int(l.source - 1)
		if order := bytes.Compare(t.sortKeys.At(row), t.sortKeys.At(other)); order != 0 {
			return order < 0
		}
		return bytes.Compare(t.encoded(row), t.encoded(other)) < 0
	}
	key, other := state.SplitRow(t.arena.At(l.entry))
	if order := bytes.Compare(t.sortKeys.At(row), key); order != 0 {
		return order < 0
	}
	return bytes.Compare(t.encoded(row), other) < 0
}

func (t *leaders) encoded(row int) []byte {
	if t.rows.Len() == 0 {
		t.rows.EncodeRows(t.batch.Columns, t.batch.Len())
	}
	return t.rows.At(row)
}

// enter puts a row of the batch in its group's list, in place of the last if that is full.
func (t *leaders) enter(group int32, row int) error {
	list := &t.lists[group]
	if !list.touched {
		list.touched, t.touched = true, append(t.touched, group)
	}
	link := list.last
	if int32(list.length) < t.length {
		t.leaders = grown(t.leaders, len(t.leaders)+1)
		link, list.length = int32(len(t.leaders)), list.length+1
	} else {
		if err := t.show(&t.leaders[link-1], 0); err != nil {
			return err
		}
		list.last = t.leaders[link-1].ahead
	}
	if t.leaders[link-1].source == 0 {
		t.entered = append(t.entered, link-1)
	}
	behind := &list.last
	for *behind != 0 && t.precedes(row, &t.leaders[*behind-1]) {
		behind = &t.leaders[*behind-1].ahead
	}
	t.leaders[link-1], *behind = leader{source: int32(row + 1), ahead: *behind}, link
	return nil
}

// keepEntered copies the rows of the batch that are still leaders at its end.
func (t *leaders) keepEntered() {
	rows := t.sources[:0]
	for _, index := range t.entered {
		rows = append(rows, t.leaders[index].source-1)
	}
	t.rows.EncodeChosen(t.batch.Columns, rows)
	for i, index := range t.entered {
		t.scratch = state.AppendRow(append(t.scratch[:0], t.sortKeys.At(int(rows[i]))...), t.rows.At(i))
		t.leaders[index].entry, t.leaders[index].source = t.arena.Add(t.scratch), 0
	}
	t.entered, t.sources = t.entered[:0], rows
}

// show emits what it takes to move a leader to a place in the output, or with 0 out of it.
func (t *leaders) show(l *leader, place int32) error {
	was := l.shown
	if l.shown = place; place == was || !t.spec.Numbered && place != 0 && was != 0 {
		return nil
	}
	_, row := state.SplitRow(t.arena.At(l.entry))
	if err := t.emit(row, was, -1); err != nil {
		return err
	}
	return t.emit(row, place, 1)
}

func (t *leaders) emit(row []byte, place int32, weight int64) error {
	switch {
	case place == 0:
		return nil
	case !t.spec.Numbered:
		return t.out.add(row, weight)
	}
	number := [9]byte{1}
	binary.LittleEndian.PutUint64(number[1:], uint64(place))
	return t.out.join(row, number[:], weight)
}

func (t *leaders) Flush() error {
	for groups := range slices.Chunk(t.touched, state.Stride) {
		t.prefetch(groups)
		for _, group := range groups {
			if err := t.showList(group); err != nil {
				return err
			}
		}
	}
	t.touched = t.touched[:0]
	defer t.expiry.sweep(t.cached, t.dropExpired)
	return t.out.flush()
}

func (t *leaders) showList(group int32) error {
	list := &t.lists[group]
	if list.touched = false; !list.dirty {
		list.dirty, t.dirty = true, append(t.dirty, group)
	}
	for link, place := list.last, int32(list.length)-t.skip; link != 0; link, place = t.leaders[link-1].ahead, place-1 {
		if err := t.show(&t.leaders[link-1], max(place, 0)); err != nil {
			return err
		}
	}
	return nil
}
