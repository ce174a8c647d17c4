package run

import (
	"context"
	"slices"

	"github.com/millrace-db/millrace/storage/disk"
)

// Tail is the part of a run from the key Low on.
type Tail struct {
	*Run
	Low []byte
}

// Merge saves the newest entry of each key in the stored runs, given oldest first, as one run. With purge it leaves
// out tombstones. It returns nil if nothing is left.
//
// A block that no other input overlaps becomes part of the new run unread, so merging the runs of a log costs little
// more than joining their indexes.
func Merge(ctx context.Context, c *Cache, inputs []Tail, purge bool, batch *disk.Batch) (*Run, error) {
	m := merge{purge: purge}
	for _, input := range slices.Backward(inputs) {
		if blocks := m.in.blocksFrom(c, input.Run, input.Low); len(blocks) > 0 {
			m.in.addBlocks(c, blocks, input.Low, 0)
		}
	}
	for steps := 0; m.in.Next(); steps++ {
		m.step()
		if m.out.held >= slabBytes {
			if err := m.out.spill(batch); err != nil {
				return nil, err
			}
		}
		if steps%256 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	merged := m.out.Finish()
	if merged == nil || m.in.Err != nil {
		return nil, m.in.Err
	}
	return merged.Save(batch)
}

type merge struct {
	in    Scanner
	out   Builder
	purge bool
}

// step moves a block or an entry to the output.
func (m *merge) step() {
	if b := m.in.wholeBlock(); b != nil && m.worthKeeping(b) {
		m.out.adopt(b)
		m.in.skipBlock()
	} else if e := m.in.Entry(); e != nil && (!e.Tombstone || !m.purge) {
		m.out.Add(e)
	}
}

// worthKeeping reports whether rewriting a block would gain nothing. A small one is rewritten where it may join a
// neighbour: after other rewritten entries, or at the end of its run.
func (m *merge) worthKeeping(b *block) bool {
	if !b.isStored() || m.purge && b.Tombstones > 0 {
		return false
	}
	return b.RawBytes >= blockBytes/2 || len(m.out.raw) == 0 && len(m.in.heap[0].blocks) > 1
}
