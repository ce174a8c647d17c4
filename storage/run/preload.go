package run

import "bytes"

// Preload brings the blocks with keys in [from, to) into the cache for as long as that pushes nothing out, and reports
// whether they all fitted. A nil bound is no bound.
func (r *Run) Preload(c *Cache, from, to []byte) (fitted bool, _ error) {
	blocks, err := r.blocksFrom(c, from)
	for i := 0; err == nil && i < len(blocks) && (to == nil || bytes.Compare(blocks[i].First, to) < 0); i++ {
		if b := &blocks[i]; b.slot.page.Load() == nil {
			if c.Bytes() > c.capacity-c.capacity/preloadMargin {
				return false, nil
			}
			_, err = c.page(b, true)
		}
	}
	return err == nil, err
}

// preloadMargin is the fraction of the cache that Preload leaves for the blocks at which scans start.
const preloadMargin = 16
