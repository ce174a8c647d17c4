package wire

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// The states of a session that differ in what it accepts. Idle includes being in an implicit transaction.
const (
	idle   = 'I'
	failed = 'E'
)

var errFailedTransaction = pgerr.New(pgerr.InFailedTransaction,
	"current transaction is aborted, commands ignored until end of transaction block")

// statement is a prepared statement. An empty query has no node.
type statement struct {
	// sql is the whole text that the statement came in.
	sql  string
	node any
	// prepared has no plan for an empty query, or for what acts on a portal, which never reach the engine.
	prepared *engine.Prepared
	// oids holds the type of each parameter as the client declared it, or else as it was inferred.
	oids []uint32
	// output is the last that was asked for.
	output *output
}

// prepare plans a statement of c.sql.
func (c *conn) prepare(parsed parser.Statement, parameters []types.Kind, acceptParameters bool) (*statement, error) {
	s := &statement{sql: c.sql, node: parsed.Node}
	err := c.admit(s)
	if err != nil {
		return nil, err
	}
	if s.node == nil || c.movedPortal(s.node) != nil {
		s.prepared = &engine.Prepared{Parameters: parameters}
	} else {
		s.prepared, err = c.session.Prepare(parsed, parameters, acceptParameters)
	}
	return s, err
}

// admit refuses a statement that a failed transaction ignores.
func (c *conn) admit(s *statement) error {
	if _, controls := s.node.(*pg.TransactionStmt); c.session.Status() == failed && !controls && s.node != nil {
		return errFailedTransaction
	}
	return nil
}

// run executes a statement, and applies what it does to the connection's own statements and portals.
func (c *conn) run(
	ctx context.Context, s *statement, args []*batch.Vector, emit func(*batch.Batch) error,
) (tag string, err error) {
	switch node := s.node.(type) {
	case *parser.Fetch:
		if p := c.movedPortal(node); p != nil {
			return c.move(p, node)
		}
		if s.prepared.IsEmpty() {
			return "", pgerr.New(pgerr.InvalidCursorName, "cursor %q does not exist", node.Portalname)
		}
	case *pg.ClosePortalStmt:
		if node.Portalname == "" {
			c.closeOtherPortals(s)
		} else if p := c.portals[node.Portalname]; p != nil && p.statement != s {
			c.closePortal(node.Portalname)
			return "CLOSE CURSOR", nil
		}
	case *pg.TransactionStmt:
		if node.Kind == pg.TransactionStmtKind_TRANS_STMT_COMMIT ||
			node.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK {
			// They go first, because a suspended query still reads from the transaction.
			c.closePortals()
		}
	}
	c.executing = ctx
	tag, err = c.session.Execute(ctx, s.prepared, args, emit)
	if err != nil {
		return "", err
	}
	switch node := s.node.(type) {
	case *pg.DiscardStmt:
		if node.Target == pg.DiscardMode_DISCARD_ALL {
			c.closePortals()
		}
	case *pg.TransactionStmt:
		if node.Kind == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO {
			c.closeUndonePortals()
		}
	}
	return tag, nil
}

// keep stores a statement. Those with names are the session's, so that SQL knows them too.
func (c *conn) keep(name string, s *statement) error {
	if name == "" {
		c.unnamed = s
		return nil
	}
	named, err := c.session.Name(name, s.prepared)
	if err == nil {
		named.Memo = s
	}
	return err
}

func (c *conn) statementNamed(name string) (*statement, error) {
	if name == "" {
		if c.unnamed == nil {
			return nil, pgerr.New(pgerr.InvalidStatementName, "unnamed prepared statement does not exist")
		}
		return c.unnamed, nil
	}
	named, err := c.session.StatementNamed(name)
	if err != nil {
		return nil, err
	}
	if named.Memo == nil {
		named.Memo = &statement{node: named.Node(), prepared: named.Prepared, oids: parameterOIDs(named.Parameters, nil)}
	}
	return named.Memo.(*statement), nil
}
