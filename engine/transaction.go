package engine

import (
	"context"
	"strings"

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
	// queried is set once a statement has read or written rows.
	queried bool
	began   types.Timestamptz
	// The session's settings become one of these when the transaction ends.
	ifRolledBack, ifCommitted *settings.Values
}

func (s *Session) open() *block {
	if s.block == nil {
		s.block = &block{
			Txn: s.engine.transactions.Begin(s.locks), readOnly: s.settings.ReadOnly, began: s.engine.timeOfDay(),
			ifRolledBack: s.settings, ifCommitted: s.settings,
		}
		s.block.Repeatable = s.settings.Repeatable
	}
	return s.block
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

// Sync commits the implicit transaction, if one is open. That builds any new views, so it can take long.
func (s *Session) Sync(ctx context.Context) error {
	if s.block == nil || s.block.explicit {
		return nil
	}
	ctx, cancel := s.withTimeout(ctx)
	defer cancel()
	return s.commit(ctx)
}

// Fail rolls back an implicit transaction. An explicit one lets go of its locks and waits for ROLLBACK.
func (s *Session) Fail() {
	if s.block == nil || !s.block.explicit {
		s.rollback()
		return
	}
	s.block.Rollback()
	s.block.failed = true
}

func (s *Session) commit(ctx context.Context) error {
	created := s.block.Created()
	writes, err := s.block.Commit(ctx)
	if err != nil {
		s.rollback()
		return err
	}
	for _, w := range writes {
		s.warnRejected(w)
	}
	if created != nil {
		s.warnOfInputs(created)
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

func endsTransaction(node any) bool {
	stmt, ok := node.(*pg.TransactionStmt)
	return ok &&
		(stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT || stmt.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK)
}

func (x *execution) transactionControl(stmt *pg.TransactionStmt) (tag string, _ error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", x.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", x.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return x.end(stmt)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT,
		pg.TransactionStmtKind_TRANS_STMT_RELEASE,
		pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return "", pgerr.Unsupported("a savepoint")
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
	ended, repeatable := x.block, x.block.Repeatable
	if !ended.explicit {
		if stmt.Chain {
			return "", pgerr.New(pgerr.NoActiveTransaction, "AND CHAIN can only be used in transaction blocks")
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
		next.explicit, next.readOnly, next.Repeatable = true, ended.readOnly, repeatable
	}
	return tag, err
}

// eachMode gives the modes of BEGIN or SET TRANSACTION as the parameters that they set.
func eachMode(modes []*pg.Node, set func(name, value string) error) error {
	for _, n := range modes {
		mode := n.GetDefElem()
		// DEFERRABLE matters only under SERIALIZABLE.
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
		if err == nil && b.readOnly && !readOnly && b.queried {
			return pgerr.New(pgerr.ActiveTransaction, "transaction read-write mode must be set before any query")
		}
		b.readOnly = readOnly
		return err
	}
	repeatable, err := settings.Isolation(strings.ToLower(value))
	if err == nil && repeatable != b.Repeatable && b.queried {
		return pgerr.New(pgerr.ActiveTransaction, "SET TRANSACTION ISOLATION LEVEL must be called before any query")
	}
	b.Repeatable = repeatable
	return err
}

// mayWrite refuses a command in a read-only transaction.
func (x *execution) mayWrite(command string) error {
	if x.block.readOnly {
		return pgerr.New(pgerr.ReadOnlyTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}
