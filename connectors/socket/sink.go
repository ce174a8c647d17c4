package socket

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/encode"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// sink writes on each connection what a file would hold.
type sink struct {
	address string
	encoder *encode.Encoder

	ctx context.Context
	// out is nil until there is something to write. link ends with its connection.
	out    *bufio.Writer
	link   context.Context
	hangUp context.CancelFunc
	// unsettled says that something has been written since the last commit.
	unsettled bool
}

func newSink(config connectors.SinkConfig) (connectors.Sink, error) {
	address, err := addressIn(config.Options)
	if err != nil {
		return nil, err
	}
	if encoding := config.Format.Encoding; encoding != "json" && encoding != "csv" {
		return nil, pgerr.Unsupported("ENCODE %s for a socket sink", strings.ToUpper(encoding)).
			Hintf("Use ENCODE JSON or CSV.")
	}
	encoder, err := encode.New(config)
	return &sink{address: address, encoder: encoder}, err
}

func (s *sink) Open(ctx context.Context, _ []byte) error {
	s.ctx = ctx
	return nil
}

func (s *sink) connect() error {
	_ = s.Close() // it never fails
	link, hangUp := context.WithCancel(s.ctx)
	conn, err := dial(link, s.address)
	if err != nil {
		hangUp()
		return err
	}
	// Only reading shows that the other side has gone. The first write after that would succeed, and be lost.
	go func() {
		defer hangUp()
		_, _ = io.Copy(io.Discard, conn)
	}()
	s.out, s.link, s.hangUp = bufio.NewWriterSize(conn, 64<<10), link, hangUp
	return s.send(s.encoder.Header)
}

func (s *sink) Write(epoch uint64, changes *batch.Batch) error {
	// A connection that ends within a delivery fails it instead, so that all of it is sent again.
	if s.out == nil || !s.unsettled && s.link.Err() != nil {
		if err := s.connect(); err != nil {
			return err
		}
	}
	s.unsettled = true
	return s.encoder.Encode(epoch, changes, s.send)
}

func (s *sink) send(record []byte) error {
	if _, err := s.out.Write(record); err != nil {
		return failure(err)
	}
	return nil
}

// Push implements connectors.Streaming.
func (s *sink) Push() error {
	if s.out == nil {
		return nil
	}
	if err := s.out.Flush(); err != nil {
		return failure(err)
	}
	return nil
}

func (s *sink) Commit() ([]byte, error) {
	s.unsettled = false
	return nil, s.Push()
}

func (s *sink) Close() error {
	if s.out != nil {
		s.hangUp()
	}
	s.out, s.unsettled = nil, false
	return nil
}
