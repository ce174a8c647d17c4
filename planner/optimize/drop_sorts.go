package optimize

import (
	"time"

	"github.com/millrace-db/millrace/planner/logical"
)

// dropSorts removes each ORDER BY without LIMIT or OFFSET whose order cannot reach the result.
func dropSorts(q logical.Query, _ *time.Location) logical.Node { return withoutIdleSorts(q.Root, true) }

func withoutIdleSorts(n logical.Node, orderShows bool) logical.Node {
	switch n := n.(type) {
	case *logical.Sort:
		if !n.Cuts() && !orderShows {
			return withoutIdleSorts(n.Input, false)
		}
		orderShows = len(n.Keys) == 0
	case *logical.Join, *logical.TimeJoin, *logical.Aggregate, *logical.Recursive, *logical.Session, *logical.CountWindow:
		orderShows = false
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return withoutIdleSorts(input, orderShows) })
}
