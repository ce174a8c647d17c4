//go:build cgo

package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

type postgresError = parser.Error

var postgresScan, postgresParse = pg.Scan, pg.Parse
