package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// maxMessage bounds what a client can make the server allocate by claiming a length.
	maxMessage = 256 << 20
	// An inbox holds at most chunksAhead reads of readSize bytes.
	readSize    = 32 << 10
	chunksAhead = 32
	// lastWords is how long work goes on after the client has gone. Some send a statement and leave at once.
	lastWords = 250 * time.Millisecond
)

// inbox decodes a client's messages from bytes that another goroutine reads ahead.
type inbox struct {
	socket  io.Reader
	chunks  chan []byte
	decoder *pgproto3.Backend
	// chunk is what is left of the latest chunk taken.
	chunk []byte
	// interrupted is the Done channel of the receive in progress.
	interrupted <-chan struct{}
}

func newInbox(socket io.Reader) *inbox {
	in := &inbox{socket: socket, chunks: make(chan []byte, chunksAhead)}
	in.decoder = pgproto3.NewBackend(in, nil)
	in.decoder.SetMaxBodyLen(maxMessage)
	return in
}

// readAhead fills the inbox until ctx or the input ends, and in the second case hangs up.
func (in *inbox) readAhead(ctx context.Context, hangUp context.CancelCauseFunc) {
	buffer := make([]byte, readSize)
	for {
		n, err := in.socket.Read(buffer)
		select {
		case in.chunks <- bytes.Clone(buffer[:n]):
		case <-ctx.Done():
			return
		}
		if err != nil {
			close(in.chunks)
			time.AfterFunc(lastWords, func() { hangUp(errGone) })
			return
		}
	}
}

// receive returns the next message, which is good until the next call. It may be called again after ctx
// has interrupted it, but after no other error.
func (in *inbox) receive(ctx context.Context) (pgproto3.FrontendMessage, error) {
	in.interrupted = ctx.Done()
	message, err := in.decoder.Receive()
	if err == nil || errors.Is(err, errGone) || errors.Is(err, context.Canceled) {
		return message, err
	}
	if long, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return nil, violation("invalid message length").
			Detailf("The message has %d bytes, and the limit is %d.", long.ActualBodyLen, maxMessage)
	}
	return nil, violation("invalid frontend message").Detailf("%v", err)
}

// Read feeds the decoder.
func (in *inbox) Read(p []byte) (int, error) {
	for len(in.chunk) == 0 {
		select {
		case chunk, open := <-in.chunks:
			if in.chunk = chunk; !open {
				return 0, errGone
			}
		case <-in.interrupted:
			return 0, context.Canceled
		}
	}
	n := copy(p, in.chunk)
	in.chunk = in.chunk[n:]
	return n, nil
}
