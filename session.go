package millrace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Session is what a client's connection is: it has settings, and at most one open transaction. It does one thing at a
// time, and fails a call that comes during another, except for Close.
type Session struct {
	store *Store
	// life ends when the session is to close.
	life context.Context
	end  context.CancelFunc

	busy sync.Mutex
	// inner is nil once it has.
	inner *engine.Session
}

func newSession(store *Store, inner *engine.Session) *Session {
	s := &Session{store: store, inner: inner}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

// Close cancels what the session is doing, waits for that, and rolls back any open transaction.
func (s *Session) Close() {
	s.end()
	s.busy.Lock()
	defer s.busy.Unlock()
	if s.inner != nil {
		s.inner.Close()
		s.inner = nil
		s.store.forget(s)
	}
}

// Result is what a statement returns.
type Result struct {
	Columns []Column
	Rows    [][]any
	// Tag is PostgreSQL's summary of what was done, such as "UPDATE 3".
	Tag string
}

// Run runs a statement with arguments for $1, $2 and so on, or several statements with none, and returns the result of
// the last. Unless they are inside BEGIN and COMMIT, they are one transaction, which is durable when Run returns.
func (s *Session) Run(ctx context.Context, sql string, args ...any) (Result, error) {
	var result Result
	err := s.use(ctx, func(ctx context.Context) error {
		script, err := s.inner.Parse(sql)
		if err == nil && len(script) != 1 && len(args) > 0 {
			err = pgerr.New(pgerr.SyntaxError, "arguments need exactly one statement")
		}
		for i := 0; i < len(script) && err == nil; i++ {
			if len(script) > 1 {
				s.inner.InScript()
			}
			result = Result{}
			result.Columns, result.Tag, err = s.execute(ctx, script[i], args, func(rows [][]any) error {
				result.Rows = append(result.Rows, rows...)
				return nil
			})
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return result, nil
}

// Change says that Diff copies of a row were added, or removed if it is negative. An update is one of each.
type Change struct {
	Diff int64
	Row  []any
}

// Subscribe calls receive with the changes of each commit to a table or materialized view, removals first, until the
// context ends or receive fails, and returns that error. If since is 0, the first call has the rows that exist, even if
// there are none. Otherwise the changes are those after that epoch, which the relation must retain.
func (s *Session) Subscribe(
	ctx context.Context, relation string, since uint64, receive func(epoch uint64, changes []Change) error,
) error {
	sql, err := subscribeTo(relation, since)
	if err != nil {
		return public(err)
	}
	var changes []Change
	var refusal error
	awaitsSnapshot := since == 0
	take := func(rows [][]any) error {
		for i := 0; i < len(rows) && refusal == nil; i++ {
			if epoch, diff := rows[i][0].(int64), rows[i][1].(int64); diff != 0 {
				changes = append(changes, Change{diff, rows[i][2:]})
			} else if len(changes) > 0 || awaitsSnapshot {
				refusal = receive(uint64(epoch), changes)
				changes, awaitsSnapshot = nil, false
			}
		}
		return refusal
	}
	err = s.use(ctx, func(ctx context.Context) error {
		script, err := s.inner.Parse(sql)
		if err == nil {
			_, _, err = s.execute(ctx, script[0], nil, take)
		}
		return err
	})
	return cmp.Or(refusal, err)
}

func subscribeTo(relation string, since uint64) (string, error) {
	name, err := parser.ParseRelation(relation)
	if err != nil {
		return "", err
	}
	sql := "SUBSCRIBE " + parser.SpellRelation(name)
	if since > 0 {
		sql += fmt.Sprint(" SINCE ", since)
	}
	return sql + " WITH (progress = true)", nil
}

var errBusy = pgerr.New(pgerr.ObjectInUse, "the session is busy").Hintf("Connect one for each goroutine.")

// use does some work as one message of a client's, and then commits or fails.
func (s *Session) use(outer context.Context, work func(context.Context) error) error {
	if !s.busy.TryLock() {
		if s.life.Err() != nil {
			return ErrClosed
		}
		return public(errBusy)
	}
	defer s.busy.Unlock()
	if s.life.Err() != nil {
		return ErrClosed
	}
	if err := outer.Err(); err != nil {
		return err
	}
	// The engine knows a cancellation, but not whatever cause the caller gives for one.
	ctx, cancel := context.WithCancel(s.life)
	defer cancel()
	defer context.AfterFunc(outer, cancel)()
	err := fault.Call("a statement, or the receiver of a subscription,", func() error {
		if err := work(ctx); err != nil {
			return err
		}
		return s.inner.Sync(ctx)
	})
	if err == nil {
		return nil
	}
	s.inner.Fail()
	switch {
	case !errors.Is(err, context.Canceled) && !pgerr.Is(err, pgerr.QueryCanceled):
	case outer.Err() != nil:
		return outer.Err()
	case s.life.Err() != nil:
		return ErrClosed
	}
	return public(err)
}

func (s *Session) execute(
	ctx context.Context, stmt parser.Statement, args []any, take func([][]any) error,
) (_ []Column, tag string, _ error) {
	p, err := s.inner.Prepare(stmt, nil, true)
	if err != nil {
		return nil, "", err
	}
	if len(args) != len(p.Parameters) {
		return nil, "", pgerr.New(pgerr.SyntaxError, "the statement has %d parameters, but %d arguments were given",
			len(p.Parameters), len(args))
	}
	values := make([]*batch.Vector, len(args))
	for i, kind := range p.Parameters {
		value := batch.NewBuilder(kind, 1)
		if err := appenderOf(kind.Type(), s.inner.Zone())(value, args[i]); err != nil {
			cause := pgerr.From(err)
			return nil, "", pgerr.New(cause.Code, "parameter $%d: %s", i+1, cause.Message)
		}
		values[i] = value.Finish()
	}
	tag, err = s.inner.Execute(ctx, p, values, func(b *batch.Batch) error { return take(rowsOf(b, p.Columns)) })
	return columnsOf(p.Columns), tag, err
}
