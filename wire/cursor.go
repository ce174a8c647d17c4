package wire

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// In PostgreSQL a portal and a cursor are one thing. Here a portal is the connection's and a cursor the session's, and
// these are the ways in which drivers take one for the other.

// isOpen reports whether a portal or a cursor has a name.
func (c *conn) isOpen(name string) bool {
	return c.portals[name] != nil || c.session.DescribeCursor(name) != nil
}

func (c *conn) describeCursor(name string) (found bool) {
	result := c.session.DescribeCursor(name)
	if result != nil {
		c.send(rowDescription(result, formatOfAll(result.Binary)))
	}
	return result != nil
}

// movedPortal returns the portal that a statement would FETCH from or MOVE in, or nil.
func (c *conn) movedPortal(node any) *portal {
	if fetch, ok := node.(*parser.Fetch); ok {
		return c.portals[fetch.Portalname]
	}
	return nil
}

func (c *conn) move(p *portal, stmt *parser.Fetch) (tag string, _ error) {
	switch {
	case !stmt.Ismove || stmt.Direction != pg.FetchDirection_FETCH_FORWARD || stmt.HowMany < 1:
		return "", pgerr.Unsupported("FETCH, or a MOVE that does not go forward, in a portal that Bind made").
			Hintf("Use the Execute message, or DECLARE a cursor.")
	case p.broken || !p.prepared.ReturnsRows:
		return "", pgerr.New(pgerr.ObjectNotInPrerequisiteState, "portal %q cannot be run", stmt.Portalname)
	}
	defer c.running.Store(c.running.Load())
	moved, err := c.advance(p, int(stmt.HowMany), func(*batch.Batch, int, int) error { return nil })
	p.broken = err != nil
	return fmt.Sprint("MOVE ", moved), err
}

// closeOtherPortals spares that of the running statement.
func (c *conn) closeOtherPortals(running *statement) {
	for name, p := range c.portals {
		if p.statement != running {
			c.closePortal(name)
		}
	}
}
