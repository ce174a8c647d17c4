package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// dedupeMatches reduces the right side of a join that asks only whether a key is there to its distinct keys.
// A change to that side then visits the left rows only when the answer changes.
func dedupeMatches(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		join, ok := n.(*logical.Join)
		if !ok || join.Kind.Pairs() || len(join.Conditions) > 0 {
			return n
		}
		right, keys := logical.Extend(join.Right, q.IDs), []logical.Column{}
		for _, key := range join.RightKeys {
			if column := right.Column("key", key); !slices.Contains(keys, column) {
				keys = append(keys, column)
			}
		}
		if slices.ContainsFunc(logical.Keys(join.Right), logical.SetOf(keys).HasAll) {
			return n
		}
		if len(keys) == 0 {
			// With no key at all, an aggregate would give a row even for none.
			keys = append(keys, right.Add("any", expr.Literal(true)))
		}
		deduped := *join
		deduped.Right = &logical.Aggregate{Input: right.Node(), Keys: keys}
		return &deduped
	})
}
