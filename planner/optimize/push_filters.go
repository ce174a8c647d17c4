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
		if n.Kind != logical.Inner {
			return pushThroughOuterJoin(n, conditions)
		}
		return orderJoins(n, conditions)
	case *logical.TimeJoin:
		left := logical.SetOf(n.Left.Columns())
		below, above := split(conditions, func(c *expr.Expr) bool { return left.Covers(c) && movable(c) && !readsClock(c) })
		return logical.Where(logical.WithInputs(n, push(n.Left, below), push(n.Right, nil)), above...)
	case *logical.Project:
		return pushThroughProject(n, conditions)
	case *logical.Union:
		return pushThroughUnion(n, conditions)
	}
	passing := logical.SetOf(passingColumns(n))
	below, above := split(
		conditions,
		func(c *expr.Expr) bool { return len(passing) > 0 && passing.Covers(c) && movable(c) },
	)
	return logical.Where(
		logical.MapInputs(n, func(input logical.Node) logical.Node { return push(input, below) }),
		above...)
}

// passingColumns returns the columns on which filtering n's input does the same as filtering its output.
func passingColumns(n logical.Node) []logical.Column {
	var groups []logical.Column
	switch n := n.(type) {
	case *logical.Expand:
		return n.Input.Columns()
	case *logical.Hop:
		return n.Input.Columns()
	case *logical.Session:
		groups = n.Keys
	case *logical.CountWindow:
		groups = n.Keys
	case *logical.Sort:
		if groups = n.Partition; !n.Cuts() {
			return n.Columns()
		}
	case *logical.Aggregate:
		groups = n.Keys
	case *logical.Window:
		groups = n.Partition
	}
	// Equal keys that print differently could be told apart below the grouping.
	return slices.DeleteFunc(slices.Clone(groups), logical.Column.NeedsElection)
}

func pushThroughProject(n *logical.Project, conditions []*expr.Expr) logical.Node {
	var below, above []*expr.Expr
	for _, c := range conditions {
		inlined := logical.Substitute(c, n.Output, n.Exprs)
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
			return logical.Substitute(c, n.Output, logical.Refs(n.Sources[i]))
		}))
	}
	return &logical.Union{Branches: branches, Output: n.Output, Sources: n.Sources}
}

// movable reports whether a condition may be tried on more rows, or fewer times, than as written.
func movable(c *expr.Expr) bool { return !c.CanFail() && c.Volatility() != kernel.Volatile }

func conjuncts(conditions []*expr.Expr) []*expr.Expr {
	var all []*expr.Expr
	for _, c := range conditions {
		for _, conjunct := range c.Conjuncts() {
			for _, factor := range commonFactors(conjunct) {
				if !slices.ContainsFunc(all, factor.Equal) {
					all = append(all, factor)
				}
			}
			all = append(all, conjunct)
		}
	}
	return slices.DeleteFunc(all, func(c *expr.Expr) bool { return c.IsConstant(true) })
}

// commonFactors returns the equalities that every arm of an OR requires, which a join can then use as keys.
func commonFactors(c *expr.Expr) []*expr.Expr {
	if c.Op != expr.Or {
		return nil
	}
	return slices.DeleteFunc(c.Args[0].Conjuncts(), func(factor *expr.Expr) bool {
		lacks := func(arm *expr.Expr) bool { return !slices.ContainsFunc(arm.Conjuncts(), factor.Equal) }
		return !factor.Calls("=") || !movable(factor) || slices.ContainsFunc(c.Args[1:], lacks)
	})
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
