package engine

import (
	"context"
	"math"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/engine/subscription"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/timegrid"
	"github.com/millrace-db/millrace/sql/types"
)

// subscribed is the rows of a cursor for SUBSCRIBE.
type subscribed struct {
	*subscription.Subscription
	// broken says that a FETCH has failed after taking rows, so that what follows would have a gap.
	broken bool
}

func planDeclare(stmt *pg.DeclareCursorStmt, columns []types.Column, start subscriber) (plan, error) {
	if stmt.Options&scrollCursor != 0 {
		return plan{}, pgerr.Unsupported("a SCROLL cursor for SUBSCRIBE")
	}
	return declaring(stmt, columns, nil, func(x *execution) (cursorRows, error) {
		s, err := start(x)
		return &subscribed{Subscription: s}, err
	})
}

func (c *subscribed) fetch(x *execution, stmt *parser.Fetch) (int64, error) {
	timeout, err := fetchTimeout(optionValues(stmt.Options))
	switch {
	case stmt.Ismove || stmt.Direction != pg.FetchDirection_FETCH_FORWARD || stmt.HowMany < 1:
		return 0, pgerr.Unsupported("MOVE, or a FETCH that does not go forward, in a subscription")
	case err != nil:
		return 0, atOption(err, stmt.Options)
	case c.broken:
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor %q has failed", stmt.Portalname).
			Hintf("Close it, and subscribe again.")
	}
	count, err := c.poll(x, int(stmt.HowMany), timeout)
	return int64(count), err
}

var fetchOptions = []connectors.Option{{Name: "timeout"}}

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

// poll emits the rows that are ready, up to a limit. If none is, it waits for one.
func (c *subscribed) poll(x *execution, limit int, timeout time.Duration) (count int, _ error) {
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
