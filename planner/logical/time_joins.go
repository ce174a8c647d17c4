package logical

import (
	"strings"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// TimeJoin is an inner or left join whose matches depend on time, so that no rule may reorder it or take it for a
// plain one. Its keys are settled when it is bound.
type TimeJoin struct {
	Join
	// Nearest, for an ASOF join, is the operator that compares the last pair of keys. Of the right rows that meet it,
	// a left row matches the nearest. If it is empty this is a lookup: a left row matches what is there when it comes.
	Nearest string
}

func (n *TimeJoin) Rebuild(inputs []Node, f rewriter) Node {
	return &TimeJoin{*n.Join.Rebuild(inputs, f).(*Join), n.Nearest}
}

// LooksBack reports whether an ASOF join's right row comes at or before its left one.
func (n *TimeJoin) LooksBack() bool { return strings.HasPrefix(n.Nearest, ">") }

// Limit says that in each pair that a join matches, the time of one side is at least that of the other plus Shift.
type Limit struct {
	// Side is 0 if Later is on the left, and 1 if it is on the right.
	Side           int
	Later, Earlier Column
	Shift          types.Interval
}

// Equated returns the operands of = or IS NOT DISTINCT FROM between the left and right columns, or nils.
func Equated(c *expr.Expr, left, right ColumnSet) (l, r *expr.Expr) {
	if c.Op == expr.Lenient {
		c = c.Args[0]
	}
	if c.Op == expr.Not && c.Args[0].Op == expr.IsDistinct {
		if l, r = c.Args[0].Args[0], c.Args[0].Args[1]; !left.Covers(l) {
			l, r = r, l
		}
		if spans(l, r, left, right) {
			return l, r
		}
	} else if l, operator, r := Across(c, left, right); operator == "=" {
		return l, r
	}
	return nil, nil
}

// mirrored gives the comparison that says the same with its operands swapped.
var mirrored = map[string]string{"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// IsComparison reports whether an operator is one that Compared knows.
func IsComparison(symbol string) bool { return mirrored[symbol] != "" }

// Compared returns c as a comparison that has what matches first on its left, or an empty operator.
func Compared(c *expr.Expr, first func(*expr.Expr) bool) (l *expr.Expr, operator string, r *expr.Expr) {
	f := c.Function()
	switch {
	case f == nil || !IsComparison(f.Name) || f.Args[0] != f.Args[1]:
		return nil, "", nil
	case first(c.Args[0]):
		return c.Args[0], f.Name, c.Args[1]
	}
	return c.Args[1], mirrored[f.Name], c.Args[0]
}

// Across is Compared for a comparison of the left columns with the right ones.
func Across(c *expr.Expr, left, right ColumnSet) (l *expr.Expr, operator string, r *expr.Expr) {
	if l, operator, r = Compared(c, left.Covers); operator == "" || !spans(l, r, left, right) {
		return nil, "", nil
	}
	return l, operator, r
}

func spans(l, r *expr.Expr, left, right ColumnSet) bool {
	return left.Covers(l) && right.Covers(r) && l.ReadsRow() && r.ReadsRow() &&
		max(l.Volatility(), r.Volatility()) != kernel.Volatile
}
