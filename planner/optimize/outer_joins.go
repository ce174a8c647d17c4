package optimize

import (
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// pushThroughOuterJoin pushes what it may of the conditions above a join, and of its own, to its sides.
func pushThroughOuterJoin(n *logical.Join, conditions []*expr.Expr) logical.Node {
	left, right := logical.SetOf(n.Left.Columns()), logical.SetOf(n.Right.Columns())
	join := logical.MapInputs(n, func(input logical.Node) logical.Node { return input }).(*logical.Join)
	if n.Kind == logical.Left &&
		slices.ContainsFunc(conditions, func(c *expr.Expr) bool { return rejectsNulls(c, right) }) {
		// No padded row would get through.
		join.Kind, join.Conditions = logical.Inner, nil
		return orderJoins(join, slices.Concat(conjuncts(n.Conditions), conditions))
	}
	within := func(side logical.ColumnSet) func(*expr.Expr) bool {
		return func(c *expr.Expr) bool { return n.Kind != logical.Full && side.Covers(c) && movable(c) }
	}
	toLeft, above := split(conditions, within(left))
	toRight, own := split(conjuncts(n.Conditions), within(right))
	join.Left, join.Right = push(n.Left, toLeft), push(n.Right, toRight)
	join.Conditions = takeKeys(join, own)
	return logical.Where(join, above...)
}

// rejectsNulls reports whether a condition is plainly not true when all the columns are NULL.
func rejectsNulls(c *expr.Expr, columns logical.ColumnSet) bool {
	if c.Op == expr.Not && c.Args[0].Op == expr.IsNull {
		c = c.Args[0]
	} else if !slices.ContainsFunc([]string{"=", "<>", "<", "<=", ">", ">="}, c.Calls) {
		return false
	}
	return slices.ContainsFunc(c.Args, func(operand *expr.Expr) bool {
		for operand.Op == expr.Relabel || operand.Calls("cast") {
			operand = operand.Args[0]
		}
		return operand.Op == expr.Column && columns[operand.Index]
	})
}

// splitFullJoin returns the left join, and the right rows that match none.
func splitFullJoin(n *logical.Join, ids *logical.IDs) logical.Node {
	left, right := logical.Share(n.Left), logical.Share(n.Right)
	join, mirror := *n, *n
	join.Kind, join.Left, join.Right = logical.Left, left, right
	mirror.Kind, mirror.Left, mirror.Right = logical.Anti, right, left
	mirror.LeftKeys, mirror.RightKeys = n.RightKeys, n.LeftKeys
	unmatched := &logical.Project{Input: &mirror, Output: ids.Copy(n.Columns())}
	for _, c := range left.Output {
		unmatched.Exprs = append(unmatched.Exprs, expr.Null(c.Type))
	}
	unmatched.Exprs = append(unmatched.Exprs, logical.Refs(right.Output)...)
	matched := logical.Rename(&join, n.Columns(), ids.Copy(n.Columns()))
	return &logical.Union{
		Branches: []logical.Node{matched, unmatched},
		Sources:  [][]logical.Column{matched.Output, unmatched.Output},
		Output:   n.Columns(),
	}
}
