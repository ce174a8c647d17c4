package engine

import (
	"context"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine/settings"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// block is a session's open transaction. Until BEGIN makes it explicit, it ends at the next Sync.
type block struct {
	*txn.Txn
	explicit, failed, readOnly bool
	isolation                  settings.Isolation
	// scripted says that an implicit transaction has several statements, and so is a block of a kind.
	scripted bool
	// queried is set once a statement has read or written rows.
	queried bool
	began   types.Timestamptz
	// The session's settings become one of these when the transaction ends.
	ifRolledBack, ifCommitted *settings.Values
	savepoints                []savepoint
}

func (s *Session) open() *block {
	if s.block == nil {
		s.block = &block{
			Txn: s.engine.transactions.Begin(s.locks), readOnly: s.settings.ReadOnly, began: s.engine.timeOfDay(),
			ifRolledBack: s.settings, ifCommitted: s.settings,
		}
		s.block.isolate(s.settings.Isolation)
	}
	return s.block
}

func (b *block) isolate(level settings.Isolation) {
	b.isolation, b.Serializable = level, level == settings.Serializable
	b.Repeatable = b.Serializable || level == settings.RepeatableRead
}

// Status returns I outside a transaction block, T inside one, and E inside one that has failed.
func (s *Session) Status() byte {
	switch {
	case s.block == nil || !s.block.explicit:
		return 'I'
	case s.block.failed:
		return 'E'
	}
	return 'T'
}

// InScript says that the next statement is one of several in a message, which may do some of what needs a block.
func (s *Session) InScript() { s.open().scripted = true }

// IdleLimit returns how long the client may now leave the session waiting, or zero if for ever.
func (s *Session) IdleLimit() time.Duration {
	if s.Status() == 'I' {
		return s.settings.IdleSessionTimeout
	}
	return s.settings.IdleInTransactionTimeout
}

// Sync commits the implicit transaction, if one is open. That builds any new views, so it can take long.
func (s *Session) Sync(ctx context.Context) error {
	defer s.showIdle()
	if s.block == nil || s.block.explicit {
		return nil
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	return s.commit(ctx)
}

// Fail rolls back an implicit transaction. An explicit one undoes all since its last savepoint or its start, which
// frees those locks, and waits for ROLLBACK.
func (s *Session) Fail() {
	defer s.showIdle()
	if s.block == nil || !s.block.explicit {
		s.rollback()
		return
	}
	if sp := s.block.innermost(); sp != nil {
		s.restore(sp)
	} else {
		s.block.Rollback()
	}
	s.block.failed = true
}

func (s *Session) commit(ctx context.Context) error {
	err := s.checkDeferred(ctx)
	if err == nil {
		err = s.dropOnCommit()
	}
	if err != nil {
		s.rollback()
		return err
	}
	change := s.block.Change()
	writes, err := s.commitRecorded(ctx)
	if err != nil {
		s.rollback()
		return err
	}
	if !change.Empty() {
		s.engine.reviewJobs()
		s.awaitDeployments(ctx, change)
	}
	for _, w := range writes {
		s.warnRejected(w)
	}
	if change.Added != nil {
		s.warnOfInputs(change.Added)
	}
	s.endCursors(true)
	s.settings, s.block = s.block.ifCommitted, nil
	return nil
}

func (s *Session) rollback() {
	if s.block != nil {
		s.block.Rollback()
		s.endCursors(false)
		s.settings, s.block = s.block.ifRolledBack, nil
	}
}

var errFailedTransaction = pgerr.New(pgerr.InFailedTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

// leavesFailure reports whether a statement is one that a failed transaction takes.
func leavesFailure(node any) bool {
	stmt, ok := node.(*pg.TransactionStmt)
	return ok && (stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT ||
		stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK || stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO)
}

func (x *execution) transactionControl(stmt *pg.TransactionStmt) (tag string, _ error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", x.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", x.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return x.end(stmt)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return "SAVEPOINT", x.save(stmt.SavepointName)
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		return "RELEASE", x.block.release(stmt.SavepointName)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return "ROLLBACK", x.rollbackTo(stmt.SavepointName)
	}
	return "", pgerr.Unsupported("two-phase commit")
}

func (x *execution) begin(modes []*pg.Node) error {
	if x.block.explicit {
		x.warn(pgerr.New(pgerr.ActiveTransaction, "there is already a transaction in progress"))
	}
	err := eachMode(modes, x.setMode)
	x.block.explicit = x.block.explicit || err == nil
	return err
}

func (x *execution) end(stmt *pg.TransactionStmt) (tag string, err error) {
	ended := x.block
	if !ended.explicit {
		if stmt.Chain {
			return "", outsideBlock("AND CHAIN")
		}
		x.warn(pgerr.New(pgerr.NoActiveTransaction, "there is no transaction in progress"))
	}
	if stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT && !ended.failed {
		tag, err = "COMMIT", x.commit(x.ctx)
	} else {
		tag = "ROLLBACK"
		x.rollback()
	}
	if stmt.Chain && err == nil {
		next := x.open()
		next.explicit, next.readOnly = true, ended.readOnly
		next.isolate(ended.isolation)
	}
	return tag, err
}

// eachMode gives the modes of BEGIN or SET TRANSACTION as the parameters that they set.
func eachMode(modes []*pg.Node, set func(name, value string) error) error {
	for _, n := range modes {
		mode := n.GetDefElem()
		// DEFERRABLE asks for a reader that cannot fail to serialize, which none can.
		if mode.Defname != "transaction_deferrable" {
			if err := set(mode.Defname, constantText(mode.Arg.GetAConst())); err != nil {
				return err
			}
		}
	}
	return nil
}

// The parameters that belong to a transaction, not to the session.
const (
	isolationMode = "transaction_isolation"
	readOnlyMode  = "transaction_read_only"
)

func (x *execution) setMode(name, value string) error {
	b := x.block
	if name == readOnlyMode {
		readOnly, err := types.ParseBool(value)
		switch loosens := err == nil && b.readOnly && !readOnly; {
		case loosens && b.innermost() != nil:
			return pgerr.New(pgerr.ActiveTransaction, "cannot set transaction read-write mode inside a read-only transaction")
		case loosens && b.queried:
			return pgerr.New(pgerr.ActiveTransaction, "transaction read-write mode must be set before any query")
		}
		b.readOnly = readOnly
		return err
	}
	level, err := settings.ParseIsolation(value)
	switch {
	case err != nil || level == b.isolation:
		return err
	case b.queried:
		return pgerr.New(pgerr.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	case b.innermost() != nil:
		return pgerr.New(pgerr.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction")
	}
	b.isolate(level)
	return nil
}

// mayWrite refuses a command in a read-only transaction.
func (x *execution) mayWrite(command string) error {
	if x.block.readOnly {
		return pgerr.New(pgerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}
