package run

import (
	"sync"
	"sync/atomic"
	"weak"

	"github.com/millrace-db/millrace/storage/disk"
)

// Cache reads blocks, and keeps a bounded number of bytes of them decompressed. A block points straight at its page,
// so a hit takes no lock and no hash lookup. Eviction is by second chance, and leaves a page to the garbage collector
// rather than reusing it, which is why values stay valid.
type Cache struct {
	db       *disk.DB
	capacity int64

	mu    sync.Mutex
	bytes int64
	queue []admission // the next to be judged first
}

// admission is a slot that was given a page. The pointer is weak, so that the pages of a run that has expired or been
// merged are freed with it, and not only when the cache is full.
type admission struct {
	slot  weak.Pointer[slot]
	bytes int64
}

// slot is a block's place in the cache.
type slot struct {
	page atomic.Pointer[page]
	used atomic.Bool
}

// NewCache returns a cache of db's blocks.
func NewCache(db *disk.DB, capacity int64) *Cache { return &Cache{db: db, capacity: capacity} }

// Bytes returns the most that the cache may be holding.
func (c *Cache) Bytes() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bytes
}

// page returns a block's page. With keep, the page can be searched and is likely to be there the next time.
func (c *Cache) page(b *block, keep bool) (*page, error) {
	if p := b.slot.page.Load(); p != nil {
		if keep && !b.slot.used.Load() {
			b.slot.used.Store(true)
		}
		return p, nil
	}
	data, err := b.read(c.db)
	if err != nil {
		return nil, err
	}
	p := &page{data: data}
	if keep {
		p.findStarts(b.Entries)
		c.admit(b.slot, p)
	}
	return p, nil
}

func (c *Cache) admit(s *slot, p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.bytes() > c.capacity/2 || !s.page.CompareAndSwap(nil, p) {
		return
	}
	c.bytes += p.bytes()
	// Readers can mark slots as fast as this clears them, so the second chances are counted.
	for chances := len(c.queue); c.bytes > c.capacity; chances-- {
		oldest := c.queue[0]
		c.queue = c.queue[1:]
		s := oldest.slot.Value()
		if s != nil && s.used.Swap(false) && chances > 0 {
			c.queue = append(c.queue, oldest)
			continue
		}
		if c.bytes -= oldest.bytes; s != nil {
			s.page.Store(nil)
		}
	}
	c.queue = append(c.queue, admission{weak.Make(s), p.bytes()})
}
