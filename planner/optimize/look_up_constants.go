package optimize

import (
	"time"

	"github.com/millrace-db/millrace/planner/logical"
)

// lookUpConstants makes a lookup of a join with rows that never change, such as VALUES. Its other side then need not be
// kept, and keeps its watermarks.
func lookUpConstants(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		join, ok := n.(*logical.Join)
		if !ok || !q.Standing || join.Kind != logical.Inner && join.Kind != logical.Left {
			return n
		}
		lookup := &logical.TimeJoin{Join: *join}
		if join.Kind == logical.Inner && isConstant(join.Left) {
			lookup.Left, lookup.Right, lookup.LeftKeys, lookup.RightKeys = join.Right, join.Left, join.RightKeys, join.LeftKeys
		}
		if isConstant(lookup.Right) && !isConstant(lookup.Left) && logical.AppendOnly(lookup.Left) {
			return lookup
		}
		return n
	})
}

func isConstant(n logical.Node) bool {
	return !logical.Contains(n, func(n logical.Node) bool {
		switch n.(type) {
		case *logical.Scan, *logical.Gate:
			return true
		}
		return false
	})
}
