package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// alterFedTable runs an ALTER TABLE that turns out to be about a table with a connector.
func (x *execution) alterFedTable(table *catalog.Object, stmt *pg.AlterTableStmt) error {
	for _, cmd := range stmt.Cmds {
		if cmd.GetAlterTableCmd().Subtype != pg.AlterTableType_AT_AddColumn {
			return pgerr.Unsupported("this change to a table with a connector").At(x.statement.Offset).
				Hintf("It can be given more columns, and its columns can be renamed.")
		}
	}
	alter, err := parser.AlterOfFeed(x.statement.Text, x.statement.Offset)
	if err != nil {
		return err
	}
	if table.IsDerived() {
		table = x.catalog.Object(table.Inputs[0])
	}
	return x.extendSource(table, alter)
}

// extendSource runs ADD COLUMN for a source, or for the table whose own source it is.
func (x *execution) extendSource(old *catalog.Object, stmt *parser.Alter) error {
	source := *old
	for _, added := range stmt.Added {
		if name := added.Name.Text; slices.Contains(x.namesTaken(&source), name) {
			duplicate := pgerr.New(pgerr.DuplicateColumn, "column %q of relation %q already exists", name, source.Name)
			if err := x.skipIf(added.IfNotExists, duplicate); err != nil {
				return err
			}
			continue
		}
		if err := x.addSourceColumn(&source, added.SourceColumn); err != nil {
			return err
		}
	}
	if len(source.Columns) == len(old.Columns) {
		return nil
	}
	if x.isFixture(old) {
		return x.reshape(old, &source, nil)
	}
	if source.Connector.Captures { // The rows that it has need the values that they have upstream.
		return cmp.Or(x.inClear(&source, checkOptions), x.resnapshot(old, source))
	}
	if err := cmp.Or(x.inClear(&source, checkOptions), x.redefine(old, &source)); err != nil || source.Feeds == 0 {
		return err
	}
	return x.extendFedTable(x.catalog.Object(source.Feeds), &source)
}

// namesTaken includes those that the source's table has given its columns since.
func (n names) namesTaken(source *catalog.Object) []string {
	if table := n.catalog.Object(source.Feeds); table != nil {
		return append(source.ColumnNames(), table.ColumnNames()...)
	}
	return source.ColumnNames()
}

func (x *execution) addSourceColumn(source *catalog.Object, column parser.SourceColumn) error {
	p, uses := x.planning(x.catalog, x.statement), source.Uses
	if x.isFixture(source) {
		return p.ExtendFixture(source, column)
	}
	if slices.ContainsFunc(source.Columns, namesExport) {
		return pgerr.Unsupported("adding a column to a table of snapshots").At(column.Name.Location).
			Hintf("Create the table again, which reads the same files.")
	}
	if err := x.inClear(source, func(resolved *catalog.Object) error {
		c := resolved.Connector
		if column.Generated == nil && format.IsPositional(c.Encoding, c.FormatOptions, c.Name == "file") {
			return pgerr.Unsupported("adding a column to CSV that has no header").At(column.Name.Location).
				Detailf("The records that came before would have too few fields.")
		}
		return nil
	}); err != nil {
		return err
	}
	err := cmp.Or(p.ExtendSource(source, column), p.NoteUses(source))
	source.Uses = slices.Concat(uses, source.Uses)
	return err
}

func namesExport(c catalog.Column) bool { return c.Include == connectors.IncludeExport }

// extendFedTable gives a table the columns that its source has gained. Its rows stay, and get the defaults.
func (x *execution) extendFedTable(old, source *catalog.Object) (err error) {
	table := *old
	table.Columns = nil
	if table.Plan, err = physical.Encode(physical.Fed(&table, source, x.catalog)); err != nil {
		return err
	}
	copy(table.Columns, old.Columns)
	table.KeyName = old.KeyName
	r := x.replacing()
	if r.rebuild(old, &table); table.Succession != nil {
		if table.Succession.Fills, err = x.fills(old, source); err != nil {
			return err
		}
	}
	return r.finish(old)
}

// fills computes the columns of a source from those of the committed version of its table.
func (x *execution) fills(table, source *catalog.Object) (fills []*expr.Expr, _ error) {
	for position, c := range table.Columns {
		fills = append(fills, expr.Ref(position, c.Type))
	}
	if x.block.Creates(table) {
		fills = slices.Clone(table.Succession.Fills)
	}
	for _, c := range source.Columns[len(fills):len(source.Visible())] {
		value := cmp.Or(c.Generated, c.Default)
		if value.Contains(catalog.IsProctime) {
			return nil, pgerr.Unsupported("adding a proctime() column to a table with a connector")
		}
		fills = append(fills, value.ReplaceColumns(func(position int) *expr.Expr { return fills[position] }))
	}
	return fills, nil
}
