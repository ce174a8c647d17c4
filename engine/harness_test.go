package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// database is an engine that a test can restart, with sessions that open when they are first named.
type database struct {
	t       testing.TB
	options engine.Options
	engine  *engine.Engine
	clients map[string]*client
}

func open(t testing.TB, workers int) *database {
	db := &database{t: t, options: engine.Options{Dir: t.TempDir(), Workers: workers, Memory: 256 << 20}}
	db.options.SecretKeyFile = db.options.Dir + ".key"
	db.start()
	t.Cleanup(db.stop)
	return db
}

func (db *database) start() {
	var err error
	if db.engine, err = engine.Open(db.options); err != nil {
		db.t.Fatal(err)
	}
	db.clients = map[string]*client{}
}

func (db *database) stop() {
	for _, c := range db.clients {
		c.session.Close()
	}
	if err := db.engine.Close(); err != nil {
		db.t.Error(err)
	}
}

func (db *database) restart() {
	db.stop()
	db.start()
}

func (db *database) client(name string) *client {
	if db.clients[name] == nil {
		c := &client{t: db.t}
		var err error
		if c.session, err = db.engine.Connect(engine.Superuser, engine.DefaultDatabase, nil, c); err != nil {
			db.t.Fatal(err)
		}
		db.clients[name] = c
	}
	return db.clients[name]
}

// client runs SQL and writes down what comes back.
type client struct {
	t       testing.TB
	session *engine.Session
	out     bytes.Buffer
	copyIn  string
	// verbose adds column names, command tags and the details of messages.
	verbose bool
}

func (c *client) Notice(severity string, n *pgerr.Error) { c.report(severity, n, "") }

func (c *client) CopyIn(bool, int) (io.Reader, error) { return strings.NewReader(c.copyIn), nil }

func (c *client) CopyOut(bool, int) (io.WriteCloser, error) { return c, nil }

func (c *client) Write(data []byte) (int, error) { return c.out.Write(data) }

func (c *client) Close() error { return nil }

func (c *client) report(severity string, e *pgerr.Error, sql string) {
	fmt.Fprintf(&c.out, "%s %s: %s", severity, e.Code, e.Message)
	if e.Position > 0 && sql != "" {
		near, _, _ := strings.Cut(sql[e.Position-1:], "\n")
		fmt.Fprintf(&c.out, " [at %.12s]", near)
	}
	for _, more := range []string{e.Detail, e.Where, e.Hint} {
		if more != "" && c.verbose {
			c.out.WriteString("\n  " + strings.ReplaceAll(more, "\n", "\n  "))
		}
	}
	c.out.WriteByte('\n')
}

// run executes each statement as psql would, going on after an error, and returns the transcript and the last error.
func (c *client) run(ctx context.Context, sql string) (transcript string, last error) {
	c.out.Reset()
	statements, last := c.session.Parse(sql)
	if last != nil {
		c.report("ERROR", pgerr.From(last), sql)
	}
	for _, stmt := range statements {
		p, err := c.session.Prepare(stmt, nil, false)
		if err == nil {
			err = c.execute(ctx, p)
		}
		if err != nil {
			c.session.Fail()
			c.report("ERROR", pgerr.From(err), sql)
			last = err
		}
	}
	return c.out.String(), last
}

func (c *client) execute(ctx context.Context, p *engine.Prepared) error {
	if c.verbose && p.ReturnsRows {
		var heads []string
		for _, column := range p.Columns {
			heads = append(heads, column.Name+" "+column.Type.String())
		}
		fmt.Fprintln(&c.out, strings.Join(heads, "|"))
	}
	tag, err := c.session.Execute(ctx, p, nil, func(b *batch.Batch) error {
		for row := range b.Len() {
			cells := make([]string, len(b.Columns))
			for i, v := range b.Columns {
				if cells[i] = "NULL"; !v.IsNull(row) {
					cells[i] = string(codec.TextPrinter(p.Columns[i].Type.Kind, c.session.Zone())(nil, v, row))
				}
			}
			fmt.Fprintln(&c.out, strings.Join(cells, "|"))
		}
		return nil
	})
	if err == nil {
		err = c.session.Sync(ctx)
	}
	if err == nil && c.verbose {
		fmt.Fprintln(&c.out, tag)
	}
	return err
}

// must runs SQL that has to succeed.
func (c *client) must(format string, args ...any) string {
	c.t.Helper()
	sql := fmt.Sprintf(format, args...)
	transcript, err := c.run(c.t.Context(), sql)
	if err != nil {
		c.t.Fatalf("%.2000s\n%s", sql, transcript)
	}
	return transcript
}
