package engine

import (
	"cmp"
	"context"
	"iter"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine/scroll"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// suspendedQuery is the rows of a cursor for a query, which runs as a coroutine and only as far as it is fetched.
type suspendedQuery struct {
	rows scroll.Rows
	// frozen sees the epoch, the settings and the transaction's writes as they were at DECLARE.
	frozen *execution
	// declaredIn is the transaction itself.
	declaredIn *block
	// broken says that a FETCH has failed, so that what follows could have a gap.
	broken bool
	cancel context.CancelCauseFunc
	stop   func()
}

func (p *planning) planDeclareQuery(stmt *pg.DeclareCursorStmt) (plan, error) {
	query := stmt.Query.GetSelectStmt()
	if bind.SelectInto(query) != nil {
		return plan{}, pgerr.New(pgerr.InvalidCursorDefinition, "DECLARE CURSOR cannot specify INTO")
	}
	q, err := p.Query(query)
	if err != nil {
		return plan{}, err
	}
	origins, root := originsOf(q), p.oneShot(q)
	if len(p.locking) > 0 && stmt.Options&(heldCursor|scrollCursor) != 0 {
		return plan{}, pgerr.Unsupported("a SCROLL or WITH HOLD cursor that locks rows").
			Detailf("Scrollable and holdable cursors must be READ ONLY.")
	}
	return declaring(stmt, columnsOf(q), origins, func(x *execution) (cursorRows, error) {
		return x.suspend(root, stmt.Options&scrollCursor != 0)
	})
}

func (x *execution) suspend(root *physical.Node, scrolls bool) (cursorRows, error) {
	if err := x.readyToRead(root); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	q := &suspendedQuery{frozen: x.freeze(ctx), declaredIn: x.block, cancel: cancel}
	var failure error
	next, stop := iter.Pull(func(yield func(*batch.Batch) bool) {
		q.frozen.emit = func(b *batch.Batch) error {
			if !yield(b) {
				return context.Canceled
			}
			return nil
		}
		failure = q.frozen.read(root, q.frozen.output(new(int)))
	})
	q.stop, q.rows.Next = stop, func() (*batch.Batch, error) {
		b, _ := next()
		return b, failure
	}
	if scrolls {
		q.rows.Memory = new(q.frozen.memory.Hold())
	}
	return q, nil
}

// readyToRead takes a plan's locks and settles its epoch.
func (x *execution) readyToRead(root *physical.Node) error {
	if x.engine.options.Bounded && x.readsViews(root) {
		if err := cmp.Or(x.engine.catchUp(x.ctx), x.advance(root)); err != nil {
			return err
		}
	}
	if err := x.lockRows(root); err != nil {
		return err
	}
	x.block.queried = true
	x.block.Pin(&x.now)
	return nil
}

// freeze returns an execution that outlasts the statement. Its functions act on the session as that then is, so that a
// lock or a number that one takes belongs to the transaction that fetches.
func (x *execution) freeze(ctx context.Context) *execution {
	live, env := *x, *x.env
	live.ctx, live.env, live.memory, live.now.Snapshot = ctx, &env, x.engine.queryMemory.Open(), x.now.Retain()
	env.Session, env.Context = sessionInfo{&live}, ctx
	frozen, session := live, *x.Session
	session.block = &block{Txn: x.block.Freeze(), readOnly: true, began: x.block.began, isolation: x.block.isolation}
	frozen.Session = &session
	return &frozen
}

func (q *suspendedQuery) fetch(x *execution, stmt *parser.Fetch) (count int64, err error) {
	switch {
	case len(stmt.Options) > 0:
		return 0, pgerr.Unsupported("an option of FETCH from a query").At(stmt.Options[0].Name.Location)
	case q.broken:
		return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "portal %q cannot be run", stmt.Portalname)
	}
	x.dropSnapshot()
	defer context.AfterFunc(x.ctx, func() { q.cancel(context.Cause(x.ctx)) })()
	if x.block == q.declaredIn {
		defer x.block.AdoptReads(q.frozen.block.Txn)
	}
	var emit scroll.Emit
	if !stmt.Ismove {
		emit = x.output(new(int))
	}
	count, err = q.rows.Fetch(stmt.Direction, stmt.HowMany, emit)
	q.broken = err != nil
	return count, err
}

func (q *suspendedQuery) Close() {
	q.cancel(nil)
	q.stop()
	q.frozen.now.Release()
	// A cached FETCH may still point here, and must not keep the rows.
	memory := q.frozen.memory
	q.rows, q.frozen, q.stop = scroll.Rows{}, nil, nil
	memory.Close()
}
