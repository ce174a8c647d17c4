package avro

import "testing"

func TestBlockSizeIsBounded(t *testing.T) {
	zeros := make([]byte, maxBlockSize+1)
	for _, name := range []string{"deflate", "snappy", "zstandard"} {
		c := compressions[name]
		if block, err := c.decompress(c.compress(zeros)); err == nil {
			t.Errorf("%s gave a block of %d bytes", name, len(block))
		}
	}
}
