package file

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// window is a stretch of a file from a split's offset on, read in one call with the bytes just before it.
// Those prove that the file is still the one that was being read. A pass has its own proof, and needs none.
type window struct {
	buffer *[]byte
	// all is the bytes before the offset followed by data.
	all, data []byte
	// atEnd says that nothing after data may be read now, and final that a record ends there for certain.
	atEnd, final bool
	// cause is why a pass has nothing after data, if it has not.
	cause error
}

// maxPooledBytes keeps the buffer of one huge record from being held on to.
const maxPooledBytes = 1 << 20

var windowBuffers = sync.Pool{New: func() any { return new([]byte) }}

// load reads up to size bytes of a split.
func (s *scanner) load(f *split, size int) (w *window, err error) {
	end := f.end()
	if f.until != nil {
		if i, _ := slices.BinarySearch(f.until.seams, f.offset+1); i < len(f.until.seams) {
			end = f.until.seams[i]
		}
	}
	w = &window{buffer: windowBuffers.Get().(*[]byte), atEnd: end-f.offset <= int64(size)}
	w.final = f.until != nil || f.atRest || s.isStill(f)
	if size = int(min(int64(size), end-f.offset)); f.route == inPlace {
		err = w.fillInPlace(f, size)
	} else {
		err = s.fillInOrder(w, f, size)
	}
	if err != nil {
		w.release()
		return nil, err
	}
	w.final = w.final && w.atEnd
	return w, nil
}

func (w *window) resize(before, size int) {
	*w.buffer = slices.Grow((*w.buffer)[:0], before+size)
	w.all, w.data = (*w.buffer)[:before+size], (*w.buffer)[before:before+size]
}

func (w *window) fillInPlace(f *split, size int) error {
	file, err := f.seen.open()
	if err != nil {
		return err
	}
	defer file.release()
	w.final = w.final && (file.unchanged || f.until != nil)
	w.resize(int(f.tail.length), size)
	err = file.fill(w.all, f.offset-f.tail.length)
	if err == nil && fingerprintOf(w.all[:f.tail.length]) != f.tail {
		return errStale
	}
	return err
}

func (s *scanner) fillInOrder(w *window, f *split, size int) error {
	p, err := s.passOver(f)
	if err != nil {
		return err
	}
	text := p.text.peek(f.offset, size+1)
	if len(text) <= size && !w.atEnd {
		w.atEnd, w.cause = true, p.text.err
		w.final = w.final && errors.Is(w.cause, io.EOF) && (p.file == f.seen || f.until != nil)
	}
	w.resize(0, min(len(text), size))
	copy(w.data, text)
	return p.verify()
}

func (w *window) release() {
	if cap(*w.buffer) <= maxPooledBytes {
		windowBuffers.Put(w.buffer)
	}
}

// consume moves p past the first n bytes of a window that starts at its offset.
func (p *progress) consume(w *window, n int) {
	if p.route == inPlace {
		consumed := w.all[:len(w.all)-len(w.data)+n]
		if p.offset < fingerprintBytes {
			p.head = headOf(consumed)
		}
		p.length, p.tail = p.offset+int64(n), tailOf(consumed)
	}
	p.offset += int64(n)
	p.lines += countLines(w.data[:n])
	p.exhausted, p.rejected, p.unterminated, p.skipping = false, false, false, false
}

func countLines(data []byte) int64 { return int64(bytes.Count(data, []byte{'\n'})) }
