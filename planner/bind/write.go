package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Write is a bound INSERT, UPDATE or DELETE.
type Write struct {
	Table *catalog.Object
	// Rows gives the rows to remove if Removes is set, and beside them those to add if Adds is. Each has
	// all the table's columns, except that an inserted row has no row number yet.
	Rows          logical.Query
	Removes, Adds bool
	// Returning computes ReturningColumns from an added row or, failing that, a removed one.
	Returning        []*expr.Expr
	ReturningColumns []types.Column
}

// Insert binds INSERT.
func (b *Binder) Insert(stmt *pg.InsertStmt) (*Write, error) {
	if stmt.OnConflictClause != nil {
		return nil, pgerr.Unsupported("ON CONFLICT").At(stmt.OnConflictClause.Location)
	}
	w, _, err := b.write(stmt.Relation, stmt.WithClause, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	targets, err := targetColumns(w.Table, stmt.Cols)
	if err != nil {
		return nil, err
	}
	source := draft{node: &logical.Values{Rows: [][]*expr.Expr{{}}}}
	if query := stmt.SelectStmt.GetSelectStmt(); query != nil {
		if source, err = b.insertSource(query, w.Table, targets, stmt.Cols); err != nil {
			return nil, err
		}
	}
	row := draft{node: source.node}
	for i, c := range w.Table.Visible() {
		value := defaultOf(w.Table.Columns[i])
		if given := slices.Index(targets, i); given >= 0 && given < len(source.targets) {
			t := source.targets[given]
			if value, err = b.assign(t.value, c); err != nil {
				return nil, at(err, t.location)
			}
		}
		row.targets = append(row.targets, target{c.Name, value, -1})
	}
	r, err := b.project(row)
	w.Rows, w.Adds = b.finish(r), true
	return w, err
}

// insertSource binds what INSERT inserts. A plain VALUES list takes its types from the table, a cell
// at a time, and may say DEFAULT.
func (b *Binder) insertSource(
	query *pg.SelectStmt,
	table *catalog.Object,
	targets []int,
	named []*pg.Node,
) (draft, error) {
	if query.ValuesLists == nil || query.SortClause != nil || query.LimitCount != nil || query.LimitOffset != nil ||
		query.WithClause != nil {
		d, err := b.query(query)
		if err == nil {
			err = checkInsertWidth(len(d.targets), len(targets), named, func(i int) int32 { return d.targets[i].location })
		}
		return d, err
	}
	first := query.ValuesLists[0].GetList().Items
	if err := checkInsertWidth(
		len(first),
		len(targets),
		named,
		func(i int) int32 { return locationOf(first[i]) },
	); err != nil {
		return draft{}, err
	}
	if err := checkRowLengths(query.ValuesLists); err != nil {
		return draft{}, err
	}
	values, s := &logical.Values{}, b.in(scope{}, "VALUES")
	for _, position := range targets[:len(first)] {
		values.Output = append(values.Output, b.ids.New(table.Columns[position].Name, table.Columns[position].Type))
	}
	for _, list := range query.ValuesLists {
		row := make([]*expr.Expr, len(first))
		for i, cell := range list.GetList().Items {
			var err error
			if row[i], err = s.assigned(cell, table.Columns[targets[i]]); err != nil {
				return draft{}, err
			}
		}
		values.Rows = append(values.Rows, row)
	}
	return draftOf(values, values.Output), nil
}

func checkInsertWidth(values, targets int, named []*pg.Node, locationOfValue func(int) int32) error {
	if values > targets {
		return pgerr.New(pgerr.SyntaxError, "INSERT has more expressions than target columns").At(locationOfValue(targets))
	}
	if values < len(named) {
		return pgerr.New(pgerr.SyntaxError, "INSERT has more target columns than expressions").At(locationOf(named[values]))
	}
	return nil
}

// Update binds UPDATE.
func (b *Binder) Update(stmt *pg.UpdateStmt) (*Write, error) {
	if len(stmt.FromClause) > 0 {
		return nil, pgerr.Unsupported("UPDATE ... FROM").At(locationOf(stmt.FromClause[0]))
	}
	w, in, err := b.write(stmt.Relation, stmt.WithClause, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	targets, err := targetColumns(w.Table, stmt.TargetList)
	if err != nil {
		return nil, err
	}
	old := in.node.Columns()
	rows := draftOf(in.node, slices.Concat(old, old))
	for i, position := range targets {
		value, err := assignedValue(stmt.TargetList[i].GetResTarget().Val)
		if err != nil {
			return nil, err
		}
		if rows.targets[len(old)+position].value, err = b.in(in.scope, "UPDATE").
			assigned(value, w.Table.Columns[position]); err != nil {
			return nil, err
		}
	}
	if rows.node, err = b.where(in, stmt.WhereClause, "WHERE"); err != nil {
		return nil, err
	}
	r, err := b.project(rows)
	w.Rows, w.Removes, w.Adds = b.finish(r), true, true
	return w, err
}

// assignedValue returns one column's share of SET (a, b) = (x, y), or any other value as it is.
func assignedValue(n *pg.Node) (*pg.Node, error) {
	multiple := n.GetMultiAssignRef()
	if multiple == nil {
		return n, nil
	}
	row := multiple.Source.GetRowExpr()
	if row == nil {
		return nil, pgerr.Unsupported("assigning several columns from a subquery").At(locationOf(multiple.Source))
	}
	if len(row.Args) != int(multiple.Ncolumns) {
		return nil, pgerr.New(pgerr.SyntaxError, "number of columns does not match number of values").At(row.Location)
	}
	return row.Args[multiple.Colno-1], nil
}

// Delete binds DELETE.
func (b *Binder) Delete(stmt *pg.DeleteStmt) (*Write, error) {
	if len(stmt.UsingClause) > 0 {
		return nil, pgerr.Unsupported("DELETE ... USING").At(locationOf(stmt.UsingClause[0]))
	}
	w, in, err := b.write(stmt.Relation, stmt.WithClause, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	rows, err := b.where(in, stmt.WhereClause, "WHERE")
	w.Rows, w.Removes = b.finish(relation{rows, in.node.Columns()}), true
	return w, err
}

// write binds what all writes have: WITH, the table and RETURNING.
func (b *Binder) write(name *pg.RangeVar, with *pg.WithClause, returning []*pg.Node) (*Write, input, error) {
	if err := b.with(with); err != nil {
		return nil, input{}, err
	}
	table, schema, err := b.writable(name)
	if err != nil {
		return nil, input{}, err
	}
	in, err := b.scan(table, schema, name.Alias)
	if err != nil {
		return nil, in, err
	}
	targets, err := b.standalone(in.scope, "RETURNING").targets(returning)
	if err != nil {
		return nil, in, err
	}
	w := &Write{Table: table}
	for _, t := range targets {
		value, err := b.settle(t.value)
		if err != nil {
			return nil, in, at(err, t.location)
		}
		w.Returning = append(w.Returning, logical.Positional(value, in.node.Columns()))
		w.ReturningColumns = append(w.ReturningColumns, types.Column{Name: t.name, Type: value.Type})
	}
	return w, in, nil
}

func (b *Binder) writable(name *pg.RangeVar) (*catalog.Object, string, error) {
	table, schema, err := b.names.Relation(name)
	if err == nil && table.Kind != catalog.Table {
		err = pgerr.New(pgerr.WrongObjectType, "cannot change %s %q", table.Kind, table.Name).
			Hintf("Only tables take writes.")
	}
	return table, schema, at(err, name.Location)
}

// targetColumns returns the positions of the columns that a write names, or of all if it names none.
func targetColumns(table *catalog.Object, named []*pg.Node) (positions []int, err error) {
	if len(named) == 0 {
		for i := range table.Visible() {
			positions = append(positions, i)
		}
	}
	for _, n := range named {
		t := n.GetResTarget()
		position, ok := table.ColumnNamed(t.Name)
		switch {
		case !ok:
			err = pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", t.Name, table.Name).
				Suggest(t.Name, table.ColumnNames())
		case len(t.Indirection) > 0:
			err = pgerr.Unsupported("assigning to part of a column")
		case slices.Contains(positions, position) && t.Val != nil:
			err = pgerr.New(pgerr.SyntaxError, "multiple assignments to same column %q", t.Name)
		case slices.Contains(positions, position):
			err = pgerr.New(pgerr.DuplicateColumn, "column %q specified more than once", t.Name)
		}
		if err != nil {
			return nil, at(err, t.Location)
		}
		positions = append(positions, position)
	}
	return positions, nil
}

// assigned binds a value for a column, which may be the word DEFAULT.
func (s *site) assigned(n *pg.Node, column catalog.Column) (*expr.Expr, error) {
	if n.GetSetToDefault() != nil {
		return defaultOf(column), nil
	}
	value, err := s.expr(n)
	if err != nil {
		return nil, err
	}
	if value, err = s.assign(value, column.Column); err != nil {
		return nil, at(err, locationOf(n))
	}
	return value, nil
}

func (b *Binder) assign(value *expr.Expr, column types.Column) (*expr.Expr, error) {
	converted, err := b.coerce(value, column.Type, kernel.Assignment)
	if pgerr.Is(err, pgerr.CannotCoerce) {
		err = pgerr.New(pgerr.DatatypeMismatch, "column %q is of type %s but expression is of type %s",
			column.Name, column.Type.Kind, value.Type.Kind).
			Hintf("You will need to rewrite or cast the expression.")
	}
	return converted, err
}

func defaultOf(column catalog.Column) *expr.Expr {
	if column.Default != nil {
		return column.Default
	}
	return expr.Null(column.Type)
}
