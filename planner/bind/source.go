package bind

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Source binds the columns and watermark of CREATE SOURCE into the source. Offered lists what its
// connector can INCLUDE.
func (b *Binder) Source(stmt *parser.CreateSource, offered []types.Column, source *catalog.Object) error {
	b.standing, b.AcceptParameters = catalog.Source, false
	for _, definition := range stmt.Columns {
		if err := b.sourceColumn(source, definition); err != nil {
			return at(err, definition.Name.Location)
		}
	}
	for _, include := range stmt.Includes {
		if err := includeColumn(source, include, offered); err != nil {
			return at(err, include.What.Location)
		}
	}
	isRead := func(i int) bool { return i >= len(stmt.Columns) || stmt.Columns[i].Generated == nil }
	read := readColumns(source, isRead)
	for i := range source.Columns {
		if isRead(i) {
			continue
		}
		if err := b.generateInSource(&source.Columns[i], stmt.Columns[i], read); err != nil {
			return err
		}
	}
	all := readColumns(source, func(int) bool { return true })
	if source.Feeds != 0 {
		if err := feeding(stmt, source); err != nil {
			return err
		}
	}
	if stmt.Watermark == nil {
		return nil
	}
	return at(b.watermark(source, stmt.Watermark, all), stmt.Watermark.Column.Location)
}

func (b *Binder) sourceColumn(source *catalog.Object, definition parser.SourceColumn) (err error) {
	column := catalog.Column{
		Column:  types.Column{Name: definition.Name.Text, Type: definition.Found},
		NotNull: definition.NotNull,
	}
	if definition.Generated != nil && (definition.NotNull || definition.Default != nil) {
		return pgerr.Unsupported("NOT NULL or DEFAULT on a generated column")
	}
	if definition.Type != nil {
		if column.Type, err = b.declaredType(definition.Type); err != nil {
			return err
		}
	}
	if definition.Default != nil {
		if err := b.setDefault(&column, definition.Default); err != nil {
			return err
		}
	}
	return addColumn(source, column)
}

func includeColumn(source *catalog.Object, include parser.Include, offered []types.Column) error {
	i := slices.IndexFunc(offered, func(c types.Column) bool { return c.Name == include.What.Text })
	if i < 0 {
		return pgerr.New(pgerr.InvalidParameterValue, "this connector has no %q to include", include.What.Text)
	}
	name := cmp.Or(include.As.Text, include.What.Text)
	return addColumn(
		source,
		catalog.Column{Column: types.Column{Name: name, Type: offered[i].Type}, Include: include.What.Text},
	)
}

func (b *Binder) generate(column *catalog.Column, definition parser.SourceColumn, read scope) (err error) {
	b.generating = true
	defer func() { b.generating = false }()
	s := b.standalone(read, "column generation expressions")
	if definition.Type != nil {
		column.Generated, err = s.assigned(definition.Generated, *column)
		return err
	}
	if column.Generated, err = s.expr(definition.Generated); err != nil {
		return err
	}
	if column.Generated, err = b.settle(column.Generated); err == nil {
		column.Type = column.Generated.Type
	}
	return err
}

// proctime binds a call of proctime(), which has a meaning only where rows arrive.
func (b *Binder) proctime(f *functions.Resolved) (*expr.Expr, error) {
	if !b.generating {
		return nil, pgerr.Unsupported("proctime() outside a generated column").
			Hintf("Give the source or table a column such as: at timestamptz AS proctime().")
	}
	return expr.Apply(f), nil
}

func (b *Binder) watermark(source *catalog.Object, clause *parser.Watermark, all scope) error {
	name := clause.Column.Text
	position, ok := source.ColumnNamed(name)
	if !ok {
		return pgerr.New(pgerr.UndefinedColumn, "column %q does not exist", name).Suggest(name, source.ColumnNames())
	}
	kind := source.Columns[position].Type.Kind
	if kind != types.TimestampKind && kind != types.TimestamptzKind {
		return pgerr.New(pgerr.DatatypeMismatch,
			"a watermark needs a timestamp or timestamptz column, but %q is of type %s", name, kind).
			Hintf("Add a generated column that converts it, such as: at AS to_timestamp(%s).", name)
	}
	e, err := b.standalone(all, "WATERMARK").expr(clause.Expr)
	if err != nil {
		return err
	}
	if e.Type.Kind != kind || !e.ReadsRow() ||
		e.Contains(func(node *expr.Expr) bool { return node.Op == expr.Column && node.Index != position }) {
		return pgerr.New(pgerr.InvalidObjectDefinition,
			"a watermark must be computed from %q alone, and have its type", name).
			At(locationOf(clause.Expr)).
			Hintf("Write, for example: %s - INTERVAL '5 seconds'.", name)
	}
	source.Watermark = &catalog.Watermark{Column: position, Expr: e}
	return nil
}

// ExtendSource gives a source one more column, after those that SQL can name.
func (b *Binder) ExtendSource(source *catalog.Object, definition parser.SourceColumn) error {
	b.standing, b.AcceptParameters = catalog.Source, false
	width := len(source.Visible())
	hidden := source.Columns[width:]
	source.Columns = slices.Clone(source.Columns[:width])
	if err := b.sourceColumn(source, definition); err != nil {
		return at(err, definition.Name.Location)
	}
	source.Columns = append(source.Columns, hidden...)
	switch column := &source.Columns[width]; {
	case definition.Generated != nil:
		return b.generateInSource(column, definition, readColumns(source, func(i int) bool {
			return i < width && source.Columns[i].Generated == nil
		}))
	case column.Default == nil && column.NotNull:
		return pgerr.Unsupported("adding a NOT NULL column with no default").At(definition.Name.Location).
			Detailf("The records that came before do not have it.")
	case column.Default == nil:
		// A file is refused if it lacks a column that has no default.
		column.Default = expr.Null(column.Type)
	}
	return nil
}

// readColumns returns the scope of a generated column. A column's identifier there is its position.
func readColumns(source *catalog.Object, isRead func(position int) bool) (read scope) {
	for i, c := range source.Columns {
		if isRead(i) {
			read.columns = append(read.columns, logical.Column{ID: i, Column: c.Column})
		}
	}
	return read
}

func (b *Binder) generateInSource(column *catalog.Column, definition parser.SourceColumn, read scope) error {
	if err := b.generate(column, definition, read); err != nil {
		return err
	}
	if e := column.Generated; e.Contains(catalog.IsProctime) && !catalog.IsProctime(e) {
		return pgerr.Unsupported("a cast or an expression over proctime() in a source").At(locationOf(definition.Generated)).
			Hintf("Write %s timestamptz AS proctime(), and compute from that in the view.", column.Name)
	}
	return nil
}
