package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var errNoSequences = pgerr.Unsupported("a sequence")

func (x *execution) createSequence(*pg.CreateSeqStmt) (string, error) { return "", errNoSequences }

func (x *execution) alterSequence(*pg.AlterSeqStmt) (string, error) { return "", errNoSequences }

func (x *execution) dropSequences(*pg.DropStmt) (string, error) { return "", errNoSequences }
