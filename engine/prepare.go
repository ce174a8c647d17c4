package engine

import (
	"errors"
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Named is a statement that PREPARE or the protocol has given a name. No rollback undoes that.
type Named struct {
	*Prepared
	// Memo is whatever the client keeps with the statement.
	Memo any

	since   types.Timestamptz
	fromSQL bool
	// earlierRuns were those of Prepared before it had this name.
	earlierRuns int64
}

// Node returns the parsed statement.
func (n *Named) Node() any { return n.statement.Node }

// Name keeps a statement until it is deallocated. For an empty query, p may have nothing but its Parameters.
func (s *Session) Name(name string, p *Prepared) (*Named, error) {
	if s.statements[name] != nil {
		return nil, pgerr.New(pgerr.DuplicatePreparedStatement, "prepared statement %q already exists", name)
	}
	s.statements[name] = &Named{Prepared: p, since: s.engine.timeOfDay(), earlierRuns: p.runs}
	return s.statements[name], nil
}

// StatementNamed returns what has been given a name.
func (s *Session) StatementNamed(name string) (*Named, error) {
	if named := s.statements[name]; named != nil {
		return named, nil
	}
	return nil, pgerr.New(pgerr.InvalidStatementName, "prepared statement %q does not exist", name)
}

// Forget drops a named statement, if there is one.
func (s *Session) Forget(name string) { delete(s.statements, name) }

func (x *execution) prepareNamed(stmt *pg.PrepareStmt) (string, error) {
	declared, err := x.planning(x.catalog, x.statement).ParameterKinds(stmt.Argtypes)
	if err != nil {
		return "", err
	}
	inner := x.statement
	switch node := stmt.Query.Node.(type) {
	case *pg.Node_SelectStmt:
		inner.Node = node.SelectStmt
	case *pg.Node_InsertStmt:
		inner.Node = node.InsertStmt
	case *pg.Node_UpdateStmt:
		inner.Node = node.UpdateStmt
	case *pg.Node_DeleteStmt:
		inner.Node = node.DeleteStmt
	default:
		return "", pgerr.Unsupported("MERGE").At(x.statement.Offset)
	}
	p, err := x.prepare(x.now, inner, declared, true)
	if err != nil {
		return "", err
	}
	named, err := x.Name(stmt.Name, p)
	if err == nil {
		named.fromSQL = true
	}
	return "PREPARE", err
}

func (x *execution) deallocate(stmt *pg.DeallocateStmt) (string, error) {
	if stmt.Name == "" {
		clear(x.statements)
		return "DEALLOCATE ALL", nil
	}
	_, err := x.StatementNamed(stmt.Name)
	x.Forget(stmt.Name)
	return "DEALLOCATE", err
}

func (p *planning) planExecute(stmt *pg.ExecuteStmt) (plan, error) {
	named, err := p.StatementNamed(stmt.Name)
	if err != nil {
		return plan{}, err
	}
	return p.planCall(stmt, named.Prepared)
}

// planExplainExecute explains the one plan that serves for all arguments.
func (p *planning) planExplainExecute(explain *parser.Explain, stmt *pg.ExecuteStmt) (plan, error) {
	named, err := p.StatementNamed(stmt.Name)
	switch {
	case err != nil:
		return plan{}, err
	case named.IsEmpty() || named.transient:
		return plan{}, pgerr.Unsupported("EXPLAIN of this statement").Hintf("It has no plan.")
	}
	inner, explained := named.statement, *explain
	inner.Node, explained.Node = &explained, named.statement.Node
	callee, err := p.prepare(checkpoint.Moment{Catalog: p.catalog}, inner, named.Parameters, true)
	if err != nil {
		return plan{}, withoutPosition(err)
	}
	return p.planCall(stmt, callee)
}

// planCall plans the running of one statement by another.
func (p *planning) planCall(stmt *pg.ExecuteStmt, callee *Prepared) (plan, error) {
	if callee.calls {
		// It could otherwise be made to call itself.
		return plan{}, pgerr.Unsupported("EXECUTE of a statement that is itself an EXECUTE").At(p.statement.Offset)
	}
	p.transient, p.calls, p.streams, p.origins = true, true, callee.Streams, callee.Origins
	arguments, err := p.ExecuteArguments(stmt, callee.Parameters)
	return plan{callee.Columns, func(x *execution) (string, error) {
		if callee.IsEmpty() {
			return "EXECUTE", nil
		}
		values := make([]*batch.Vector, len(arguments))
		for i, argument := range arguments {
			var err error
			if values[i], err = expr.Scalar(x.env, argument); err != nil {
				return "", err
			}
		}
		x.dropSnapshot()
		tag, err := x.executeOrRetry(x.ctx, callee, values, x.emit, x.env.StatementTime)
		return tag, withoutPosition(err)
	}}, err
}

// withoutPosition is for an error in a text other than the one that the client has just sent.
func withoutPosition(err error) error {
	if placed, ok := errors.AsType[*pgerr.Error](err); ok && placed.Position > 0 {
		bare := *placed
		bare.Position = 0
		return &bare
	}
	return err
}

// PreparedStatements implements system.Live.
func (s sessionInfo) PreparedStatements() (all []system.PreparedStatement) {
	for _, name := range slices.Sorted(maps.Keys(s.statements)) {
		named := s.statements[name]
		all = append(all, system.PreparedStatement{
			Name: name, Text: parser.Mask(named.statement.Text), Prepared: timeOf(named.since), Parameters: named.Parameters,
			FromSQL: named.fromSQL, Runs: named.runs - named.earlierRuns,
		})
	}
	return all
}
