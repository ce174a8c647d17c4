package pgcopy

import (
	"io"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	readSize = 64 << 10
	// maxRecord is PostgreSQL's limit on a line or a binary field.
	maxRecord = 1 << 30
)

// input is a window on the data that widens to hold a whole record. It grows only as bytes arrive, so
// a length that the data merely claims costs no memory.
type input struct {
	source io.Reader
	buffer []byte
	// data is the part of buffer that has been read and not consumed.
	data []byte
	// err is why no more will come: io.EOF or a failure.
	err error
}

// has reads until there are n bytes of data, and reports whether there are. It may move the data.
func (in *input) has(n int) bool { return len(in.data) >= n || in.fill(n) }

func (in *input) fill(n int) bool {
	for len(in.data) < n && in.err == nil {
		if len(in.data) >= maxRecord {
			in.err = pgerr.New(pgerr.ProgramLimitExceeded, "a record of COPY data is longer than %d bytes", maxRecord)
			break
		}
		if len(in.data) == cap(in.data) {
			in.buffer = slices.Grow(in.buffer[:0], max(2*len(in.data), readSize))
			in.data = append(in.buffer, in.data...)
		}
		var read int
		read, in.err = in.source.Read(in.data[len(in.data):cap(in.data)])
		in.data = in.data[:len(in.data)+read]
	}
	return len(in.data) >= n
}

// peek returns the byte at an offset into the data, or 0 past the end.
func (in *input) peek(offset int) byte {
	if !in.has(offset + 1) {
		return 0
	}
	return in.data[offset]
}

// take consumes n bytes, if there are that many. They are good until more are asked for.
func (in *input) take(n int) (taken []byte, ok bool) {
	if !in.has(n) {
		return nil, false
	}
	taken, in.data = in.data[:n], in.data[n:]
	return taken, true
}

// drain discards all that is left.
func (in *input) drain() {
	for in.data = nil; in.has(1); {
		in.data = nil
	}
}

// failure returns the error that cut the data short, if one did.
func (in *input) failure() error {
	if in.err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is a lost connection, not the end
		return nil
	}
	return in.err
}
