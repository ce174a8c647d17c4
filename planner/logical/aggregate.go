package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
)

// Aggregate gives a row for each distinct value of Keys, which are columns of the input, or exactly one
// row if there are no keys.
type Aggregate struct {
	Input Node
	Keys  []Column
	Calls []Call
	// Closes holds a group back until the watermark of a key has passed it.
	Closes bool
}

// Call is an aggregate function applied to a group.
type Call struct {
	Output   Column
	Func     *functions.ResolvedAggregate
	Args     []*expr.Expr
	Distinct bool
	Filter   *expr.Expr
	Order    []CallKey
	// Elects, if not 0, is the key column that the result always equals.
	Elects int
}

// CallKey is an item of a call's ORDER BY.
type CallKey struct {
	Expr *expr.Expr
	batch.Order
}

func (n *Aggregate) Inputs() []Node { return []Node{n.Input} }

func (n *Aggregate) Columns() []Column {
	columns := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

func (n *Aggregate) Rebuild(inputs []Node, f rewriter) Node {
	return with(n, func(n *Aggregate) { n.Input, n.Calls = inputs[0], rewriteCalls(n.Calls, f) })
}

func rewriteCalls(calls []Call, f rewriter) []Call {
	rewritten := make([]Call, len(calls))
	for i, call := range calls {
		rewritten[i] = call.Rewrite(f)
	}
	return rewritten
}

// Rewrite returns the call with each expression passed through f.
func (c Call) Rewrite(f func(*expr.Expr) *expr.Expr) Call {
	c.Args, c.Filter, c.Order = MapExprs(c.Args, f), optional(c.Filter, f), slices.Clone(c.Order)
	for i, key := range c.Order {
		c.Order[i].Expr = f(key.Expr)
	}
	return c
}

// OfNothing returns the call's result for no rows, or nil if that is NULL.
func (c Call) OfNothing() *expr.Expr {
	if c.Func.Counts {
		return expr.Literal(int64(0))
	}
	return nil
}

// NeedsElection reports whether a group's rows can spell a key differently, as 2.5 and 2.500 do.
func (c Column) NeedsElection() bool { return c.Type.HasSynonyms() && !c.Exact }
