package console

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxSessions bounds the memory that bodies take. Further requests wait.
	maxSessions = 64
	// maxStreams bounds the subscriptions. Further ones are refused, since those never end.
	maxStreams = 256
	maxNotices = 1000
	// transferTimeout is how long a client may take to send a body, or to take an answer.
	transferTimeout = 30 * time.Second
)

var (
	errNotReady   = pgerr.New(pgerr.CannotConnectNow, "the server is starting up or shutting down")
	errTerminated = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")
	errCanceled   = pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")
	errNoCopy     = pgerr.Unsupported("COPY over HTTP")
	errStreams    = pgerr.New(pgerr.TooManyConnections, "there are already %d subscriptions over HTTP", maxStreams)
)

// Policy says whom the API serves.
type Policy struct {
	// LocalOnly is for a server that requires TLS, which HTTP has only through a proxy on the same machine.
	LocalOnly bool
	// Version is the program's.
	Version string
}

// service is the API while it has an engine.
type service struct {
	Policy
	engine   *engine.Engine
	ctx      context.Context
	requests sync.WaitGroup
}

// Admit lets the API use an engine until the context ends. The function that it returns cancels the requests under way,
// and waits until their sessions are closed.
func (s *Server) Admit(ctx context.Context, e *engine.Engine, policy Policy) (dismiss func()) {
	ctx, cancel := context.WithCancel(ctx)
	admitted := &service{Policy: policy, engine: e, ctx: ctx}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.service = admitted
	return func() {
		s.mu.Lock()
		cancel()
		s.mu.Unlock()
		admitted.requests.Wait()
	}
}

// enter counts a request, or returns nil if there is no engine.
func (s *Server) enter() *service {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.service == nil || s.service.ctx.Err() != nil {
		return nil
	}
	s.service.requests.Add(1)
	return s.service
}

// endpoint does the work of a route. What it leaves uncommitted is rolled back.
type endpoint func(*call) (answer any, _ error)

// call is a request that has logged in, and the client of its session.
type call struct {
	*http.Request
	ctx      context.Context
	cancel   context.CancelCauseFunc
	response http.ResponseWriter
	service  *service
	user     string
	session  *engine.Session
	notices  []problem
}

func (s *Server) api(work endpoint) http.HandlerFunc { return s.serve(work, s.seats) }

// stream is api for an endpoint that goes on until its client leaves.
func (s *Server) stream(work endpoint) http.HandlerFunc { return s.serve(work, s.streams) }

func (s *Server) serve(work endpoint, seats chan struct{}) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, response: w}
		c.ctx, c.cancel = context.WithCancelCause(r.Context())
		defer c.cancel(nil)
		// The server reads a body that is left unread, so even a request that is refused needs the limit.
		c.limitReading(time.Now().Add(transferTimeout))
		answer, err := s.run(c, work, seats)
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			s.logger.Error("an HTTP request failed", "path", r.URL.Path, "error", err)
		}
		respond(w, r, answer, err)
	}
}

func (s *Server) run(c *call, work endpoint, seats chan struct{}) (_ any, err error) {
	if c.service = s.enter(); c.service == nil {
		return nil, errNotReady
	}
	defer c.service.requests.Done()
	defer fault.Contain("an HTTP request", &err)
	defer context.AfterFunc(c.service.ctx, c.Terminate)()
	if c.user, err = s.authenticate(c); err != nil {
		return nil, err
	}
	if seats == s.streams && len(seats) == cap(seats) {
		return nil, errStreams
	}
	select {
	case seats <- struct{}{}:
		defer func() { <-seats }()
	case <-c.ctx.Done():
		return nil, context.Cause(c.ctx)
	}
	query, settings := c.URL.Query(), map[string]string{"application_name": "http"}
	if schema := query.Get("schema"); schema != "" {
		settings["search_path"] = parser.QuoteIdentifier(schema)
	}
	database := cmp.Or(query.Get("database"), engine.DefaultDatabase)
	if c.session, err = c.service.engine.Connect(c.user, database, settings, c); err != nil {
		return nil, err
	}
	defer c.session.Close()
	return work(c)
}

// Address implements engine.Peer. It is not valid, and so not loopback, unless the connection is TCP.
func (c *call) Address() netip.AddrPort {
	address, _ := netip.ParseAddrPort(c.RemoteAddr)
	return netip.AddrPortFrom(address.Addr().Unmap().WithZone(""), address.Port())
}

// Interrupt implements engine.Peer.
func (c *call) Interrupt() { c.cancel(errCanceled) }

// Terminate implements engine.Peer.
func (c *call) Terminate() { c.cancel(errTerminated) }

// ServerSettings implements engine.Peer.
func (*call) ServerSettings() map[string]string { return nil }

// Notice implements engine.Client.
func (c *call) Notice(severity string, n *pgerr.Error) {
	if len(c.notices) < maxNotices {
		told := problemOf(n)
		told.Severity = severity
		c.notices = append(c.notices, told)
	}
}

// CopyIn implements engine.Client.
func (*call) CopyIn(bool, int) (io.Reader, error) { return nil, errNoCopy }

// CopyOut implements engine.Client.
func (*call) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errNoCopy }
