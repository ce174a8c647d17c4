package kernel

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// SetFunc declares a set-returning function. Its results depend only on its arguments and the time zone.
type SetFunc struct {
	Name, Doc string
	// An example's result has the rows' values, separated by "; " between rows and "|" within them.
	Examples  []Example
	Overloads []SetOverload
}

// SetOverload is a set-returning function's code for one list of argument types.
type SetOverload struct {
	Args []types.Kind
	// Columns describes a row. A lone column with no name takes that of the function or its alias.
	Columns []types.Column
	// Bind returns the generator for one call site on one goroutine.
	Bind func(Call) Generator
}

// Generator gives the rows for one row of arguments at a time, so that a huge set needs no memory.
type Generator interface {
	// Start begins the set for a row of the arguments, none of which is NULL there. A NULL gives no rows.
	Start(args []*batch.Vector, row int) error
	// Next appends a value to each column, or appends nothing and reports that the set has ended or failed.
	Next(columns []*batch.Builder) (more bool, err error)
}
