package wire

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// farewellTimeout is how long a connection that is ending waits for its client to take the last message.
const farewellTimeout = time.Second

// errGone ends a connection that has nobody left to tell.
var errGone = errors.New("the client has gone")

// conn is one client's connection.
type conn struct {
	server *Server
	// socket is raw, or TLS over that.
	raw, socket net.Conn
	// early reads the socket until the client has logged in, and until then stopWaiting has not been called.
	early       *bufio.Reader
	stopWaiting func()
	// seated says that the connection counts against the server's limit.
	seated bool
	// ctx lasts until hangUp is called. If the cause is a *pgerr.Error, the client is told.
	ctx    context.Context
	hangUp context.CancelCauseFunc
	in     *inbox
	// out holds whole messages that are not yet written.
	out []byte

	session *engine.Session
	// secret must accompany a request to cancel, which calls the function in running.
	secret  [4]byte
	running atomic.Pointer[context.CancelFunc]
	current *cancellation
	// reported holds the settings as the client knows them.
	reported map[string]string

	unnamed *statement
	portals map[string]*portal
	// sql is the text that the position of an error or notice refers to.
	sql string
	// executing is the context of the latest statement, which a COPY needs to wait for its data.
	executing context.Context
	// skipping is set from an error in the extended protocol until the next Sync.
	skipping bool
	// ready is set from ReadyForQuery until the next message.
	ready bool
}

func newConn(ctx context.Context, server *Server, socket net.Conn) *conn {
	c := &conn{server: server, raw: socket, socket: socket, early: bufio.NewReader(socket), portals: map[string]*portal{}}
	c.ctx, c.hangUp = context.WithCancelCause(ctx)
	return c
}

// serve runs the connection from its first byte to its last.
func (c *conn) serve() {
	context.AfterFunc(c.ctx, func() {
		_ = c.raw.SetReadDeadline(time.Now())
		_ = c.raw.SetWriteDeadline(time.Now().Add(farewellTimeout))
	})
	c.contain(func() { c.hangUp(c.converse()) })
	c.contain(c.closePortals)
	c.contain(c.closeSession)
	_ = c.raw.SetWriteDeadline(time.Now().Add(farewellTimeout)) // The time that those took is not the client's.
	if cause, ok := errors.AsType[*pgerr.Error](context.Cause(c.ctx)); ok {
		c.send(c.response("FATAL", cause))
	}
	c.flush()
	_ = c.socket.Close()
}

// contain makes a panic in step end this connection rather than the process.
func (c *conn) contain(step func()) {
	if err := fault.Call("a session", func() error { step(); return nil }); err != nil {
		c.hangUp(err)
	}
}

// converse returns why the connection ends.
func (c *conn) converse() error {
	if err := c.start(); err != nil {
		return err
	}
	c.in = newInbox(c.ctx, c.hangUp, c.socket, c.server.census.MessageSize)
	c.in.chunk, _ = c.early.Peek(c.early.Buffered()) // It has that much.
	c.early = nil
	for c.ctx.Err() == nil {
		message, err := c.awaitClient()
		if err != nil {
			return err
		}
		c.handle(message)
	}
	return context.Cause(c.ctx)
}

func (c *conn) handle(message pgproto3.FrontendMessage) {
	c.sql = ""
	switch message.(type) {
	case *pgproto3.Terminate:
		c.hangUp(errGone)
	case *pgproto3.Sync:
		c.skipping = false
		c.finish(c.cancellable(c.commit))
	default:
		if c.skipping {
			return
		}
		if err := c.dispatch(message); err != nil {
			c.fail(err)
			c.skipping = true
		}
	}
}

// dispatch returns only the errors of the extended protocol. The other messages report their own.
func (c *conn) dispatch(message pgproto3.FrontendMessage) error {
	switch m := message.(type) {
	case *pgproto3.Query:
		c.finish(c.cancellable(func(ctx context.Context) error { return c.query(ctx, m.String) }))
	case *pgproto3.Parse:
		return c.parse(m)
	case *pgproto3.Bind:
		return c.bind(m)
	case *pgproto3.Describe:
		return c.describe(m)
	case *pgproto3.Execute:
		return c.execute(m)
	case *pgproto3.Close:
		return c.close(m)
	case *pgproto3.Flush:
		c.flush()
	case *pgproto3.FunctionCall:
		c.finish(pgerr.Unsupported("the function call message"))
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// The client has not yet heard that its COPY failed.
	default:
		c.hangUp(violation("unexpected authentication message"))
	}
	return nil
}

// commit ends the implicit transaction, if that is what is open.
func (c *conn) commit(ctx context.Context) error {
	if c.session.Status() == idle {
		c.closePortals()
	}
	return c.session.Sync(ctx)
}

// fail reports an error and fails the transaction.
func (c *conn) fail(err error) {
	failure := pgerr.From(err)
	response := c.response("ERROR", failure)
	if v := failure.Violated; v != nil {
		response.SchemaName, response.TableName = c.session.SchemaName(v.Schema), v.Table
		response.ColumnName, response.ConstraintName = v.Column, v.Name
	}
	c.breakPortals()
	c.session.Fail()
	if c.session.Status() == idle {
		c.closePortals()
	}
	if c.ctx.Err() != nil {
		return // The end of the connection caused the error, and is reported instead.
	}
	if failure.Code == pgerr.InternalError {
		c.server.Logger.Error("a statement failed", "error", err)
	}
	c.send(response)
	// A client may be waiting behind a Flush, which is about to be skipped.
	c.flush()
}

// finish reports err, if there is one, and gives the turn to the client.
func (c *conn) finish(err error) {
	if err != nil {
		c.fail(err)
	}
	if c.ctx.Err() == nil {
		c.reportSettings()
		c.send(&pgproto3.ReadyForQuery{TxStatus: c.session.Status()})
		c.flush()
		c.ready = true
	}
}

// cancellation is the context of one statement after another, until a cancel request uses it up.
type cancellation struct {
	ctx    context.Context
	cancel context.CancelFunc
}

// cancellable gives work a context that a cancel request ends.
func (c *conn) cancellable(work func(context.Context) error) error {
	if c.current == nil || c.current.ctx.Err() != nil {
		c.current = &cancellation{}
		c.current.ctx, c.current.cancel = context.WithCancel(c.ctx)
	}
	c.running.Store(&c.current.cancel)
	return work(c.current.ctx)
}

func (c *conn) closeSession() {
	if c.seated {
		c.server.census.unseat()
	}
	if c.session != nil {
		c.server.connections.Delete(uint32(c.session.ProcessID()))
		c.session.Close()
	}
}

func violation(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.ProtocolViolation, format, args...)
}
