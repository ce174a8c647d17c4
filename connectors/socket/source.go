package socket

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/encodings"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// split is the only one. Its offset counts lines, which serves only to name them.
	split = "socket"
	// mostLine bounds the option, and queuedReads what waits in memory. Beyond that, TCP holds the sender back.
	mostLine, queuedReads = 16 << 20, 16
	// redialPause is the least time between connections, for a peer that closes each at once.
	redialPause = time.Second
	// quietEnd is the silence at which a pass that is made once takes the stream to have ended.
	quietEnd = time.Second
)

type source struct {
	address string
	maxLine int
	decoder format.Messages
	// spent is set once a pass that is made once has connected. To a later one the stream has ended.
	spent atomic.Bool
}

func newSource(config connectors.SourceConfig) (connectors.Source, error) {
	address, err := addressIn(config.Options)
	if err != nil {
		return nil, err
	}
	maxLine, err := connectors.SizeOption(optionMaxLine, config.Options[optionMaxLine])
	switch f := config.Format; {
	case err != nil || maxLine > mostLine:
		return nil, connectors.InvalidOption(optionMaxLine, config.Options[optionMaxLine], "Give a size of up to '16MiB'.")
	case !slices.Contains([]string{"json", "csv", "bytes"}, f.Encoding):
		return nil, pgerr.Unsupported("ENCODE %s for a socket", strings.ToUpper(f.Encoding)).
			Hintf("Use ENCODE JSON, CSV or BYTES, which fit on a line.")
	case f.Envelope == "upsert":
		return nil, pgerr.Unsupported("FORMAT UPSERT for a table on a socket").
			Hintf("With a primary key, FORMAT PLAIN replaces rows. FORMAT DEBEZIUM can also delete them.")
	}
	decoder, err := encodings.Messages(config)
	return &source{address: address, maxLine: int(maxLine), decoder: decoder}, err
}

func (*source) Check() error { return nil }

func (s *source) Scan(scope connectors.Scope) connectors.Scanner {
	scan := &scanner{source: s, scope: scope}
	scan.ctx, scan.cancel = context.WithCancel(cmp.Or(scope.Context, context.Background()))
	if offset := scope.From[split]; len(offset) == 8 {
		scan.lines = int64(binary.BigEndian.Uint64(offset))
	}
	return scan
}

type scanner struct {
	*source
	scope  connectors.Scope
	ctx    context.Context
	cancel context.CancelFunc
	// stream is nil between connections.
	stream *stream
	dialed time.Time
	// noted counts the reads that the last poll found and Next has not taken, and lines all that it has.
	noted int
	lines int64
}

// stream is a connection that is read in the background.
type stream struct {
	reads chan []line
	// ended is closed once reads has been, and err says why unless the end was a proper one.
	ended chan struct{}
	err   error
}

func (s *scanner) Poll() ([]string, error) {
	if s.scope.Until != nil || s.scope.Once && s.spent.Load() {
		return nil, nil
	}
	if st := s.stream; st != nil && st.isExhausted() {
		if s.stream = nil; st.err != nil {
			return nil, st.err
		}
	}
	if s.stream == nil && time.Since(s.dialed) >= redialPause {
		if err := s.connect(); err != nil {
			return nil, err
		}
	}
	if s.noted = 0; s.stream != nil {
		s.noted = len(s.stream.reads)
	}
	if s.noted == 0 && !s.scope.Once {
		return nil, nil
	}
	return []string{split}, nil
}

func (st *stream) isExhausted() bool {
	select {
	case <-st.ended:
		return len(st.reads) == 0
	default:
		return false
	}
}

func (s *scanner) connect() error {
	link, hangUp := context.WithCancel(s.ctx)
	conn, err := dial(link, s.address)
	if err != nil {
		hangUp()
		return err
	}
	var from io.Reader = conn
	if s.scope.Once {
		s.spent.Store(true)
		from = untilQuiet{conn}
	}
	st := &stream{reads: make(chan []line, queuedReads), ended: make(chan struct{})}
	s.stream, s.dialed = st, time.Now()
	go func() {
		defer close(st.ended)
		defer close(st.reads)
		defer hangUp()
		err := (&framer{limit: s.maxLine}).frame(from, func(lines []line) {
			select {
			case st.reads <- lines:
			case <-link.Done():
			}
		})
		if !errors.Is(err, io.EOF) {
			st.err = failure(err)
		}
	}()
	return nil
}

// untilQuiet ends a stream that falls silent.
type untilQuiet struct{ net.Conn }

func (u untilQuiet) Read(p []byte) (int, error) {
	_ = u.SetReadDeadline(time.Now().Add(quietEnd)) // if it is closed, Read says so
	n, err := u.Conn.Read(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = io.EOF
	}
	return n, err
}

func (s *scanner) Next(string) (*connectors.Chunk, error) {
	if s.noted == 0 && !s.scope.Once {
		return nil, nil
	}
	lines, open := <-s.stream.reads
	if !open {
		return nil, s.stream.err
	}
	r := &records{decoder: s.decoder, wanted: s.scope.Wanted, lines: lines, first: s.lines}
	s.noted, s.lines = max(s.noted-1, 0), s.lines+int64(len(lines))
	return &connectors.Chunk{Records: r, Offset: offsetOf(s.lines), End: s.lines}, nil
}

func (*scanner) Status(string) connectors.SplitStatus { return connectors.SplitStatus{Name: split} }

func (*scanner) Withholds(time.Time) bool { return false }

func (s *scanner) Close() { s.cancel() }
