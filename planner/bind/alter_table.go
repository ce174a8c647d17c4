package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Extend binds more columns and constraints, written as in CREATE TABLE, into a copy of a table.
func (b *Binder) Extend(table *catalog.Object, more *pg.CreateStmt) error {
	b.AcceptParameters = false
	unlay(table)
	for _, element := range more.TableElts {
		if definition := element.GetColumnDef(); definition != nil {
			if err := b.tableColumn(table, definition); err != nil {
				return at(err, definition.Location)
			}
		}
	}
	if err := b.generateColumns(more, table); err != nil {
		return err
	}
	for _, c := range constraintsOf(more) {
		if err := b.constrain(table, c); err != nil {
			return at(err, c.Location)
		}
	}
	relay(table)
	return nil
}

// unlay makes a copy of a table its own, and takes off its row number.
func unlay(table *catalog.Object) {
	table.Columns, table.Checks = slices.Clone(table.Columns), slices.Clone(table.Checks)
	if last := len(table.Columns) - 1; table.Columns[last].Hidden {
		table.Columns, table.Keys = table.Columns[:last], nil
	}
}

// relay undoes unlay. A table with a retention is sorted by more than its key, and stays so.
func relay(table *catalog.Object) {
	stored := table.Layout
	layOut(table)
	if table.Forgets() {
		table.Layout = stored
	}
}

// SetDefault binds the default of a column, or with nil takes it away.
func (b *Binder) SetDefault(column *catalog.Column, value *pg.Node) error {
	b.AcceptParameters = false
	switch {
	case column.Identity != "":
		return pgerr.New(pgerr.SyntaxError, "column %q is an identity column", column.Name)
	case column.Generated != nil:
		return pgerr.New(pgerr.SyntaxError, "column %q is a generated column", column.Name)
	case value == nil:
		column.Default = nil
		return nil
	}
	return b.setDefault(column, value)
}

// RemoveColumn takes a column out of a copy of a table, with the checks that read it. No foreign key may have it.
func RemoveColumn(table *catalog.Object, position int) error {
	name := table.Columns[position].Name
	reads := func(e *expr.Expr) bool {
		return e != nil && e.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column && e.Index == position })
	}
	if slices.Contains(table.Keys[0], position) {
		return pgerr.Unsupported("dropping a column of the primary key").Hintf("Copy the rest into a new table.")
	}
	if i := slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return reads(c.Generated) }); i >= 0 {
		return pgerr.New(pgerr.DependentObjectsStillExist,
			"cannot drop column %s of %s because other objects depend on it", name, table).
			Detailf("The column %s is generated from it.", table.Columns[i].Name).Hintf("Drop that column first.")
	}
	moved := func(from int) int {
		if from > position {
			return from - 1
		}
		return from
	}
	rewritten := func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(e *expr.Expr) *expr.Expr {
			if e.Op != expr.Column {
				return nil
			}
			return expr.Ref(moved(e.Index), e.Type)
		})
	}
	unlay(table)
	table.Columns = slices.Delete(table.Columns, position, position+1)
	for i, c := range table.Columns {
		if c.Generated != nil {
			table.Columns[i].Generated = rewritten(c.Generated)
		}
	}
	table.Checks = slices.DeleteFunc(table.Checks, func(c catalog.Check) bool { return reads(c.Condition) })
	for i, c := range table.Checks {
		table.Checks[i].Condition = rewritten(c.Condition)
	}
	allMoved := func(positions []int) (now []int) {
		for _, from := range positions {
			now = append(now, moved(from))
		}
		return now
	}
	table.ForeignKeys = slices.Clone(table.ForeignKeys)
	for i, fk := range table.ForeignKeys {
		table.ForeignKeys[i].Columns, table.ForeignKeys[i].Cleared = allMoved(fk.Columns), allMoved(fk.Cleared)
	}
	if table.Keys != nil {
		table.Keys = [][]int{allMoved(table.Keys[0])}
	}
	relay(table)
	return nil
}
