package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// patience only turns a hang into a failure.
const patience = time.Minute

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// fixture is a server on a fresh store.
type fixture struct {
	Server
	net.Listener
	t testing.TB
	// disguise, if set, wraps each socket that the server accepts.
	disguise func(net.Conn) net.Conn
	// stop returns once the server has.
	stop func()
}

func serve(t testing.TB, configure ...func(*fixture)) *fixture {
	t.Helper()
	f := &fixture{t: t}
	f.Logger = slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	var err error
	f.Engine, err = engine.Open(engine.Options{Dir: t.TempDir(), Workers: 2, Memory: 256 << 20, Logger: f.Logger})
	check(t, err)
	f.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	for _, change := range configure {
		change(f)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- f.Serve(ctx, f) }()
	f.stop = sync.OnceFunc(func() {
		cancel()
		check(t, errors.Join(<-served, f.Engine.Close()))
	})
	t.Cleanup(f.stop)
	return f
}

func (f *fixture) Accept() (net.Conn, error) {
	socket, err := f.Listener.Accept()
	if err == nil && f.disguise != nil {
		socket = f.disguise(socket)
	}
	return socket, err
}

func (f *fixture) url() string { return fmt.Sprintf("postgres://millrace@%s/millrace?", f.Addr()) }

// client is pgx, with methods that fail the test on an error.
type client struct {
	*pgx.Conn
	t testing.TB
}

func (f *fixture) connect(parameters ...string) client {
	f.t.Helper()
	conn, err := pgx.Connect(f.t.Context(), f.url()+strings.Join(parameters, "&"))
	check(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return client{conn, f.t}
}

func (c client) exec(sql string, args ...any) {
	c.t.Helper()
	_, err := c.Exec(c.t.Context(), sql, args...)
	check(c.t, err)
}

// expect checks the one value that a query returns.
func (c client) expect(want, sql string, args ...any) {
	c.t.Helper()
	var got any
	check(c.t, c.QueryRow(c.t.Context(), sql, args...).Scan(&got))
	equal(c.t, fmt.Sprint(got), want)
}

// frontend sends and receives single messages.
type frontend struct {
	*pgproto3.Frontend
	socket net.Conn
	t      testing.TB
	key    pgproto3.BackendKeyData
}

func (f *fixture) dial() *frontend {
	socket, err := net.Dial("tcp", f.Addr().String())
	check(f.t, err)
	f.t.Cleanup(func() { _ = socket.Close() })
	check(f.t, socket.SetDeadline(time.Now().Add(patience)))
	return &frontend{Frontend: pgproto3.NewFrontend(socket, socket), socket: socket, t: f.t}
}

func (f *fixture) logIn() *frontend {
	c := f.dial()
	c.send(startup(pgproto3.ProtocolVersion30, "user", engine.Superuser))
	c.until("ReadyForQuery")
	return c
}

func startup(version uint32, pairs ...string) *pgproto3.StartupMessage {
	m := &pgproto3.StartupMessage{ProtocolVersion: version, Parameters: map[string]string{}}
	for ; len(pairs) > 0; pairs = pairs[2:] {
		m.Parameters[pairs[0]] = pairs[1]
	}
	return m
}

func (c *frontend) send(messages ...pgproto3.FrontendMessage) {
	for _, m := range messages {
		c.Send(m)
	}
	check(c.t, c.Flush())
}

// until returns a line for each message, up to one that begins with last or to the end of the connection.
func (c *frontend) until(last string) string {
	var lines strings.Builder
	for {
		m, err := c.Receive()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			c.t.Fatalf("no %s came after:\n%s", last, &lines)
		}
		if err != nil {
			return lines.String() + "closed\n"
		}
		if key, ok := m.(*pgproto3.BackendKeyData); ok {
			c.key = *key
		}
		line := spell(m)
		if lines.WriteString(line + "\n"); strings.HasPrefix(line, last) {
			return lines.String()
		}
	}
}

func spell(message pgproto3.BackendMessage) string {
	words := []any{strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")}
	switch m := message.(type) {
	case *pgproto3.ErrorResponse:
		if words = []any{m.Severity, m.Code, m.Message}; m.Position > 0 {
			words = append(words, "at", m.Position)
		}
	case *pgproto3.NoticeResponse:
		words = []any{m.Severity, m.Code, m.Message}
	case *pgproto3.RowDescription:
		for _, f := range m.Fields {
			words = append(words, fmt.Sprintf("%s(oid=%d size=%d mod=%d format=%d)",
				f.Name, f.DataTypeOID, f.DataTypeSize, f.TypeModifier, f.Format))
		}
	case *pgproto3.DataRow:
		for _, value := range m.Values {
			if words = append(words, fmt.Sprintf("%q", value)); value == nil {
				words[len(words)-1] = "NULL"
			}
		}
	case *pgproto3.CommandComplete:
		words = append(words, string(m.CommandTag))
	case *pgproto3.ReadyForQuery:
		words = append(words, string(m.TxStatus))
	case *pgproto3.CopyData:
		words = append(words, fmt.Sprintf("%q", m.Data))
	case *pgproto3.ParameterStatus, *pgproto3.ParameterDescription, *pgproto3.NegotiateProtocolVersion,
		*pgproto3.CopyInResponse, *pgproto3.CopyOutResponse:
		words = append(words, strings.TrimPrefix(fmt.Sprint(m), "&"))
	}
	return fmt.Sprintf(strings.Repeat(" %v", len(words))[1:], words...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got:\n%v\nwant it to contain:\n%v", got, want)
	}
}

func hasCode(t testing.TB, err error, want pgerr.Code) {
	t.Helper()
	if got, ok := errors.AsType[*pgconn.PgError](err); !ok || got.Code != string(want) {
		t.Errorf("got %v, want SQLSTATE %s", err, want)
	}
}
