package engine

import (
	"fmt"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// cursor is a query or a subscription that FETCH reads.
type cursor struct {
	cursorRows
	system.Cursor
	columns []types.Column
	origins []Origin
	// block is the transaction that declared it. Only a held cursor outlasts that, and only if it commits.
	block *block
	era   Era
}

type cursorRows interface {
	// fetch returns how many rows it has emitted or passed over.
	fetch(*execution, *parser.Fetch) (int64, error)
	Close()
}

// The bits of a cursor's options in PostgreSQL's tree.
const (
	binaryCursor   = 0x01
	scrollCursor   = 0x02
	noScrollCursor = 0x04
	heldCursor     = 0x20
)

// declaring plans a DECLARE, given how to open its rows.
func declaring(
	stmt *pg.DeclareCursorStmt, columns []types.Column, origins []Origin, open func(*execution) (cursorRows, error),
) (plan, error) {
	has := func(option int32) bool { return stmt.Options&option != 0 }
	if has(scrollCursor) && has(noScrollCursor) {
		return plan{}, pgerr.New(pgerr.InvalidCursorDefinition, "cannot specify both SCROLL and NO SCROLL")
	}
	return plan{run: func(x *execution) (_ string, err error) {
		c := &cursor{columns: columns, origins: origins, block: x.block, era: x.era, Cursor: system.Cursor{
			Name: stmt.Portalname, Text: parser.Mask(x.statement.Text), Declared: timeOf(x.env.StatementTime),
			Held: has(heldCursor), Binary: has(binaryCursor), Scrollable: has(scrollCursor),
		}}
		switch {
		case !c.Held && !x.block.explicit && !x.block.scripted:
			return "", outsideBlock("DECLARE CURSOR").Hintf("Run BEGIN first, or declare the cursor WITH HOLD.")
		case x.cursors[c.Name] != nil:
			return "", pgerr.New(pgerr.DuplicateCursor, "cursor %q already exists", c.Name)
		}
		if c.cursorRows, err = open(x); err != nil {
			return "", err
		}
		x.cursors[c.Name] = c
		return "DECLARE CURSOR", nil
	}}, nil
}

func (s *Session) cursorNamed(name string) (*cursor, error) {
	if c := s.cursors[name]; c != nil {
		return c, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, "cursor %q does not exist", name)
}

// DescribeCursor returns the result of a cursor that DECLARE has made, with nothing to run, or nil.
func (s *Session) DescribeCursor(name string) *Prepared {
	if c := s.cursors[name]; c != nil {
		return &Prepared{ReturnsRows: true, Columns: c.columns, Origins: c.origins, Binary: c.Binary}
	}
	return nil
}

// CloseCursor closes the cursor with a name, if there is one.
func (s *Session) CloseCursor(name string) {
	s.closeCursors(func(c *cursor) bool { return c.Name == name })
}

// Cursors implements system.Live.
func (s sessionInfo) Cursors() (all []system.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(s.cursors)) {
		all = append(all, s.cursors[name].Cursor)
	}
	return all
}

func (p *planning) planFetch(stmt *parser.Fetch) (plan, error) {
	c, err := p.cursorNamed(stmt.Portalname)
	if err != nil {
		return plan{}, err
	}
	p.transient, p.binary, p.origins = true, c.Binary, c.origins
	columns, tag := c.columns, "FETCH "
	if stmt.Ismove {
		columns, tag = nil, "MOVE "
	}
	return plan{columns, func(x *execution) (string, error) {
		count, err := c.fetch(x, stmt)
		return fmt.Sprint(tag, count), err
	}}, nil
}

func (x *execution) closeCursor(stmt *pg.ClosePortalStmt) (string, error) {
	if stmt.Portalname == "" {
		x.closeCursors(everyCursor)
		return "CLOSE CURSOR ALL", nil
	}
	_, err := x.cursorNamed(stmt.Portalname)
	x.CloseCursor(stmt.Portalname)
	return "CLOSE CURSOR", err
}

// endCursors closes the cursors that do not outlast the open transaction.
func (s *Session) endCursors(committed bool) {
	s.closeCursors(func(c *cursor) bool { return c.block == s.block && (!committed || !c.Held) })
}

func everyCursor(*cursor) bool { return true }

func (s *Session) closeCursors(doomed func(*cursor) bool) {
	for name, c := range s.cursors {
		if doomed(c) {
			c.Close()
			delete(s.cursors, name)
		}
	}
}
