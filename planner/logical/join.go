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
	// Limits are what the conditions, here or above, say of how far apart the times of a pair are.
	Limits []Limit
	// Banded says that the first key is not the query's, but a stretch of time in which Limits make a pair meet.
	Banded bool
}

// AddKey adds a pair of keys to a join that is being built.
func (n *Join) AddKey(left, right *expr.Expr, nullSafe bool) {
	n.LeftKeys, n.RightKeys = append(n.LeftKeys, left), append(n.RightKeys, right)
	n.NullSafe = append(slices.Clip(n.NullSafe), nullSafe)
}

func (n *Join) Inputs() []Node { return []Node{n.Left, n.Right} }

func (n *Join) Columns() []Column { return slices.Clip(appendColumns(nil, n)) }

// appendColumns goes through a tree of joins in one pass, where to ask each join would copy its columns at every level.
func appendColumns(columns []Column, n Node) []Column {
	switch n := n.(type) {
	case *Filter:
		return appendColumns(columns, n.Input)
	case *Join:
		switch columns = appendColumns(columns, n.Left); {
		case n.Kind.Pairs():
			return appendColumns(columns, n.Right)
		case n.Kind == Mark:
			return append(columns, n.Matched)
		}
		return columns
	}
	return append(columns, n.Columns()...)
}

func (n *Join) Rebuild(inputs []Node, f rewriter) Node {
	return with(n, func(n *Join) {
		n.Left, n.Right, n.Conditions = inputs[0], inputs[1], MapExprs(n.Conditions, f)
		n.LeftKeys, n.RightKeys = MapExprs(n.LeftKeys, f), MapExprs(n.RightKeys, f)
	})
}

// Keys returns the keys of the left or right side.
func (n *Join) Keys(side int) []*expr.Expr { return [...][]*expr.Expr{n.LeftKeys, n.RightKeys}[side] }
