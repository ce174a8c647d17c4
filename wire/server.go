// Package wire serves an engine over version 3.0 of the PostgreSQL protocol.
//
// A connection has one engine session and one goroutine, which handles the client's messages in order and
// owns all of the connection's state. During a long statement another reads ahead of it, which is how a
// client that vanishes is noticed. Rows go out as the engine makes them, so a slow client slows its query
// rather than filling memory.
//
// A client logs in by SCRAM-SHA-256. Only one on a loopback address is ever let in without, and only while neither its
// role nor the first superuser has a password.
package wire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// acceptPause is the wait after a failure to accept, which most often means that file descriptors ran out.
const acceptPause = 100 * time.Millisecond

var errShutdown = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")

// Server gives each client a session of Engine. Set its fields before calling Serve.
type Server struct {
	Engine *engine.Engine
	Logger *slog.Logger
	Limits Limits
	// Certificate, if set, offers TLS, and must have its Leaf. RequireTLS refuses clients that do not take the offer.
	Certificate *tls.Certificate
	RequireTLS  bool

	census census
	// decoyKey makes the salts of roles that have no password.
	decoyKey string
	// connections maps the process ID of each session to its *conn, for cancel requests.
	connections sync.Map
}

// Serve accepts clients until ctx ends, which is not an error, or the listener is closed. It then cancels
// the running statements, tells the clients why, and returns once all their sessions are closed.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.census.Limits, s.decoyKey = s.Limits.orDefaults(), rand.Text()
	var clients sync.WaitGroup
	defer clients.Wait()
	serving, shutDown := context.WithCancelCause(context.WithoutCancel(ctx))
	defer shutDown(errShutdown)
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			c := newConn(serving, s, socket)
			c.stopWaiting = s.census.arrive(c)
			clients.Go(c.serve)
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, net.ErrClosed):
			return err
		default:
			s.Logger.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

// cancel interrupts a session's statement. A request that names none gets no answer, so as to reveal nothing.
func (s *Server) cancel(request *pgproto3.CancelRequest) {
	found, _ := s.connections.Load(request.ProcessID)
	if c, ok := found.(*conn); ok && subtle.ConstantTimeCompare(c.secret[:], request.SecretKey) == 1 {
		c.Interrupt()
	}
}
