package run

import "bytes"

// scanCacheBlocks is how many blocks a scan may bring into the cache from each run. That covers a group or a small
// table, and keeps a big scan from pushing out everything else.
const scanCacheBlocks = 8

const (
	prefetchEntries = 32
	cacheLineBytes  = 64
)

// cursor is a position in a run or in a level of a View. At the start of a block it knows only the key, from the
// index, so a block is not read unless one of its entries is needed.
type cursor struct {
	Entry
	age int // among cursors at the same key, the least wins

	cache  *Cache
	blocks index  // the current one first
	unread bool   // at the start of blocks[0], with only Key set
	rest   []byte // the block's entries after the current one
	keep   int    // how many more blocks may enter the cache

	arena arena
	refs  []ref // the level's entries after the current one
	sink  byte  // keeps the loads in prefetch from being optimized away

	behind *behind // set, in place of blocks, rest and refs, if the cursor moves backward
}

// seek moves to the first entry from key on, which is in blocks[0].
func (c *cursor) seek(key []byte) error {
	if c.enterBlock(); bytes.Compare(key, c.Key) <= 0 {
		return nil
	}
	p, err := c.cache.page(&c.blocks[0], true)
	if err == nil {
		c.take(p.from(key))
	}
	return err
}

func (c *cursor) enterBlock() { c.Key, c.unread = c.blocks[0].First, true }

func (c *cursor) take(entries []byte) { c.rest, c.unread = entries[c.decode(entries):], false }

// read completes the entry at which the cursor entered a block.
func (c *cursor) read() error {
	if c.behind != nil {
		return c.readBefore(nil)
	}
	p, err := c.cache.page(&c.blocks[0], c.keep > 0)
	if err == nil {
		c.keep--
		c.take(p.data)
	}
	return err
}

// next moves on from an entry that has been read, and reports whether there is another.
func (c *cursor) next() bool {
	switch {
	case len(c.rest) > 0:
		c.take(c.rest)
	case len(c.refs) > 0:
		if len(c.refs)%prefetchEntries == 0 {
			c.prefetch()
		}
		c.decode(c.arena.at(c.refs[0]))
		c.refs = c.refs[1:]
	case len(c.blocks) > 1:
		c.blocks = c.blocks[1:]
		c.enterBlock()
	default:
		return c.behind != nil && c.previous()
	}
	return true
}

// prefetch touches the next entries of a level. They lie scattered over the arena, and this way the processor waits
// for all their cache misses at once.
func (c *cursor) prefetch() {
	for _, r := range c.refs[:prefetchEntries] {
		entry := c.arena.at(r)
		c.sink += entry[0] + entry[min(len(entry)-1, cacheLineBytes-1)]
	}
}

func (c *cursor) before(other *cursor) bool {
	order := bytes.Compare(c.Key, other.Key)
	if c.behind != nil {
		order = -order
	}
	return order < 0 || order == 0 && c.age < other.age
}
