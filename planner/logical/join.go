package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
)

// JoinKind says what a join gives. The names are stored in plans.
type JoinKind string

const (
	// Inner gives the pairs that match.
	Inner JoinKind = ""
	// Left and Full also give the rows of the left side, or of both, that match none, padded with NULLs.
	Left JoinKind = "left"
	Full JoinKind = "full"
	// Semi and Anti give the left rows that match some right row, or none.
	Semi JoinKind = "semi"
	Anti JoinKind = "anti"
	// Mark gives every left row, and whether it matches.
	Mark JoinKind = "mark"
)

// Pairs reports whether the result has the right side's columns.
func (k JoinKind) Pairs() bool { return k == Inner || k == Left || k == Full }

// Join matches the rows for which each left key equals its right key, and every condition holds. An inner
// join has its conditions in a Filter above. Until decorrelation, Right may read the columns of Left.
type Join struct {
	Kind                JoinKind
	Left, Right         Node
	LeftKeys, RightKeys []*expr.Expr
	// NullSafe says, for each key, whether NULL matches NULL.
	NullSafe   []bool
	Conditions []*expr.Expr
	// Matched is the column that a Mark join adds.
	Matched Column
}

// AddKey adds a pair of keys to a join that is being built.
func (n *Join) AddKey(left, right *expr.Expr, nullSafe bool) {
	n.LeftKeys, n.RightKeys = append(n.LeftKeys, left), append(n.RightKeys, right)
	n.NullSafe = append(slices.Clip(n.NullSafe), nullSafe)
}

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) Columns() []Column {
	switch {
	case n.Kind.Pairs():
		return slices.Concat(n.Left.Columns(), n.Right.Columns())
	case n.Kind == Mark:
		return append(slices.Clip(n.Left.Columns()), n.Matched)
	}
	return n.Left.Columns()
}

func (n *Join) Rebuild(inputs []Node, f rewriter) Node {
	leftKeys, rightKeys := MapExprs(n.LeftKeys, f), MapExprs(n.RightKeys, f)
	return &Join{n.Kind, inputs[0], inputs[1], leftKeys, rightKeys, n.NullSafe, MapExprs(n.Conditions, f), n.Matched}
}
