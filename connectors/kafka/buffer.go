package kafka

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// buffer is memory that records refer to. It is reused once all who hold it have released it, and is left to the
// garbage collector if one of them never does.
type buffer struct {
	data    []byte
	holders atomic.Int32
}

// spareBuffers[n] has buffers of at least 2ⁿ bytes. Larger ones are too rare to keep.
var spareBuffers [26]sync.Pool

// newBuffer returns an empty buffer with room for size bytes, which the caller holds.
func newBuffer(size int) *buffer {
	var b *buffer
	if class := bits.Len(uint(max(size, 256) - 1)); class < len(spareBuffers) {
		b, _ = spareBuffers[class].Get().(*buffer)
		size = 1 << class
	}
	if b == nil {
		b = &buffer{data: make([]byte, 0, size)}
	}
	return b.hold()
}

func (b *buffer) hold() *buffer {
	b.holders.Add(1)
	return b
}

func (b *buffer) release() {
	if b.holders.Add(-1) > 0 {
		return
	}
	if class := bits.Len(uint(cap(b.data))) - 1; class >= 0 && class < len(spareBuffers) {
		b.data = b.data[:0]
		spareBuffers[class].Put(b)
	}
}
