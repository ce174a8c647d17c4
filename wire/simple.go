package wire

import (
	"context"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
)

// query runs the statements of a Query message, up to the first that fails.
func (c *conn) query(ctx context.Context, sql string) error {
	c.unnamed = nil
	c.closePortal("")
	c.sql = sql
	script, err := c.session.Parse(sql)
	if err != nil {
		return err
	}
	if len(script) == 0 {
		c.send(&pgproto3.EmptyQueryResponse{})
		return c.commit(ctx)
	}
	for i, parsed := range script {
		if len(script) > 1 {
			c.session.InScript()
		}
		tag, err := c.queryOne(ctx, parsed)
		// Clients take the last tag for success, so a commit that fails must come before it.
		if err == nil && i == len(script)-1 {
			err = c.commit(ctx)
		}
		if err != nil {
			return err
		}
		c.complete(tag)
	}
	return nil
}

func (c *conn) queryOne(ctx context.Context, parsed parser.Statement) (tag string, err error) {
	s, err := c.prepare(parsed, nil, false)
	if err != nil {
		return "", err
	}
	f := formatOfAll(s.prepared.Binary)
	if s.prepared.ReturnsRows {
		c.send(rowDescription(s.prepared, f))
	}
	rows := newRowEncoder(s.prepared.Columns, f, c.session.Zone())
	return c.run(ctx, s, nil, func(b *batch.Batch) error { return c.sendRows(rows, b, 0, b.Len()) })
}

func (c *conn) complete(tag string) {
	c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
}
