package physical

import (
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// keyRange finds what conditions on a scan's columns say of the leading columns of a key. It returns nil if
// they say nothing.
func keyRange(scan *Scan, key []int, conditions []*expr.Expr) *KeyRange {
	var r KeyRange
	for _, ordinal := range key {
		bounds := columnBounds{scan: scan, ordinal: ordinal}
		for _, c := range conditions {
			bounds.add(c)
		}
		if bounds.equal == nil {
			r.Low, r.High = bounds.low, bounds.high
			break
		}
		if r.Equal = append(r.Equal, bounds.equal); len(bounds.equal) > 1 {
			break
		}
	}
	if r.Equal == nil && r.Low == nil && r.High == nil {
		return nil
	}
	return &r
}

// pinned returns the number of leading key columns that have one value throughout the range, which may be nil.
func (r *KeyRange) pinned() (count int) {
	for r != nil && count < len(r.Equal) && len(r.Equal[count]) == 1 {
		count++
	}
	return count
}

// columnBounds collects what is known of one column, as expressions of the column's own kind.
type columnBounds struct {
	scan      *Scan
	ordinal   int
	equal     []*expr.Expr
	low, high *expr.Expr
}

func (b *columnBounds) add(c *expr.Expr) {
	if values := b.alternatives(c); values != nil {
		b.equal = values
		return
	}
	less := c.Calls("<") || c.Calls("<=")
	if !less && !c.Calls(">") && !c.Calls(">=") {
		return
	}
	switch value, columnFirst := b.compared(c); {
	case value == nil:
	case less == columnFirst:
		b.high = value
	default:
		b.low = value
	}
}

// alternatives returns the values that c allows, if it allows only a list of them.
func (b *columnBounds) alternatives(c *expr.Expr) (values []*expr.Expr) {
	switch {
	case c.Calls("="):
		if value, _ := b.compared(c); value != nil {
			return []*expr.Expr{value}
		}
	case c.Op == expr.IsNull:
		if null := b.asKey(c.Args[0], expr.Null(c.Args[0].Type)); null != nil {
			return []*expr.Expr{null}
		}
	case c.Op == expr.In:
		for _, member := range c.Args[1:] {
			value := b.asKey(c.Args[0], member)
			if value == nil {
				return nil
			}
			values = append(values, value)
		}
	case c.Op == expr.Or:
		for _, arg := range c.Args {
			more := b.alternatives(arg)
			if more == nil {
				return nil
			}
			values = append(values, more...)
		}
	}
	return values
}

func (b *columnBounds) compared(c *expr.Expr) (value *expr.Expr, columnFirst bool) {
	if value := b.asKey(c.Args[0], c.Args[1]); value != nil {
		return value, true
	}
	return b.asKey(c.Args[1], c.Args[0]), false
}

// asKey returns value in the column's kind, if operand is the column and value is the same for all rows.
func (b *columnBounds) asKey(operand, value *expr.Expr) *expr.Expr {
	widened := operand.Calls("cast") && operand.Type.Kind.IsInteger() && operand.Args[0].Type.Kind.IsInteger() &&
		!operand.CanFail()
	column := operand
	if widened {
		column = operand.Args[0]
	}
	if column.Op != expr.Column || b.scan.Columns[column.Index] != b.ordinal || value.ReadsRow() ||
		operand.Type.Kind.Width() != value.Type.Kind.Width() {
		return nil
	}
	if narrow, ok := functions.ResolveCast(value.Type.Kind, column.Type.Kind, kernel.Explicit); widened && ok {
		return expr.Apply(narrow, value)
	}
	return value
}
