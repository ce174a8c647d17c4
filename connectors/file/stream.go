package file

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// streamStep is the least that a stream asks of its reader at once.
	streamStep = 64 << 10
	// maxZstdWindow bounds what a file can make its decompressor hold. The zstd command has the same limit.
	maxZstdWindow = 128 << 20
	// signatureBytes is enough of a file to tell its compression or its byte-order mark.
	signatureBytes = 4
)

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b\x08")) }

// isZstd also knows the skippable frame that pzstd starts with.
func isZstd(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")) || bytes.HasPrefix(head, []byte("\x50\x2a\x4d\x18"))
}

func isCompressed(head []byte) bool { return isGzip(head) || isZstd(head) }

// signature returns a reader's first bytes without consuming them, and the reader to go on with.
func signature(r io.Reader) ([]byte, io.Reader) {
	var head [signatureBytes]byte
	var n int
	var err error
	for n < len(head) && err == nil {
		var more int
		more, err = r.Read(head[n:])
		n += more
	}
	if err != nil {
		r = failedReader{err}
	}
	return head[:n], io.MultiReader(bytes.NewReader(head[:n]), r)
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

// decompress returns what a file holds, through all its members or frames. Its readers start no goroutine, and so need
// no closing.
func decompress(file *io.SectionReader) (content io.Reader) {
	head, raw := signature(io.NewSectionReader(file, 0, file.Size()))
	content = bufio.NewReaderSize(raw, streamStep)
	var err error
	switch {
	case isGzip(head):
		content, err = gzip.NewReader(content)
	case isZstd(head):
		content, err = zstd.NewReader(content, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}
	if err != nil {
		return failedReader{err}
	}
	return content
}

// stream gives access by offset to bytes that can only be had in order. It holds little more than was last asked for,
// and to go back it starts again.
type stream struct {
	open   func() io.Reader
	reader io.Reader
	// held is the bytes from start on, and err is what came after them, if anything has: io.EOF at a proper end.
	start int64
	held  []byte
	err   error
}

// peek returns n bytes, or fewer if the stream ends. They are valid until the next call.
func (s *stream) peek(offset int64, n int) []byte {
	if s.reader == nil || offset < s.start {
		s.reader, s.start, s.held, s.err = s.open(), 0, s.held[:0], nil
	}
	for s.err == nil && s.end()-offset < int64(n) {
		if cap(s.held)-len(s.held) < streamStep {
			passed := min(offset-s.start, int64(len(s.held)))
			s.start, s.held = s.start+passed, slices.Grow(slices.Delete(s.held, 0, int(passed)), streamStep)
		}
		s.err = contain(func() error {
			more, err := s.reader.Read(s.held[len(s.held):cap(s.held)])
			s.held = s.held[:len(s.held)+more]
			return err
		})
	}
	rest := s.held[min(offset, s.end())-s.start:]
	return rest[:min(n, len(rest))]
}

func (s *stream) end() int64 { return s.start + int64(len(s.held)) }

// unpacked is the content of a compressed container.
type unpacked struct {
	mu     sync.Mutex
	stream stream
}

// unpack returns a file's content, and the damage that cuts that short, if any. A compressed file is read through once
// to learn its size.
func unpack(file *io.SectionReader) (content *io.SectionReader, damage error) {
	if head, _ := signature(io.NewSectionReader(file, 0, signatureBytes)); !isCompressed(head) {
		return file, nil
	}
	u := &unpacked{stream: stream{open: func() io.Reader { return decompress(file) }}}
	for u.stream.err == nil {
		u.stream.peek(u.stream.end(), streamStep)
	}
	if !errors.Is(u.stream.err, io.EOF) {
		damage = u.stream.err
	}
	return io.NewSectionReader(u, 0, u.stream.end()), damage
}

func (u *unpacked) ReadAt(p []byte, offset int64) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if n := copy(p, u.stream.peek(offset, len(p))); n < len(p) {
		return n, u.stream.err
	}
	return len(p), nil
}
