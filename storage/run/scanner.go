package run

import (
	"bytes"
	"slices"
)

// Scanner yields the newest entry of each key in several runs, tombstones included, in key order. Add the runs,
// newest first, and then call Next. The zero value is an empty scanner.
type Scanner struct {
	// Shadowed counts the older entries that were passed over.
	Shadowed int
	// Err is the error that ended the scan, if any.
	Err error

	heap    []*cursor
	started bool
}

// AddRun adds a run's entries from a key on.
func (s *Scanner) AddRun(c *Cache, r *Run, from []byte) {
	if blocks := s.blocksFrom(c, r, from); len(blocks) > 0 {
		s.addBlocks(c, blocks, from, scanCacheBlocks)
	}
}

// AddGroup is AddRun for a scan that will stop at the end of the group that from is in. It leaves out a run that
// has nothing to add, mostly without reading it.
func (s *Scanner) AddGroup(c *Cache, r *Run, from []byte, group Group) {
	// If the group goes on from this key, it does so in the first block, so one filter decides.
	if blocks := s.blocksFrom(c, r, from); len(blocks) > 0 && blocks[0].filter.mayHold(group) {
		s.addBlocks(c, blocks, from, scanCacheBlocks)
	}
}

// AddView adds a view's entries from a key on, leaving out the levels in which the first of those lacks the prefix.
func (s *Scanner) AddView(v *View, from, prefix []byte) {
	for _, level := range slices.Backward(v.levels) {
		if refs := v.arena.from(level, from); len(refs) > 0 && bytes.HasPrefix(v.arena.key(refs[0]), prefix) {
			c := &cursor{arena: v.arena, refs: refs}
			c.next()
			s.push(c)
		}
	}
}

func (s *Scanner) blocksFrom(c *Cache, r *Run, from []byte) (blocks index) {
	if s.Err == nil {
		blocks, s.Err = r.blocksFrom(c, from)
	}
	return blocks
}

func (s *Scanner) addBlocks(cache *Cache, blocks index, from []byte, keep int) {
	c := &cursor{cache: cache, blocks: blocks, keep: keep}
	s.Err = c.seek(from)
	s.push(c)
}

func (s *Scanner) push(c *cursor) {
	c.age = len(s.heap)
	if s.heap == nil {
		s.heap = make([]*cursor, 0, 4)
	}
	s.heap = append(s.heap, c)
	for i := c.age; i > 0 && c.before(s.heap[(i-1)/2]); i = (i - 1) / 2 {
		s.heap[i], s.heap[(i-1)/2] = s.heap[(i-1)/2], c
	}
}

// Done reports that Next has nothing more to yield.
func (s *Scanner) Done() bool { return len(s.heap) == 0 || s.Err != nil }

// Next moves to the next key and reports whether there is one.
func (s *Scanner) Next() bool {
	if s.Done() {
		return false
	}
	if !s.started {
		s.started = true
		return true
	}
	top, key := s.heap[0], s.Key()
	// While one cursor stays ahead, no other can be at the key it left.
	for s.advance(); !s.Done() && s.heap[0] != top && bytes.Equal(s.Key(), key); s.advance() {
		s.Shadowed++
	}
	return !s.Done()
}

// Key returns the current key, without reading its block.
func (s *Scanner) Key() []byte { return s.heap[0].Key }

// Entry returns the current entry, which Next overwrites, or nil if it cannot be read.
func (s *Scanner) Entry() *Entry {
	c := s.heap[0]
	if c.unread {
		if s.Err = c.read(); s.Err != nil {
			return nil
		}
	}
	return &c.Entry
}

// advance moves the first cursor on by one entry.
func (s *Scanner) advance() {
	c := s.heap[0]
	if c.unread && s.Entry() == nil {
		return
	}
	if !c.next() {
		last := len(s.heap) - 1
		s.heap[0], s.heap = s.heap[last], s.heap[:last]
	}
	for i, heap := 0, s.heap; 2*i+1 < len(heap); {
		child := 2*i + 1
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child], i = heap[child], heap[i], child
	}
}

// wholeBlock returns the block whose start the scanner is at, if no other run has a key in its range.
func (s *Scanner) wholeBlock() *block {
	c := s.heap[0]
	if !c.unread {
		return nil
	}
	for _, other := range s.heap[1:min(3, len(s.heap))] {
		if bytes.Compare(other.Key, c.blocks[0].Last) <= 0 {
			return nil
		}
	}
	return &c.blocks[0]
}

// skipBlock makes Next go on after the block that wholeBlock returned.
func (s *Scanner) skipBlock() { s.heap[0].unread, s.heap[0].rest = false, nil }
