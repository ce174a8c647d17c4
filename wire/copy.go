package wire

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// CopyIn implements engine.Client.
func (c *conn) CopyIn(binary bool, columns int) (io.Reader, error) {
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	c.flush()
	return &copyReader{conn: c}, c.ended()
}

// CopyOut implements engine.Client.
func (c *conn) CopyOut(binary bool, columns int) (io.WriteCloser, error) {
	overall, each := copyFormats(binary, columns)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyWriter{conn: c}, c.ended()
}

func copyFormats(binary bool, columns int) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

// copyReader joins CopyData messages into a stream. Only CopyDone makes it end with io.EOF.
type copyReader struct {
	conn *conn
	data []byte
	err  error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 && r.err == nil {
		r.data, r.err = r.conn.receiveCopyData()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, r.err
}

func (c *conn) receiveCopyData() ([]byte, error) {
	message, err := c.in.receive(c.executing.Done())
	switch m := message.(type) {
	case nil:
	case *pgproto3.CopyData:
		return m.Data, nil
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
		// Clients send these after every Execute, before they learn that it began a COPY.
		return nil, nil
	default:
		err = violation("unexpected message type during COPY from stdin")
	}
	if !errors.Is(err, context.Canceled) {
		c.hangUp(err)
	}
	return nil, err
}

// copyWriter sends each write as one CopyData message.
type copyWriter struct {
	conn *conn
	// message is reused so that no row allocates.
	message pgproto3.CopyData
}

func (w *copyWriter) Write(row []byte) (int, error) {
	w.message.Data = row
	w.conn.send(&w.message)
	return len(row), w.conn.ended()
}

func (w *copyWriter) Close() error {
	w.conn.send(&pgproto3.CopyDone{})
	return w.conn.ended()
}
