package file

import (
	"bytes"
	"slices"
	"sync"
)

// window is a stretch of a file from a split's offset on, read in one call with the bytes just before it.
// Those prove that the file is still the one that was being read.
type window struct {
	buffer *[]byte
	// all is the bytes before the offset followed by data.
	all, data []byte
	// atEnd says that nothing after data may be read now, and final that a record ends there for certain.
	atEnd, final bool
}

// maxPooledBytes keeps the buffer of one huge record from being held on to.
const maxPooledBytes = 1 << 20

var windowBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load reads up to size bytes of a split.
func (s *scanner) load(f *split, file openFile, size int) (*window, error) {
	end, final := f.end(), file.unchanged && s.isStill(f)
	if f.until != nil {
		final = true
		if i, _ := slices.BinarySearch(f.until.seams, f.offset+1); i < len(f.until.seams) {
			end = f.until.seams[i]
		}
	}
	w := &window{buffer: windowBuffers.Get().(*[]byte), atEnd: end-f.offset <= int64(size)}
	w.final = w.atEnd && final
	before := int(f.tail.length)
	length := before + int(min(int64(size), end-f.offset))
	*w.buffer = slices.Grow((*w.buffer)[:0], length)
	w.all, w.data = (*w.buffer)[:length], (*w.buffer)[before:length]

	err := file.fill(w.all, f.offset-f.tail.length)
	if err == nil && fingerprintOf(w.all[:before]) != f.tail {
		err = errStale
	}
	if err != nil {
		w.release()
		return nil, err
	}
	return w, nil
}

func (w *window) release() {
	if cap(*w.buffer) <= maxPooledBytes {
		windowBuffers.Put(w.buffer)
	}
}

// consume moves p past the first n bytes of a window that starts at its offset.
func (p *progress) consume(w *window, n int) {
	consumed := w.all[:len(w.all)-len(w.data)+n]
	if p.offset < fingerprintBytes {
		p.head = headOf(consumed)
	}
	p.tail = tailOf(consumed)
	p.offset += int64(n)
	p.lines += countLines(w.data[:n])
	p.rejected, p.unterminated, p.skipping = false, false, false
}

func countLines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }
