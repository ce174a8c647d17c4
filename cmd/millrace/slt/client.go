package slt

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// client is one session of a test.
type client struct {
	run     *run
	session *engine.Session
}

// result is what a statement gave.
type result struct {
	// rows have nil for NULL.
	rows  [][]*string
	width int
	// count is the number in the command tag.
	count int
	// ordered is set if the query says in what order its rows come.
	ordered bool
}

func (r *run) connect() (c *client, err error) {
	c = &client{run: r}
	c.session, err = r.rehearsal.Connect(c)
	return c, err
}

// query runs some text as the protocol's simple query does, in one transaction, and returns the last result.
func (c *client) query(ctx context.Context, sql string) (result, error) {
	statements, err := c.session.Parse(sql)
	if err != nil {
		c.session.Fail()
		return result{}, err
	}
	return c.execute(ctx, statements...)
}

var errTimeout = pgerr.New(pgerr.QueryCanceled, "no answer within the time limit").
	Hintf("--timeout sets the limit. A statement that waits for another connection's lock never gets it.")

func (c *client) execute(ctx context.Context, statements ...parser.Statement) (last result, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.run.Timeout, errTimeout)
	defer cancel()
	for i := 0; err == nil && i < len(statements); i++ {
		if len(statements) > 1 {
			c.session.InScript()
		}
		last, err = c.executeOne(ctx, statements[i])
	}
	if err == nil {
		err = c.session.Sync(ctx)
	}
	if err != nil {
		c.session.Fail()
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}
	return last, err
}

func (c *client) executeOne(ctx context.Context, stmt parser.Statement) (r result, _ error) {
	if c.run.rehearsal.AltersStandIn(c.session, stmt) {
		return r, nil
	}
	p, err := c.session.Prepare(stmt, nil, false)
	if err != nil {
		return r, err
	}
	query, _ := stmt.Node.(*pg.SelectStmt)
	_, explains := stmt.Node.(*parser.Explain)
	r.width, r.ordered = len(p.Columns), explains || len(query.GetSortClause()) > 0
	printers := make([]codec.Printer, r.width)
	for i, column := range p.Columns {
		printers[i] = codec.TextPrinter(column.Type.Kind, c.session.Zone())
	}
	tag, err := c.session.Execute(ctx, p, nil, func(b *batch.Batch) error {
		for row := range b.Len() {
			values := make([]*string, r.width)
			for i, print := range printers {
				if !b.Columns[i].IsNull(row) {
					values[i] = new(string(print(nil, b.Columns[i], row)))
				}
			}
			r.rows = append(r.rows, values)
		}
		return nil
	})
	r.count, _ = strconv.Atoi(tag[strings.LastIndexByte(tag, ' ')+1:]) // a tag with no number counts as 0
	return r, err
}

// Notice implements engine.Client. It keeps warnings, since one about a late row often explains a later failure.
func (c *client) Notice(severity string, notice *pgerr.Error) {
	if r := c.run; severity == "WARNING" {
		text := strings.TrimSpace(notice.Message + ". " + notice.Detail)
		r.warnings = append(r.warnings, fmt.Sprintf("WARNING at %s:%d: %s", r.record.script.path, r.record.first+1, text))
	}
}

var errCopy = pgerr.Unsupported("COPY in a test").Hintf("Use INSERT and SELECT.")

// CopyIn implements engine.Client.
func (c *client) CopyIn(bool, int) (io.Reader, error) { return nil, errCopy }

// CopyOut implements engine.Client.
func (c *client) CopyOut(bool, int) (io.WriteCloser, error) { return nil, errCopy }
