package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// followSorts gives a call such as string_agg, if it has no order of its own, that of a subquery below it.
// PostgreSQL's users rely on rows arriving in that order, and in a view they do not.
func followSorts(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok || !slices.ContainsFunc(a.Calls, followsArrival) {
			return n
		}
		input, keys := exposeOrder(a.Input, q.IDs)
		calls := slices.Clone(a.Calls)
		for i, call := range a.Calls {
			for _, key := range keys {
				if followsArrival(call) {
					calls[i].Order = append(calls[i].Order, logical.CallKey{Expr: key.Column.Ref(), Order: key.Order})
				}
			}
		}
		return &logical.Aggregate{Input: input, Keys: a.Keys, Calls: calls}
	})
}

func followsArrival(call logical.Call) bool {
	return call.Func.Gathers && !call.Distinct && len(call.Order) == 0
}

// exposeOrder returns the keys of the sort that n's rows come from, if any, and n with those among its columns.
func exposeOrder(n logical.Node, ids *logical.IDs) (logical.Node, []logical.SortKey) {
	switch n := n.(type) {
	case *logical.Sort:
		if len(n.Keys) > 0 {
			return n, n.Keys
		}
	case *logical.Project:
		input, keys := exposeOrder(n.Input, ids)
		project := &logical.Project{Input: input, Output: slices.Clone(n.Output), Exprs: slices.Clone(n.Exprs)}
		for _, key := range keys {
			if logical.IndexOf(project.Output, key.Column.ID) < 0 {
				project.Output, project.Exprs = append(project.Output, key.Column), append(project.Exprs, key.Column.Ref())
			}
		}
		return project, keys
	case *logical.Ref:
		return exposeSharedOrder(n, ids)
	case *logical.Filter, *logical.Join: // A subquery in the select list has become a join above the sort.
	default:
		return n, nil
	}
	inputs := slices.Clone(n.Inputs())
	first, keys := exposeOrder(inputs[0], ids)
	inputs[0] = first
	return n.Rebuild(inputs, func(e *expr.Expr) *expr.Expr { return e }), keys
}

func exposeSharedOrder(n *logical.Ref, ids *logical.IDs) (logical.Node, []logical.SortKey) {
	root, keys := exposeOrder(n.Definition.Root, ids)
	if keys == nil {
		return n, nil
	}
	n.Definition.SetRoot(root)
	ref := &logical.Ref{Definition: n.Definition, Sources: slices.Clone(n.Sources), Output: slices.Clone(n.Output)}
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Column = ids.New(key.Column.Name, key.Column.Type)
		ref.Sources, ref.Output = append(ref.Sources, key.Column), append(ref.Output, keys[i].Column)
	}
	return ref, keys
}
