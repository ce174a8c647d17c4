package wire

import (
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// portal is a statement with its arguments. It lasts no longer than its transaction.
type portal struct {
	*statement
	args    []*batch.Vector
	formats formats
	// era says which savepoints are older than the portal.
	era     engine.Era
	started bool
	// broken says that the portal has failed, or was stopped by another statement's failure.
	broken bool
	// tag and err are the outcome, once the statement has ended.
	tag string
	err error
	// cursor is set while the rows are being fetched some at a time.
	cursor *cursor
}

// cursor holds a statement between fetches.
type cursor struct {
	next   func() (*batch.Batch, bool)
	stop   func()
	cancel context.CancelFunc
	// The rows of current from position on are still to be sent.
	current  *batch.Batch
	position int
}

// runToEnd executes a portal that nothing will suspend.
func (c *conn) runToEnd(p *portal) error {
	p.started = true
	rows := c.outputOf(p.statement, p.formats).rows
	emit := func(b *batch.Batch) error { return c.sendRows(rows, b, 0, b.Len()) }
	return c.cancellable(func(ctx context.Context) (err error) {
		if p.tag, err = c.run(ctx, p.statement, p.args, emit); err == nil {
			c.complete(p.tag)
		}
		return err
	})
}

// fetch sends a portal's next rows: at most limit, if that is positive.
func (c *conn) fetch(p *portal, limit int) error {
	if limit <= 0 {
		limit = math.MaxInt
	}
	c.session.Resume(p.prepared)
	rows := c.outputOf(p.statement, p.formats).rows
	sent, err := c.advance(p, limit, func(b *batch.Batch, start, end int) error { return c.sendRows(rows, b, start, end) })
	switch {
	case err != nil:
		return err
	case sent == limit:
		c.send(&pgproto3.PortalSuspended{})
	default:
		c.complete(recount(p.tag, sent))
	}
	return nil
}

func (c *conn) advance(p *portal, limit int, send func(b *batch.Batch, start, end int) error) (sent int, _ error) {
	if !p.started {
		p.started, p.cursor = true, c.openCursor(p)
	}
	cur := p.cursor
	if cur == nil {
		return 0, nil
	}
	c.running.Store(&cur.cancel)
	defer c.running.Store(nil)
	for sent < limit {
		if cur.current == nil || cur.position == cur.current.Len() {
			var more bool
			if cur.current, more = cur.next(); !more {
				p.stop()
				return sent, p.err
			}
			cur.position = 0
		}
		n := min(limit-sent, cur.current.Len()-cur.position)
		if err := send(cur.current, cur.position, cur.position+n); err != nil {
			return sent, err
		}
		cur.position, sent = cur.position+n, sent+n
	}
	return sent, nil
}

// openCursor readies a portal to run as a coroutine, which waits in its emit function between batches.
func (c *conn) openCursor(p *portal) *cursor {
	ctx, cancel := context.WithCancel(c.ctx)
	var batches iter.Seq[*batch.Batch] = func(yield func(*batch.Batch) bool) {
		p.tag, p.err = c.run(ctx, p.statement, p.args, func(b *batch.Batch) error {
			if !yield(b) {
				return context.Canceled
			}
			return nil
		})
	}
	if !p.prepared.Streams {
		// A write must take effect whole, however few of the rows it returns are fetched.
		batches = p.inAdvance(batches)
	}
	next, stop := iter.Pull(batches)
	return &cursor{next: next, stop: stop, cancel: cancel}
}

// inAdvance runs the statement to its end before it yields anything, and yields nothing if that failed.
func (p *portal) inAdvance(batches iter.Seq[*batch.Batch]) iter.Seq[*batch.Batch] {
	return func(yield func(*batch.Batch) bool) {
		if all := slices.Collect(batches); p.err == nil {
			slices.Values(all)(yield)
		}
	}
}

// stop abandons the rows that have not been fetched.
func (p *portal) stop() {
	if cur := p.cursor; cur != nil {
		p.cursor = nil
		cur.cancel()
		cur.stop()
	}
}

// recount makes a tag that ends in a count give the rows of the last fetch alone, as PostgreSQL's does.
func recount(tag string, rows int) string {
	if command := strings.TrimRight(tag, "0123456789"); command != tag {
		return command + strconv.Itoa(rows)
	}
	return tag
}

func (c *conn) portalNamed(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	if c.isOpen(name) {
		return nil, pgerr.Unsupported("the Execute message for a cursor that DECLARE made").Hintf("Use FETCH.")
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, "portal %q does not exist", name)
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		delete(c.portals, name)
		p.stop()
	}
}

// breakPortals stops the portals that no savepoint protects from an error. It keeps the names, so that using one
// reports the failed transaction and not a missing portal.
func (c *conn) breakPortals() {
	for _, p := range c.portals {
		if !c.session.Protects(p.era) {
			p.broken = true
			p.stop()
		}
	}
}

// closeUndonePortals closes those that were opened since the savepoint that the transaction has gone back to.
func (c *conn) closeUndonePortals() {
	for name, p := range c.portals {
		if !c.session.Protects(p.era) {
			c.closePortal(name)
		}
	}
}

func (c *conn) closePortals() {
	for _, p := range c.portals {
		p.stop()
	}
	clear(c.portals)
}
