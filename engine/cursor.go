package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/engine/subscription"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// cursor is a subscription that FETCH reads.
type cursor struct {
	*subscription.Subscription
	columns []types.Column
	// block is the transaction that declared it. Only a held cursor outlasts that, and only if it commits.
	block *block
	era   Era
	held  bool
	// broken says that a FETCH has failed after taking rows, so that what follows would have a gap.
	broken bool
}

// The bits of a cursor's options in PostgreSQL's tree.
const (
	binaryCursor = 0x01
	scrollCursor = 0x02
	heldCursor   = 0x20
)

func planDeclare(stmt *pg.DeclareCursorStmt, columns []types.Column, start subscriber) (plan, error) {
	if stmt.Options&(binaryCursor|scrollCursor) != 0 {
		return plan{}, pgerr.Unsupported("a BINARY or SCROLL cursor")
	}
	return plan{run: func(x *execution) (_ string, err error) {
		c := &cursor{columns: columns, block: x.block, era: x.era, held: stmt.Options&heldCursor != 0}
		switch {
		case !c.held && !x.block.explicit:
			return "", outsideBlock("DECLARE CURSOR").Hintf("Run BEGIN first, or declare the cursor WITH HOLD.")
		case x.cursors[stmt.Portalname] != nil:
			return "", pgerr.New(pgerr.DuplicateCursor, "cursor %q already exists", stmt.Portalname)
		}
		if c.Subscription, err = start(x); err != nil {
			return "", err
		}
		// A cached FETCH may be that of an earlier cursor with the same name.
		x.cursors[stmt.Portalname], x.cache = c, statementCache{}
		return "DECLARE CURSOR", nil
	}}, nil
}

func (s *Session) cursorNamed(name string) (*cursor, error) {
	if c := s.cursors[name]; c != nil {
		return c, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, "cursor %q does not exist", name)
}

var fetchOptions = []connectors.Option{{Name: "timeout"}}

func (p *planning) planFetch(stmt *parser.Fetch) (plan, error) {
	planned, err := p.cursorNamed(stmt.Portalname)
	if err != nil {
		return plan{}, err
	}
	if stmt.Ismove || stmt.Direction != pg.FetchDirection_FETCH_FORWARD || stmt.HowMany < 1 {
		return plan{}, pgerr.Unsupported("MOVE, or a FETCH that does not go forward,")
	}
	timeout, err := fetchTimeout(optionValues(stmt.Options))
	return plan{planned.columns, func(x *execution) (string, error) {
		c, err := x.cursorNamed(stmt.Portalname)
		if err != nil {
			return "", err
		}
		if !slices.Equal(c.columns, planned.columns) {
			return "", pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
		}
		if c.broken {
			return "", pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor %q has failed", stmt.Portalname).
				Hintf("Close it, and subscribe again.")
		}
		count, err := x.fetch(c, int(stmt.HowMany), timeout)
		return fmt.Sprint("FETCH ", count), err
	}}, atOption(err, stmt.Options)
}

// fetchTimeout returns how long FETCH waits for its first row.
func fetchTimeout(given map[string]string) (time.Duration, error) {
	options, err := connectors.Resolve(fetchOptions, given)
	value, limited := options["timeout"]
	if !limited {
		return math.MaxInt64, err
	}
	length, err := intervalOption("timeout", value)
	if !timegrid.IsModest(length) {
		return math.MaxInt64, err
	}
	return time.Duration(min(timegrid.Micros(length), math.MaxInt64/1000)) * time.Microsecond, err
}

// fetch emits the rows that are ready, up to a limit. If none is, it waits for one.
func (x *execution) fetch(c *cursor, limit int, timeout time.Duration) (count int, _ error) {
	x.dropSnapshot()
	patience, cancel := context.WithTimeout(x.ctx, timeout)
	defer cancel()
	for emit := x.output(&count); count < limit; {
		rows, err := c.Poll(limit - count)
		if rows != nil {
			err = emit(rows)
		}
		if c.broken = err != nil; c.broken || rows == nil && (count > 0 || x.engine.options.Bounded) {
			return count, err
		}
		if rows == nil && c.Wait(patience) != nil {
			return 0, context.Cause(x.ctx)
		}
	}
	return count, nil
}

func (x *execution) closeCursor(stmt *pg.ClosePortalStmt) (string, error) {
	if stmt.Portalname == "" {
		x.closeCursors(everyCursor)
		return "CLOSE CURSOR ALL", nil
	}
	named, err := x.cursorNamed(stmt.Portalname)
	x.closeCursors(func(c *cursor) bool { return c == named })
	return "CLOSE CURSOR", err
}

// endCursors closes the cursors that do not outlast the open transaction.
func (s *Session) endCursors(committed bool) {
	s.closeCursors(func(c *cursor) bool { return c.block == s.block && (!committed || !c.held) })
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
