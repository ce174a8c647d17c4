package operator

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// countWindow cuts the rows of each key, which come in order of time, into windows of Size, and emits those that fill:
//
//	Δout = { (r, ⌊i / Size⌋, time of the last row) }    over the i-th rows r of the windows that Δin completes
//
// State: partition, key → how many rows have come; and partition, key, i → a bundle of the open window's rows from the
// i-th on. Cost: a lookup for each key that a step changes. A row is written and read once at most.
type countWindow struct {
	uncached
	ctx          *Context
	size         int64
	kind         types.Kind
	changes      windowChanges
	counts, rows *storage.Draft
	out          assembler

	key, entry, labels []byte
	bundle             state.Bundle
}

func newCountWindow(ctx *Context, n *physical.Node, op *physical.CountWindow, emit Emit) Operator {
	// Rows that tie take the order that row_number gives them, so that the updating form cuts the same windows.
	order := &physical.Window{Partition: op.Key, Ordering: physical.Ordering{Key: []int{op.Time}}}
	return &countWindow{
		ctx: ctx, size: op.Size, kind: n.Columns[op.Time].Type.Kind, changes: windowChanges{spec: order},
		counts: storage.NewDraft(ctx.collection(n.Slot)), rows: storage.NewDraft(ctx.collection(n.Slot + 1)),
		out: newAssembler(n, emit),
	}
}

func (c *countWindow) Push(_ int, b *batch.Batch) error {
	c.changes.add(b)
	return nil
}

func (c *countWindow) Flush() error {
	counts, rows := c.counts.Read(c.ctx.Base), c.rows.Read(c.ctx.Base)
	for key, changes := range c.changes.drain {
		c.key = state.ByPartition.Append(c.key[:0], key)
		count, _, err := counts.Get(c.key, len(c.key))
		if err != nil {
			return err
		}
		if err := c.extend(rows, state.Count(count), changes); err != nil {
			return err
		}
	}
	return c.out.flush()
}

// extend adds rows to a key that has had count before.
func (c *countWindow) extend(stored storage.Reader, count int64, rows []windowChange) error {
	for {
		held := count % c.size
		last, copies := nthCopy(rows, c.size-held)
		if last == len(rows) {
			c.hold(count, rows)
			return nil
		}
		c.label(count/c.size, rows[last].place)
		if held > 0 {
			if err := c.release(stored, count-held); err != nil {
				return err
			}
		}
		rest := rows[last].weight - copies
		rows[last].weight = copies
		if err := c.show(rows[:last+1]); err != nil {
			return err
		}
		count += c.size - held
		if rows[last].weight, rows = rest, rows[last:]; rest == 0 {
			rows = rows[1:]
		}
	}
}

// nthCopy returns the row that has the n-th of all copies, from 1, and which of its own that is. If there are too few,
// it returns the number of rows.
func nthCopy(rows []windowChange, n int64) (row int, copies int64) {
	for ; row < len(rows) && rows[row].weight < n; row++ {
		n -= rows[row].weight
	}
	return row, n
}

// label encodes the columns that the rows of a window gain.
func (c *countWindow) label(number int64, last []byte) {
	c.labels = append(binary.LittleEndian.AppendUint64(append(c.labels[:0], 1), uint64(number)), 1)
	if time, _ := batch.TimeFromKey(last, c.kind); c.kind == types.DateKind {
		c.labels = binary.LittleEndian.AppendUint32(c.labels, uint32(time))
	} else {
		c.labels = binary.LittleEndian.AppendUint64(c.labels, uint64(time))
	}
}

func (c *countWindow) show(rows []windowChange) error {
	for _, r := range rows {
		_, row := state.SplitRow(r.place)
		if err := c.out.join(row, c.labels, r.weight); err != nil {
			return err
		}
	}
	return nil
}

// release emits and forgets the stored rows of the window that starts with the key's first-th.
func (c *countWindow) release(stored storage.Reader, first int64) error {
	bundles := stored.ScanGroup(c.key, c.entryOf(first))
	for bundles.Next() {
		for row, weight := range state.Bundle(bundles.Value()).All {
			if err := c.out.join(row, c.labels, weight); err != nil {
				return err
			}
		}
		c.rows.Delete(bundles.Key(), len(c.key))
	}
	return bundles.Err()
}

// hold stores rows that follow count others and fill no window, and the key's new count.
func (c *countWindow) hold(count int64, rows []windowChange) {
	first := count
	for i, r := range rows {
		_, row := state.SplitRow(r.place)
		c.bundle, count = c.bundle.Add(row, r.weight), count+r.weight
		if len(c.bundle) >= state.BundleSize || i == len(rows)-1 {
			c.rows.Put(c.entryOf(first), len(c.key), c.bundle)
			c.bundle, first = c.bundle[:0], count
		}
	}
	c.entry = binary.AppendVarint(c.entry[:0], count)
	c.counts.Put(c.key, len(c.key), c.entry)
}

func (c *countWindow) entryOf(row int64) []byte {
	c.entry = binary.BigEndian.AppendUint64(append(c.entry[:0], c.key...), uint64(row))
	return c.entry
}

func (c *countWindow) Seal() ([]*storage.Piece, error) {
	return []*storage.Piece{c.counts.Seal(), c.rows.Seal()}, nil
}

func (c *countWindow) Bytes() int { return c.changes.bytes() + c.counts.Bytes() + c.rows.Bytes() }
