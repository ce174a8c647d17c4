package bind

import (
	"cmp"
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
	// Rows gives the rows to remove if Removes is set, beside them those to add if Adds is, and then what RETURNING
	// reads of other tables. A row has all the table's columns, except that an inserted one has no row number.
	// The generated columns of a row to add are still to be computed.
	Rows          logical.Query
	Removes, Adds bool
	// Joined says that Rows may give a row to remove more than once.
	Joined bool
	// Conflict is nil unless the statement has ON CONFLICT.
	Conflict *Conflict
	// Returning computes ReturningColumns from an added row or, failing that, a removed one, followed by the
	// columns of other tables.
	Returning        []*expr.Expr
	ReturningColumns []types.Column
}

// writing is a Write that is being bound.
type writing struct {
	*Write
	// input is the table, joined to any others that the statement names.
	input
	// old are the table's own columns, and carried those of the others that RETURNING reads.
	old, carried []logical.Column
}

// Insert binds INSERT.
func (b *Binder) Insert(stmt *pg.InsertStmt) (*Write, error) {
	w, err := b.write(catalog.Insert, stmt.Relation, stmt.WithClause, nil, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	targets, err := targetColumns(w.Table, stmt.Cols)
	if err != nil {
		return nil, err
	}
	source := draft{node: &logical.Values{Rows: [][]*expr.Expr{{}}}}
	if stmt.SelectStmt.GetSelectStmt() != nil {
		if source, err = b.insertSource(stmt, w.Table, targets); err != nil {
			return nil, err
		}
	}
	row := draft{node: source.node}
	for i, c := range w.Table.Visible() {
		value := defaultOf(w.Table.Columns[i])
		if given := slices.Index(targets, i); given >= 0 && given < len(source.targets) &&
			!overridesUser(stmt, w.Table.Columns[i]) {
			t := source.targets[given]
			if value, err = b.assign(t.value, c); err != nil {
				return nil, at(err, t.location)
			}
		}
		row.targets = append(row.targets, target{c.Name, value, -1})
	}
	r, err := b.project(row)
	if w.Rows, w.Adds = b.finish(r), true; err == nil && stmt.OnConflictClause != nil {
		w.Conflict, err = b.onConflict(stmt.OnConflictClause, w)
	}
	return w.Write, err
}

// overridesUser reports whether a column takes its default whatever value INSERT gives it.
func overridesUser(stmt *pg.InsertStmt, column catalog.Column) bool {
	return column.Identity != "" && stmt.Override == pg.OverridingKind_OVERRIDING_USER_VALUE
}

// insertSource binds what INSERT inserts. A plain VALUES list takes its types from the table, a cell
// at a time, and may say DEFAULT.
func (b *Binder) insertSource(stmt *pg.InsertStmt, table *catalog.Object, targets []int) (draft, error) {
	query, named := stmt.SelectStmt.GetSelectStmt(), stmt.Cols
	if query.ValuesLists == nil || query.SortClause != nil || query.LimitCount != nil || query.LimitOffset != nil ||
		query.WithClause != nil {
		d, err := b.query(query)
		if err == nil {
			err = checkInsertWidth(len(d.targets), len(targets), named, func(i int) int32 { return d.targets[i].location })
		}
		for i := 0; err == nil && i < len(d.targets); i++ {
			err = checkInserted(table.Columns[targets[i]], nil, stmt.Override)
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
			column := table.Columns[targets[i]]
			if overridesUser(stmt, column) {
				// The cell is thrown away, so DEFAULT in it must draw nothing.
				column.Default = nil
			}
			err := checkInserted(column, cell, stmt.Override)
			if err == nil {
				row[i], err = s.assigned(cell, column)
			}
			if err != nil {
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

// Delete binds DELETE.
func (b *Binder) Delete(stmt *pg.DeleteStmt) (*Write, error) {
	w, err := b.write(catalog.Delete, stmt.Relation, stmt.WithClause, stmt.UsingClause, stmt.ReturningList)
	if err != nil {
		return nil, err
	}
	if err := MayRemove(w.Table, "DELETE"); err != nil {
		return nil, at(err, stmt.Relation.Location)
	}
	rows, err := b.where(w.input, stmt.WhereClause, "WHERE")
	if err == nil {
		err = b.allowReading(w, rows)
	}
	w.Rows, w.Removes = b.finish(relation{rows, slices.Concat(w.old, w.carried)}), true
	return w.Write, err
}

// write binds what all writes have: WITH, the table, any others beside it, and RETURNING.
func (b *Binder) write(
	privilege catalog.Privileges, name *pg.RangeVar, with *pg.WithClause, others, returning []*pg.Node,
) (w writing, _ error) {
	if err := b.with(with); err != nil {
		return w, err
	}
	table, schema, err := b.writable(name, privilege)
	if err != nil {
		return w, err
	}
	if w.input, err = b.scan(table, schema, name.Alias); err != nil {
		return w, err
	}
	w.Write, w.old = &Write{Table: table, Joined: len(others) > 0}, w.node.Columns()
	if w.Joined {
		from, err := b.from(others)
		if err == nil {
			w.input, err = b.product(w.input, from)
		}
		if err != nil {
			return w, err
		}
	}
	err = b.returning(&w, returning)
	return w, err
}

func (b *Binder) returning(w *writing, list []*pg.Node) error {
	targets, err := b.standalone(w.scope, "RETURNING").targets(list)
	if err != nil {
		return err
	}
	read, joined := slices.Clone(w.old), w.node.Columns()
	for _, t := range targets {
		value, err := b.settle(t.value)
		if err != nil {
			return at(err, t.location)
		}
		if err := b.allowReading(*w, logical.Unit(), value); err != nil {
			return err
		}
		value.EachColumn(func(id int) {
			if logical.IndexOf(read, id) < 0 {
				read = append(read, joined[logical.IndexOf(joined, id)])
			}
		})
		w.Returning = append(w.Returning, logical.Positional(value, read))
		w.ReturningColumns = append(w.ReturningColumns, types.Column{Name: t.name, Type: value.Type})
	}
	w.carried = read[len(w.old):]
	return nil
}

func (b *Binder) writable(name *pg.RangeVar, privilege catalog.Privileges) (*catalog.Object, string, error) {
	table, schema, err := b.names.Relation(name)
	if err == nil && table.Kind != catalog.Table {
		kind := table.Kind
		if table.Sequencing != nil {
			kind = catalog.Sequence
		}
		err = pgerr.New(pgerr.WrongObjectType, "cannot change %s %q", kind, table.Name).Hintf("Only tables take writes.")
	}
	if err == nil {
		err = cmp.Or(b.allow(table, privilege), RefuseFed(table))
	}
	return table, schema, at(err, name.Location)
}

// RefuseFed fails if a table takes its rows from a connector.
func RefuseFed(table *catalog.Object) error {
	if !table.IsDerived() {
		return nil
	}
	return pgerr.New(pgerr.WrongObjectType, "cannot change table %q, whose rows come from a connector", table.Name).
		Hintf("Make the change where they come from.")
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
