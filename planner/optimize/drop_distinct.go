package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
)

// dropDistinct removes a DISTINCT over columns that hold a unique key, which saves its state.
func dropDistinct(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if ok && len(a.Calls) == 0 && len(a.Keys) > 0 &&
			slices.ContainsFunc(logical.Keys(a.Input), logical.SetOf(a.Keys).HasAll) {
			return a.Input
		}
		return n
	})
}
