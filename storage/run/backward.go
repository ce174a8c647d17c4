package run

import (
	"bytes"
	"slices"
	"sort"
)

// behind is what a cursor that moves backward has yet to visit. At the end of a block it knows only the key.
type behind struct {
	floor []byte // the least key to visit

	blocks index    // the current one last
	data   []byte   // of the current block
	starts []uint16 // of its entries before the current one

	refs []ref // the level's entries before the current one
}

// AddRunBackward adds a run's entries in [from, to), to be yielded in descending order. A nil bound is no bound. All
// that is added to one scanner must go the same way.
func (s *Scanner) AddRunBackward(c *Cache, r *Run, from, to []byte) {
	s.addBlocksBackward(c, s.blocksBefore(c, r, from, to), from, to)
}

// AddGroupBackward is to AddRunBackward what AddGroup is to AddRun.
func (s *Scanner) AddGroupBackward(c *Cache, r *Run, from, to []byte, group Group) {
	if blocks := s.blocksBefore(c, r, from, to); len(blocks) > 0 && blocks[len(blocks)-1].filter.mayHold(group) {
		s.addBlocksBackward(c, blocks, from, to)
	}
}

// blocksBefore returns the blocks that hold keys before to, or none if the run ends before from.
func (s *Scanner) blocksBefore(c *Cache, r *Run, from, to []byte) (blocks index) {
	if s.Err != nil || bytes.Compare(r.Last, from) < 0 {
		return nil
	}
	d, err := r.loadDirectory(c)
	if s.Err = err; err != nil {
		return nil
	}
	if blocks = d.blocks; to == nil {
		return blocks
	}
	return blocks[:sort.Search(len(blocks), func(i int) bool { return bytes.Compare(blocks[i].First, to) >= 0 })]
}

func (s *Scanner) addBlocksBackward(cache *Cache, blocks index, from, to []byte) {
	c := &cursor{cache: cache, keep: scanCacheBlocks, behind: &behind{floor: from, blocks: blocks}}
	if !c.enterLastBlock() {
		return
	}
	if to != nil && bytes.Compare(c.Key, to) >= 0 {
		if s.Err = c.readBefore(to); s.Err != nil || bytes.Compare(c.Key, from) < 0 {
			return
		}
	}
	s.push(c)
}

// AddViewBackward is AddRunBackward for a view.
func (s *Scanner) AddViewBackward(v *View, from, to []byte) {
	for _, level := range slices.Backward(v.levels) {
		if to != nil {
			level = level[:len(level)-len(v.arena.from(level, to))]
		}
		if c := (&cursor{arena: v.arena, behind: &behind{floor: from, refs: level}}); c.previous() {
			s.push(c)
		}
	}
}

func (c *cursor) enterLastBlock() bool {
	b := c.behind
	if len(b.blocks) == 0 {
		return false
	}
	c.Key, c.unread = b.blocks[len(b.blocks)-1].Last, true
	return bytes.Compare(c.Key, b.floor) >= 0
}

// readBefore moves to the current block's last entry before a key, of which there must be one, or to its very last.
func (c *cursor) readBefore(key []byte) error {
	b := c.behind
	current := &b.blocks[len(b.blocks)-1]
	p, err := c.cache.page(current, c.keep > 0)
	if err != nil {
		return err
	}
	if c.keep--; p.starts == nil { // Such a page is not in the cache, and so is not shared.
		p.findStarts(current.Entries)
	}
	if b.data, b.starts = p.data, p.starts; key != nil {
		b.starts = p.starts[:p.search(key)]
	}
	c.unread = false
	c.previous()
	return nil
}

// previous moves back from an entry that has been read, and reports whether there is another.
func (c *cursor) previous() bool {
	switch b := c.behind; {
	case len(b.starts) > 0:
		c.decode(b.data[b.starts[len(b.starts)-1]:])
		b.starts = b.starts[:len(b.starts)-1]
	case len(b.refs) > 0:
		c.decode(c.arena.at(b.refs[len(b.refs)-1]))
		b.refs = b.refs[:len(b.refs)-1]
	default:
		b.blocks = b.blocks[:max(len(b.blocks)-1, 0)]
		return c.enterLastBlock()
	}
	return bytes.Compare(c.Key, c.behind.floor) >= 0
}
