package txn

import (
	"strings"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// checkRows applies the constraints that look at one row at a time.
func (c Change) checkRows() error {
	for _, b := range c.Added {
		if err := c.checkNotNull(b); err != nil {
			return err
		}
	}
	for _, check := range c.Table.Checks {
		if c.Existing && check.NotValid {
			continue
		}
		if err := c.check(check); err != nil {
			return err
		}
	}
	return nil
}

func (c Change) checkNotNull(b *batch.Batch) error {
	for i, column := range c.Table.Columns {
		for row := 0; column.NotNull && b.Columns[i].Valid != nil && row < b.Len(); row++ {
			switch {
			case !b.Columns[i].IsNull(row):
			case c.Existing:
				return c.failing(b, row, pgerr.New(pgerr.NotNullViolation,
					"column %q of relation %q contains null values", column.Name, c.Table.Name).
					Violating(ruleOf(c.Table, "", column.Name)))
			default:
				return c.failing(b, row, pgerr.New(pgerr.NotNullViolation,
					"null value in column %q of relation %q violates not-null constraint", column.Name, c.Table.Name).
					Violating(ruleOf(c.Table, "", column.Name)))
			}
		}
	}
	return nil
}

// check refuses a row for which the condition is false. NULL passes.
func (c Change) check(check catalog.Check) error {
	violated, err := expr.Compile(c.Env, expr.Test(expr.Not, check.Condition))
	if err != nil {
		return err
	}
	for _, b := range c.Added {
		switch rows, failures := violated.Select(b); {
		case len(failures) > 0:
			return failures[0].Err
		case len(rows) > 0 && c.Existing:
			return c.failing(b, int(rows[0]), pgerr.New(pgerr.CheckViolation,
				"check constraint %q of relation %q is violated by some row", check.Name, c.Table.Name).
				Violating(ruleOf(c.Table, check.Name, "")))
		case len(rows) > 0:
			return c.failing(b, int(rows[0]), pgerr.New(pgerr.CheckViolation,
				"new row for relation %q violates check constraint %q", c.Table.Name, check.Name).
				Violating(ruleOf(c.Table, check.Name, "")))
		}
	}
	return nil
}

func ruleOf(table *catalog.Object, name, column string) pgerr.Constraint {
	return pgerr.Constraint{Schema: table.Parent, Table: table.Name, Column: column, Name: name}
}

func (c Change) failing(b *batch.Batch, row int, err *pgerr.Error) error {
	return err.Detailf("Failing row contains (%s).", show(b.Columns[:len(c.Table.Visible())], row, c.Env.Zone))
}

func show(columns []*batch.Vector, row int, zone *time.Location) string {
	values := make([]string, len(columns))
	for i, v := range columns {
		if values[i] = "null"; !v.IsNull(row) {
			values[i] = string(codec.TextPrinter(v.Kind, zone)(nil, v, row))
		}
	}
	return strings.Join(values, ", ")
}
