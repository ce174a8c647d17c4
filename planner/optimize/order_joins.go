package optimize

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// orderJoins rebuilds a tree of inner joins under the conditions. It keeps the order of FROM, except
// that it takes next an input that some condition connects, so a cross product is the last resort.
//
// A condition that can fail stays above all the joins. A lenient copy of it goes below them, which
// drops the same rows early but lets through those on which it fails.
func orderJoins(root *logical.Join, conditions []*expr.Expr) logical.Node {
	var g joinGraph
	g.collect(root)
	for _, c := range slices.Concat(g.written, conditions) {
		switch {
		case c.Volatility() == kernel.Volatile:
			g.last = append(g.last, c)
		case c.CanFail():
			g.last, g.pending = append(g.last, c), append(g.pending, expr.Test(expr.Lenient, c))
		default:
			g.pending = append(g.pending, c)
		}
	}
	for i, input := range g.inputs {
		g.inputs[i] = push(input, g.takeCovered(input))
	}
	tree, rest := g.inputs[0], g.inputs[1:]
	for len(rest) > 0 {
		next := g.choose(tree, rest)
		tree = g.join(tree, rest[next])
		if rest = slices.Delete(rest, next, next+1); len(rest) > 0 {
			tree = logical.Where(tree, g.takeCovered(tree)...)
		}
	}
	// Directly below the real conditions, their lenient copies would only repeat them.
	strict := slices.DeleteFunc(g.pending, func(c *expr.Expr) bool {
		return c.Op == expr.Lenient && slices.Contains(g.last, c.Args[0])
	})
	return logical.Where(tree, slices.Concat(strict, g.last)...)
}

type joinGraph struct {
	inputs []logical.Node
	// written holds the conditions found between the joins, innermost first.
	written []*expr.Expr
	// pending conditions are applied as soon as their columns meet, and last ones at the end.
	pending, last []*expr.Expr
}

func (g *joinGraph) collect(n logical.Node) {
	if !isInnerJoin(n) {
		g.inputs = append(g.inputs, n)
		return
	}
	for _, input := range n.Inputs() {
		g.collect(input)
	}
	switch n := n.(type) {
	case *logical.Filter:
		g.written = append(g.written, conjuncts(n.Conditions)...)
	case *logical.Join:
		for i, left := range n.LeftKeys {
			// Only decorrelation gives a join keys before this rule, and in those NULL matches NULL.
			g.written = append(g.written, expr.Test(expr.Not, expr.Test(expr.IsDistinct, left, n.RightKeys[i])))
		}
	}
}

// isInnerJoin reports whether n is one, under any filters.
func isInnerJoin(n logical.Node) bool {
	if filter, ok := n.(*logical.Filter); ok {
		return isInnerJoin(filter.Input)
	}
	join, ok := n.(*logical.Join)
	return ok && join.Kind == logical.Inner
}

func (g *joinGraph) takeCovered(n logical.Node) (covered []*expr.Expr) {
	covered, g.pending = split(g.pending, logical.SetOf(n.Columns()).Covers)
	return covered
}

// choose prefers an input that an equality connects to the tree, then one that anything does.
func (g *joinGraph) choose(tree logical.Node, candidates []logical.Node) int {
	left, connected := logical.SetOf(tree.Columns()), -1
	for i, candidate := range candidates {
		right := logical.SetOf(candidate.Columns())
		for _, c := range g.pending {
			if l, _ := logical.Equated(c, left, right); l != nil {
				return i
			}
			if connected < 0 && coveredBy(c, left, right) {
				connected = i
			}
		}
	}
	return max(connected, 0)
}

func coveredBy(c *expr.Expr, left, right logical.ColumnSet) bool {
	return !c.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column && !left.Covers(e) && !right.Covers(e) })
}

func (g *joinGraph) join(left, right logical.Node) logical.Node {
	join := &logical.Join{Left: left, Right: right}
	rest := takeKeys(join, g.pending)
	g.last = slices.DeleteFunc(g.last, func(strict *expr.Expr) bool {
		isCopy := func(c *expr.Expr) bool { return c.Op == expr.Lenient && c.Args[0] == strict }
		return slices.ContainsFunc(g.pending, isCopy) && !slices.ContainsFunc(rest, isCopy)
	})
	g.pending = rest
	return join
}
