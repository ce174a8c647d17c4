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
	if filter, ok := n.(*logical.Filter); ok && isJoin(filter.Input) {
		g.collect(filter.Input)
		g.written = append(g.written, conjuncts(filter.Conditions)...)
	} else if isJoin(n) {
		g.collect(n.Inputs()[0])
		g.collect(n.Inputs()[1])
	} else {
		g.inputs = append(g.inputs, n)
	}
}

// isJoin reports whether n is a join as the binder leaves it, with all its conditions in filters above.
func isJoin(n logical.Node) bool {
	if filter, ok := n.(*logical.Filter); ok {
		return isJoin(filter.Input)
	}
	join, ok := n.(*logical.Join)
	return ok && len(join.LeftKeys) == 0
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
		both := logical.SetOf(slices.Concat(tree.Columns(), candidate.Columns()))
		for _, c := range g.pending {
			if l, _ := equatedSides(c, left, right); l != nil {
				return i
			}
			if connected < 0 && both.Covers(c) {
				connected = i
			}
		}
	}
	return max(connected, 0)
}

func (g *joinGraph) join(left, right logical.Node) logical.Node {
	join := &logical.Join{Left: left, Right: right}
	leftColumns, rightColumns := logical.SetOf(left.Columns()), logical.SetOf(right.Columns())
	// Rather than pair all rows, a key that can fail is computed for every row, as in PostgreSQL's hash join.
	hasSafeKey := slices.ContainsFunc(g.pending, func(c *expr.Expr) bool {
		l, _ := equatedSides(c, leftColumns, rightColumns)
		return l != nil && c.Op != expr.Lenient
	})
	g.pending = slices.DeleteFunc(g.pending, func(c *expr.Expr) bool {
		l, r := equatedSides(c, leftColumns, rightColumns)
		if l == nil || hasSafeKey && c.Op == expr.Lenient {
			return false
		}
		join.LeftKeys, join.RightKeys = append(join.LeftKeys, l), append(join.RightKeys, r)
		g.last = slices.DeleteFunc(g.last, func(strict *expr.Expr) bool { return strict == c.Args[0] })
		return true
	})
	return join
}

// equatedSides returns the operands of an equality between the left and right columns, or nils.
func equatedSides(c *expr.Expr, left, right logical.ColumnSet) (l, r *expr.Expr) {
	if c.Op == expr.Lenient {
		c = c.Args[0]
	}
	if !c.Calls("=") || c.Function().Args[0] != c.Function().Args[1] {
		return nil, nil
	}
	l, r = c.Args[0], c.Args[1]
	if !left.Covers(l) {
		l, r = r, l
	}
	if left.Covers(l) && right.Covers(r) && l.ReadsRow() && r.ReadsRow() {
		return l, r
	}
	return nil, nil
}
