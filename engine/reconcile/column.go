package reconcile

import (
	"encoding/json"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// column is what the definition of a column means, wherever the column stands.
type column struct {
	types.Column
	notNull            bool
	initial, generated string
	identity           catalog.Identity
	include            string
}

// serialDefault stands for the default of a column that draws from a sequence of its own.
const serialDefault = "serial"

func (v version) column(position int) column {
	c := v.Columns[position]
	meaning := column{c.Column, c.NotNull, "", v.formula(c.Generated), c.Identity, c.Include}
	if v.serialOf(position) != nil {
		meaning.initial = serialDefault
	} else if c.Default != nil && !c.Default.IsNullConstant() {
		meaning.initial = v.formula(c.Default)
	}
	return meaning
}

// formula spells out an expression over a relation's columns, with their names for their positions. It may be nil.
func (v version) formula(e *expr.Expr) string {
	if e == nil {
		return ""
	}
	named := e.ReplaceColumns(func(position int) *expr.Expr {
		return &expr.Expr{Op: expr.Column, Type: v.Columns[position].Type, Func: v.Columns[position].Name}
	})
	text, _ := json.Marshal(named) // plain data always marshals
	return string(text)
}

// watermark spells out a relation's watermark, if it has one.
func (v version) watermark() string {
	if v.Watermark == nil {
		return ""
	}
	text, _ := json.Marshal([]any{v.Columns[v.Watermark.Column].Name, v.formula(v.Watermark.Expr), v.Watermark.MaxFuture})
	return string(text)
}

// newColumns returns the columns that another version lacks, with generated ones after those that they can read.
func (v version) newColumns(other version) []catalog.Column {
	var plain, generated []catalog.Column
	for _, c := range v.Columns {
		switch _, shared := other.ColumnNamed(c.Name); {
		case shared || c.Hidden:
		case c.Generated == nil:
			plain = append(plain, c)
		default:
			generated = append(generated, c)
		}
	}
	return slices.Concat(plain, generated)
}
