package wire

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	// An inbox holds at most chunksAhead reads of readSize bytes.
	readSize    = 32 << 10
	chunksAhead = 32
	// watchDelay is how long the socket may go unwatched while a statement runs.
	watchDelay = 50 * time.Millisecond
	// lastWords is how long work goes on after the client has gone. Some send a statement and leave at once.
	lastWords = 250 * time.Millisecond
)

// inbox decodes a client's messages. The connection's goroutine reads the socket itself, since a hand-off costs more
// than a short statement. Only when it stays away does another read ahead, to notice a client that vanishes.
type inbox struct {
	socket  io.Reader
	decoder *pgproto3.Backend
	// ctx and hangUp are the connection's.
	ctx    context.Context
	hangUp context.CancelCauseFunc

	// turn has a value while nobody is reading the socket, and chunks is then empty.
	turn chan struct{}
	// chunks holds what has been read ahead, and chunk what is left of the latest one taken.
	chunks chan []byte
	chunk  []byte
	// watching is set while a call of watch is due.
	watching atomic.Bool
	// interrupted, unless it is nil, ends the receive in progress.
	interrupted <-chan struct{}
}

func newInbox(ctx context.Context, hangUp context.CancelCauseFunc, socket io.Reader, maxMessage int) *inbox {
	in := &inbox{socket: socket, ctx: ctx, hangUp: hangUp}
	in.turn, in.chunks = make(chan struct{}, 1), make(chan []byte, chunksAhead)
	in.turn <- struct{}{}
	in.decoder = pgproto3.NewBackend(in, nil)
	in.decoder.SetMaxBodyLen(maxMessage)
	return in
}

func (in *inbox) watch() {
	in.watching.Store(false)
	select {
	case <-in.turn:
		in.readAhead()
	default:
	}
}

// readAhead has the turn, and fills the inbox until the connection's goroutine is back and has caught up. If the input
// ends, it hangs up.
func (in *inbox) readAhead() {
	for {
		chunk := make([]byte, readSize)
		n, err := in.socket.Read(chunk)
		select {
		case in.chunks <- chunk[:n]:
		case <-in.ctx.Done():
			err = errGone
		}
		if err != nil {
			close(in.chunks)
			time.AfterFunc(lastWords, func() { in.hangUp(errGone) })
			return
		}
		if len(in.chunks) == 0 {
			in.turn <- struct{}{}
			in.watchSoon()
			return
		}
	}
}

func (in *inbox) watchSoon() {
	if in.watching.CompareAndSwap(false, true) {
		time.AfterFunc(watchDelay, in.watch)
	}
}

// receive returns the next message, which is good until the next call. It may be called again after it has been
// interrupted, but after no other error.
func (in *inbox) receive(interrupted <-chan struct{}) (pgproto3.FrontendMessage, error) {
	in.interrupted = interrupted
	message, err := in.decoder.Receive()
	if err == nil || errors.Is(err, errGone) || errors.Is(err, context.Canceled) {
		return message, err
	}
	if long, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return nil, violation("invalid message length").
			Detailf("The message has %d bytes, and the limit is %d.", long.ActualBodyLen, long.MaxExpectedBodyLen)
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
		case <-in.turn:
			if in.interrupted == nil {
				return in.readDirectly(p)
			}
			// A read of the socket cannot be interrupted.
			go in.readAhead()
		case <-in.interrupted:
			return 0, context.Canceled
		}
	}
	n := copy(p, in.chunk)
	in.chunk = in.chunk[n:]
	return n, nil
}

// readDirectly has the turn.
func (in *inbox) readDirectly(p []byte) (int, error) {
	n, err := in.socket.Read(p)
	in.turn <- struct{}{}
	if n == 0 && err != nil {
		return 0, errGone
	}
	in.watchSoon()
	return n, nil
}
