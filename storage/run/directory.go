package run

import (
	"bytes"
	"slices"
	"sort"
)

// minLeadBlocks is the size of index below which a search misses the processor's cache too seldom to need leads.
const minLeadBlocks = 16

// directory is an index that is ready to be searched.
type directory struct {
	blocks index
	// leads has the first eight bytes after prefix of each block's last key. They lie side by side, where to compare with
	// the key itself takes two cache misses.
	prefix []byte
	leads  []uint64
}

func newDirectory(blocks index) *directory {
	d := &directory{blocks: blocks}
	if len(blocks) < minLeadBlocks {
		return d
	}
	least, greatest, shared := blocks[0].Last, blocks[len(blocks)-1].Last, 0
	for shared < len(least) && least[shared] == greatest[shared] {
		shared++
	}
	d.prefix, d.leads = least[:shared], make([]uint64, len(blocks))
	for i := range blocks {
		d.leads[i], _ = leadOf(blocks[i].Last[shared:])
	}
	return d
}

// from returns the blocks that hold keys from key on.
func (d *directory) from(key []byte) index {
	start, end := 0, len(d.blocks)
	if rest, ok := bytes.CutPrefix(key, d.prefix); ok && d.leads != nil {
		lead, _ := leadOf(rest)
		var tied bool
		if start, tied = slices.BinarySearch(d.leads, lead); !tied {
			return d.blocks[start:]
		}
		end = start + sort.Search(end-start, func(i int) bool { return d.leads[start+i] > lead })
	}
	open := d.blocks[start:end]
	return d.blocks[start+sort.Search(len(open), func(i int) bool { return bytes.Compare(open[i].Last, key) >= 0 }):]
}
