package run

import (
	"sort"

	"github.com/millrace-db/millrace/storage/disk"
)

// BytesFrom returns the stored size of the blocks that hold keys from key on.
func (r *Run) BytesFrom(c *Cache, key []byte) (int, error) {
	blocks, err := r.blocksFrom(c, key)
	total := 0
	for i := range blocks {
		total += blocks[i].Bytes
	}
	return total, err
}

// BytesOutside returns about how much of the run is in blobs that some coalesced extents do not cover.
func (r *Run) BytesOutside(kept []disk.Extent) int {
	var all, covered uint64
	for _, e := range r.Extents {
		all += e.To - e.From
		kept = kept[sort.Search(len(kept), func(i int) bool { return kept[i].To > e.From }):]
		for i := 0; i < len(kept) && kept[i].From < e.To; i++ {
			covered += min(kept[i].To, e.To) - max(kept[i].From, e.From)
		}
	}
	return int(float64(r.Bytes) * float64(all-covered) / float64(max(all, 1)))
}

// EntryAt returns the entry that lies at about an offset in the run's stored bytes.
func (r *Run) EntryAt(c *Cache, offset int) (e Entry, _ error) {
	blocks, err := r.blocksFrom(c, nil)
	if err != nil {
		return e, err
	}
	for ; offset >= blocks[0].Bytes; blocks = blocks[1:] {
		offset -= blocks[0].Bytes
	}
	p, err := c.page(&blocks[0], false)
	if err != nil {
		return e, err
	}
	for at, target := 0, offset*len(p.data)/blocks[0].Bytes; at <= target; {
		at += e.decode(p.data[at:])
	}
	return e, nil
}
