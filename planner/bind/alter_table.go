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
func (b *Binder) SetDefault(table *catalog.Object, column *catalog.Column, value *pg.Node) error {
	b.AcceptParameters = false
	switch {
	case column.Identity != "":
		return pgerr.New(pgerr.SyntaxError, "column %q of relation %q is an identity column", column.Name, table.Name)
	case column.Generated != nil:
		return pgerr.New(pgerr.SyntaxError, "column %q of relation %q is a generated column", column.Name, table.Name)
	case value == nil:
		column.Default = nil
		return nil
	}
	return b.setDefault(column, value)
}

// AddIdentity makes an identity of a column of a copy of a table. It still needs its sequence.
func AddIdentity(table *catalog.Object, column *catalog.Column, c *pg.Constraint) error {
	var problem string
	switch {
	case !column.NotNull:
		problem = "must be declared NOT NULL before identity can be added"
	case column.Identity != "":
		problem = "is already an identity column"
	case column.Default != nil || column.Generated != nil:
		problem = "already has a default value"
	default:
		return setIdentity(column, c)
	}
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "column %q of relation %q %s", column.Name, table.Name, problem)
}

// IdentityOptions applies SET GENERATED to an identity column, and returns the other options, which are its sequence's.
func IdentityOptions(column *catalog.Column, list []*pg.Node) (SequenceOptions, error) {
	var others []*pg.Node
	for _, n := range list {
		switch option := n.GetDefElem(); {
		case option.Defname != "generated":
			others = append(others, n)
		case option.Arg.GetInteger().GetIval() == 'a':
			column.Identity = catalog.Always
		default:
			column.Identity = catalog.ByDefault
		}
	}
	return ReadSequenceOptions(others)
}

// RemovePrimaryKey gives a copy of a table row numbers in place of its key. The columns stay NOT NULL.
func RemovePrimaryKey(table *catalog.Object) {
	unlay(table)
	table.Keys, table.KeyName, table.KeyComment = nil, "", ""
	relay(table)
}

// readsColumn reports whether an expression, which may be nil, reads a column.
func readsColumn(e *expr.Expr, position int) bool {
	return e != nil && e.Contains(func(e *expr.Expr) bool { return e.Op == expr.Column && e.Index == position })
}

// generatedFrom returns the position of a column that is generated from another, or −1.
func generatedFrom(table *catalog.Object, position int) int {
	return slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return readsColumn(c.Generated, position) })
}

// TimeNeeds reports whether a table has a watermark that is on a column, or computed from it.
func TimeNeeds(table *catalog.Object, position int) bool {
	w := table.Watermark
	return w != nil && (w.Column == position || readsColumn(w.Expr, position))
}

// MayRemoveColumn refuses a column that another is generated from, or that the watermark needs.
func MayRemoveColumn(table *catalog.Object, position int) error {
	name := table.Columns[position].Name
	if TimeNeeds(table, position) {
		return pgerr.Unsupported("dropping a column that the table's watermark needs")
	}
	if i := generatedFrom(table, position); i >= 0 {
		return pgerr.New(pgerr.DependentObjectsStillExist,
			"cannot drop column %s of %s because other objects depend on it", name, table).
			Detailf("The column %s is generated from it.", table.Columns[i].Name).Hintf("Drop that column first.")
	}
	return nil
}

// RemoveColumn takes a column out of a copy of a table, with the checks that read it. No key may have it.
func RemoveColumn(table *catalog.Object, position int) {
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
	table.Checks = slices.DeleteFunc(table.Checks, func(c catalog.Check) bool {
		return readsColumn(c.Condition, position)
	})
	for i, c := range table.Checks {
		table.Checks[i].Condition = rewritten(c.Condition)
	}
	if w := table.Watermark; w != nil {
		table.Watermark = &catalog.Watermark{Column: moved(w.Column), Expr: rewritten(w.Expr), MaxFuture: w.MaxFuture}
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
}
