package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) lockTables(*pg.LockStmt) (string, error) { return "", pgerr.Unsupported("LOCK") }
