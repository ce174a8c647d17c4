package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Gate shows each row according to whether a bound, which only moves forward, has passed its time.
type Gate struct {
	Input Node
	Time  Column
	Mode  GateMode
	// Bound is computed from the wall clock, as a frontier is. If it is nil, it is the frontier of Time.
	Bound *expr.Expr
	// Inclusive says that a time equal to the bound has been passed.
	Inclusive bool
	// Passed is the column that a marking gate adds.
	Passed Column
}

// GateMode says what a Gate shows. The names are stored in plans.
type GateMode string

const (
	// Release shows the rows that have been passed, and Expire those that have not.
	Release GateMode = "release"
	Expire  GateMode = "expire"
	// Flag shows every row, and whether it has been passed.
	Flag GateMode = "flag"
)

func (n *Gate) Inputs() []Node { return []Node{n.Input} }

func (n *Gate) Columns() []Column {
	if n.Mode == Flag {
		return append(slices.Clip(n.Input.Columns()), n.Passed)
	}
	return n.Input.Columns()
}

func (n *Gate) Rebuild(inputs []Node, _ rewriter) Node {
	return with(n, func(n *Gate) { n.Input = inputs[0] })
}

// ErrClock reports a use of now() that would change a view all the time, or at moments that cannot be foreseen.
var ErrClock = pgerr.Unsupported("this use of now() in a materialized view or sink").
	Detailf("A row's time can be compared with now(), which may be truncated or moved by a constant interval.").
	Hintf("Write, for example, WHERE at > now() - INTERVAL '1 hour'. To record when a row came, use proctime().")
