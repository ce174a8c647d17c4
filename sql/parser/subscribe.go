package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Subscribe is SUBSCRIBE name [SINCE epoch] [WITH (options)]. If it stands in COPY or DECLARE, that is given too, with
// an empty query.
type Subscribe struct {
	Name    *pg.RangeVar
	Since   *pg.Node
	Options []Option
	Copy    *pg.CopyStmt
	Declare *pg.DeclareCursorStmt
}

func (c *cursor) atSubscribe() bool {
	return c.at("SUBSCRIBE", "COPY ( SUBSCRIBE") || c.at("DECLARE") && c.has(c.find("FOR"), "FOR SUBSCRIBE")
}

func (c *cursor) subscribe() *Subscribe {
	s := &Subscribe{}
	if c.at("DECLARE") {
		s.Declare = c.fragment("", c.find("FOR")+1, " SELECT").GetDeclareCursorStmt()
	}
	copies := c.accept("COPY (")
	c.expect("SUBSCRIBE")
	c.accept("TO")
	if c.at("(") {
		c.fail(pgerr.Unsupported("a subscription to a query").At(c.location()).
			Hintf("Create a materialized view of it, and subscribe to that."))
	}
	if s.Name = c.relation(); c.accept("SINCE") {
		s.Since = c.target("SELECT (", c.find("WITH", ")"), ")").GetVal()
	}
	if s.Options = c.withOptions(); copies {
		c.expect(")")
		s.Copy = c.fragment("COPY (SELECT) ", c.last(), "").GetCopyStmt()
	}
	return s
}

// Fetch is FETCH or MOVE [WITH (options)].
type Fetch struct {
	*pg.FetchStmt
	Options []Option
}

func (c *cursor) fetch() *Fetch {
	return &Fetch{FetchStmt: c.fragment("", c.find("WITH ("), "").GetFetchStmt(), Options: c.withOptions()}
}
