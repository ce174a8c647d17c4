//go:build !cgo

package parser

import (
	pgquery "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"
)

type postgresError = parser.Error

// Without a C compiler the same parser runs as WebAssembly, which takes seconds to start.
var postgresScan, postgresParse = pgquery.Scan, pgquery.Parse
