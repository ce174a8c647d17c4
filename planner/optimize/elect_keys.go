package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/types"
)

// electKeys decides how a group's key prints when its rows spell it differently, as 2.5 and 2.500 do.
// Showing the first spelling seen would depend on timing and outlive the row that had it, so the key
// becomes an aggregate that picks by bytes.
func electKeys(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok {
			return n
		}
		input := logical.Extend(a.Input, q.IDs)
		keys, calls := slices.Clone(a.Keys), slices.Clone(a.Calls)
		for i, key := range a.Keys {
			if !key.NeedsElection() {
				continue
			}
			if least, err := functions.ResolveAggregate("any_value", []types.Kind{key.Type.Kind}); err == nil {
				keys[i] = input.Add(key.Name, key.Ref())
				calls = append(calls, logical.Call{Output: key, Func: least, Args: []*expr.Expr{keys[i].Ref()}, Elects: keys[i].ID})
			}
		}
		return &logical.Aggregate{Input: input.Node(), Keys: keys, Calls: calls}
	})
}
