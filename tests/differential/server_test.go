package differential

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/tests/differential/sqlgen"
	"github.com/millrace-db/millrace/wire"
)

// server is Millrace on a loopback port, with one client.
type server struct {
	*client
	t        *testing.T
	dir      string
	shutDown func() error
}

func (s *server) start(settings sqlgen.Restart) {
	// A task that fails is retried, which hides the failure from all but the log.
	logger := slog.New(slog.NewTextHandler(failOnWrite{s.t}, &slog.HandlerOptions{Level: slog.LevelError}))
	e, err := engine.Open(engine.Options{Dir: s.dir, Workers: settings.Workers, Memory: settings.Memory, Logger: logger})
	if err != nil {
		s.t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		s.t.Fatal(errors.Join(err, e.Close()))
	}
	ctx, cancel := context.WithCancel(s.t.Context())
	served := make(chan error, 1)
	go func() { served <- (&wire.Server{Engine: e, Logger: logger}).Serve(ctx, listener) }()
	s.shutDown = func() error {
		cancel()
		return errors.Join(<-served, e.Close())
	}
	s.client = connect(s.t, fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", engine.Superuser, listener.Addr(), engine.DefaultDatabase))
}

func (s *server) stop() {
	if s.shutDown == nil {
		return
	}
	if err := s.shutDown(); err != nil {
		s.t.Error(err)
	}
	s.shutDown = nil
}

type failOnWrite struct{ t *testing.T }

func (f failOnWrite) Write(line []byte) (int, error) {
	f.t.Errorf("%s", line)
	return len(line), nil
}

// client talks to either database.
type client struct {
	t    *testing.T
	conn *pgconn.PgConn
}

func connect(t *testing.T, address string) *client {
	conn, err := pgconn.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return &client{t, conn}
}

// describe returns the names and types of a query's columns, with their modifiers. Those that come with
// the rows will not do: PostgreSQL takes them from the plan, where a CASE may have become one of its arms.
func (c *client) describe(sql string) (text string) {
	description, err := c.conn.Prepare(c.t.Context(), "", sql, nil)
	if err != nil {
		return err.Error()
	}
	for _, f := range description.Fields {
		text += fmt.Sprintf("(%s oid=%d typmod=%d)", f.Name, f.DataTypeOID, f.TypeModifier)
	}
	return text
}

func (c *client) ask(sql string) (a answer) {
	results := c.conn.Exec(c.t.Context(), sql)
	for results.NextResult() {
		reader := results.ResultReader()
		for _, f := range reader.FieldDescriptions() {
			a.types = append(a.types, f.DataTypeOID)
		}
		result := reader.Read()
		a.rows, a.tag = result.Rows, result.CommandTag.String()
	}
	a.err = results.Close()
	return a
}
