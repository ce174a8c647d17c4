package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// computeInputs moves the expressions of joins and aggregates into projections below them, so that
// those operators, and the exchanges before them, deal only in columns.
func computeInputs(q logical.Query, _ *time.Location) logical.Node {
	return logical.Transform(q.Root, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Join:
			left, right := logical.Extend(n.Left, q.IDs), logical.Extend(n.Right, q.IDs)
			leftKeys, rightKeys := asColumns(left, "key", n.LeftKeys), asColumns(right, "key", n.RightKeys)
			return &logical.Join{Left: left.Node(), Right: right.Node(), LeftKeys: leftKeys, RightKeys: rightKeys}
		case *logical.Aggregate:
			input, calls := logical.Extend(n.Input, q.IDs), slices.Clone(n.Calls)
			for i, call := range calls {
				if call.Filter != nil {
					calls[i].Filter = input.Column("filter", call.Filter).Ref()
					call.Args = logical.MapExprs(call.Args, func(arg *expr.Expr) *expr.Expr { return guarded(arg, call.Filter) })
				}
				calls[i].Args = asColumns(input, "argument", call.Args)
			}
			return &logical.Aggregate{Input: input.Node(), Keys: n.Keys, Calls: calls}
		}
		return n
	})
}

func asColumns(input *logical.Extension, name string, exprs []*expr.Expr) []*expr.Expr {
	return logical.MapExprs(exprs, func(e *expr.Expr) *expr.Expr { return input.Column(name, e).Ref() })
}

// guarded keeps an argument that can fail away from the rows that its FILTER excludes.
func guarded(arg, filter *expr.Expr) *expr.Expr {
	if !arg.CanFail() {
		return arg
	}
	return &expr.Expr{Op: expr.Case, Type: arg.Type, Args: []*expr.Expr{filter, arg, expr.Null(arg.Type)}}
}
