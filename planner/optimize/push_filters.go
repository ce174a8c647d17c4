package optimize

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// pushFilters moves each condition as near to its relation as it may go, and turns those that span a
// join into its keys.
func pushFilters(q logical.Query, _ *time.Location) logical.Node { return push(q.Root, nil) }

// push returns n filtered by the conditions.
func push(n logical.Node, conditions []*expr.Expr) logical.Node {
	switch n := n.(type) {
	case *logical.Filter:
		return push(n.Input, slices.Concat(conjuncts(n.Conditions), conditions))
	case *logical.Join:
		return orderJoins(n, conditions)
	case *logical.Project:
		return pushThroughProject(n, conditions)
	case *logical.Union:
		return pushThroughUnion(n, conditions)
	case *logical.Aggregate:
		// Equal keys that print differently would be told apart below the grouping but not above it.
		keys := logical.SetOf(
			slices.DeleteFunc(slices.Clone(n.Keys), func(c logical.Column) bool { return c.Type.HasSynonyms() }),
		)
		below, above := split(conditions, func(c *expr.Expr) bool { return len(keys) > 0 && keys.Covers(c) && movable(c) })
		return logical.Where(&logical.Aggregate{Input: push(n.Input, below), Keys: n.Keys, Calls: n.Calls}, above...)
	}
	return logical.Where(
		logical.MapInputs(n, func(input logical.Node) logical.Node { return push(input, nil) }),
		conditions...)
}

func pushThroughProject(n *logical.Project, conditions []*expr.Expr) logical.Node {
	var below, above []*expr.Expr
	for _, c := range conditions {
		inlined := c.ReplaceColumns(func(id int) *expr.Expr { return n.Exprs[logical.IndexOf(n.Output, id)] })
		// A condition that can fail must not overtake one that stays, which may be its guard.
		if isSmall(inlined) && inlined.Volatility() != kernel.Volatile && (len(above) == 0 || !inlined.CanFail()) {
			below = append(below, inlined)
		} else {
			above = append(above, c)
		}
	}
	return logical.Where(
		&logical.Project{Input: push(n.Input, conjuncts(below)), Output: n.Output, Exprs: n.Exprs},
		above...)
}

// maxInlinedCalls stops nested subqueries, each using a column twice, from doubling a condition's size.
const maxInlinedCalls = 200

func isSmall(e *expr.Expr) bool {
	calls := 0
	return !e.Contains(func(node *expr.Expr) bool {
		if !node.IsLeaf() {
			calls++
		}
		return calls > maxInlinedCalls
	})
}

func pushThroughUnion(n *logical.Union, conditions []*expr.Expr) logical.Node {
	branches := make([]logical.Node, len(n.Branches))
	for i, branch := range n.Branches {
		branches[i] = push(branch, logical.MapExprs(conditions, func(c *expr.Expr) *expr.Expr {
			return c.ReplaceColumns(func(id int) *expr.Expr { return n.Sources[i][logical.IndexOf(n.Output, id)].Ref() })
		}))
	}
	return &logical.Union{Branches: branches, Output: n.Output, Sources: n.Sources}
}

// movable reports whether a condition may be tried on more rows, or fewer times, than as written.
func movable(c *expr.Expr) bool { return !c.CanFail() && c.Volatility() != kernel.Volatile }

func conjuncts(conditions []*expr.Expr) []*expr.Expr {
	var all []*expr.Expr
	for _, c := range conditions {
		all = append(all, c.Conjuncts()...)
	}
	return slices.DeleteFunc(all, func(c *expr.Expr) bool { return c.IsConstant(true) })
}

func split(conditions []*expr.Expr, match func(*expr.Expr) bool) (matched, others []*expr.Expr) {
	for _, c := range conditions {
		if match(c) {
			matched = append(matched, c)
		} else {
			others = append(others, c)
		}
	}
	return matched, others
}
