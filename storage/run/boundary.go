package run

// Boundary returns the first key of the block that comes after about so many bytes, before compression, from a key
// on. It returns nil if the run ends before that.
func (r *Run) Boundary(c *Cache, from []byte, rawBytes int) ([]byte, error) {
	blocks, err := r.blocksFrom(c, from)
	for i := 1; i < len(blocks); i++ {
		if rawBytes -= blocks[i-1].RawBytes; rawBytes <= 0 {
			return blocks[i].First, nil
		}
	}
	return nil, err
}
