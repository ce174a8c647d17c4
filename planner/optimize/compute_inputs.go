package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// computeInputs moves the expressions of join keys and of calls into projections below them, so that
// those operators, and the exchanges before them, deal only in columns.
func computeInputs(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Join:
			return withKeyColumns(*n, q.IDs)
		case *logical.TimeJoin:
			return &logical.TimeJoin{Join: *withKeyColumns(n.Join, q.IDs), Nearest: n.Nearest}
		case *logical.Aggregate:
			input, calls := logical.Extend(n.Input, q.IDs), slices.Clone(n.Calls)
			for i, call := range calls {
				calls[i] = call.Rewrite(func(e *expr.Expr) *expr.Expr {
					if e == call.Filter {
						return input.Column("filter", e).Ref()
					}
					return input.Column("argument", guarded(e, call.Filter)).Ref()
				})
			}
			return &logical.Aggregate{Input: input.Node(), Keys: n.Keys, Calls: calls}
		case *logical.Expand, *logical.Window:
			input := logical.Extend(n.Inputs()[0], q.IDs)
			computed := n.Rebuild(n.Inputs(), func(e *expr.Expr) *expr.Expr { return input.Column("argument", e).Ref() })
			return logical.MapInputs(computed, func(logical.Node) logical.Node { return input.Node() })
		}
		return n
	})
}

func withKeyColumns(join logical.Join, ids *logical.IDs) *logical.Join {
	left, right := logical.Extend(join.Left, ids), logical.Extend(join.Right, ids)
	join.LeftKeys, join.RightKeys = asColumns(left, "key", join.LeftKeys), asColumns(right, "key", join.RightKeys)
	join.Left, join.Right = left.Node(), right.Node()
	return &join
}

func asColumns(input *logical.Extension, name string, exprs []*expr.Expr) []*expr.Expr {
	return logical.MapExprs(exprs, func(e *expr.Expr) *expr.Expr { return input.Column(name, e).Ref() })
}

// guarded keeps a value that can fail away from the rows that a condition, unless it is nil, excludes.
func guarded(value, condition *expr.Expr) *expr.Expr {
	if condition == nil || !value.CanFail() {
		return value
	}
	return expr.Choose(value.Type, condition, value, expr.Null(value.Type))
}
