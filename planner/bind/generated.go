package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// generateColumns binds the generated columns of a table that has all its columns.
func (b *Binder) generateColumns(stmt *pg.CreateStmt, table *catalog.Object) error {
	definitions, shape := map[int]parser.SourceColumn{}, *table
	shape.Columns = slices.Clone(table.Columns)
	for _, element := range stmt.TableElts {
		column := element.GetColumnDef()
		position, _ := table.ColumnNamed(column.GetColname())
		for _, n := range column.GetConstraints() {
			if c := n.GetConstraint(); c.Contype == pg.ConstrType_CONSTR_GENERATED {
				definitions[position] = parser.SourceColumn{Type: column.TypeName, Generated: c.RawExpr}
				// One with no type yet cannot be in any scope.
				shape.Columns[position].Hidden = column.TypeName == nil
			}
		}
	}
	in, err := b.scan(&shape, "", nil)
	for position := 0; err == nil && position < len(table.Columns); position++ {
		if definition, generated := definitions[position]; generated {
			column := &table.Columns[position]
			if err = b.generate(column, definition, in.scope); err == nil {
				column.Generated = logical.Positional(column.Generated, in.node.Columns())
				err = at(checkGenerated(table, column, definitions), locationOf(definition.Generated))
			}
		}
	}
	return err
}

func checkGenerated(table *catalog.Object, column *catalog.Column, all map[int]parser.SourceColumn) (err error) {
	column.Generated.EachColumn(func(position int) {
		if _, generated := all[position]; generated && err == nil {
			err = pgerr.New(pgerr.InvalidObjectDefinition,
				"cannot use generated column %q in column generation expression", table.Columns[position].Name).
				Detailf("A generated column cannot reference another generated column.")
		}
	})
	mutable := func(e *expr.Expr) bool {
		return e.Function() != nil && e.Function().Volatility != kernel.Immutable && !catalog.IsProctime(e)
	}
	switch {
	case err != nil:
		return err
	case column.Generated.Contains(mutable):
		return pgerr.New(pgerr.InvalidObjectDefinition, "generation expression is not immutable")
	case column.Generated.Contains(catalog.IsProctime) && !table.AppendOnly:
		return needsAppendOnly("proctime()")
	}
	return checkStorable(*column)
}

// checkInserted refuses a value for a generated column. The value is nil if it comes from a query.
func checkInserted(column catalog.Column, value *pg.Node, overriding pg.OverridingKind) error {
	isIdentity := column.Identity == catalog.Always && overriding <= pg.OverridingKind_OVERRIDING_NOT_SET
	if column.Generated == nil && !isIdentity || value.GetSetToDefault() != nil {
		return nil
	}
	err := generatedAlways("cannot insert a non-DEFAULT value into column %q", column)
	if isIdentity {
		return err.Hintf("Use OVERRIDING SYSTEM VALUE to override.")
	}
	return err
}

func generatedAlways(format string, column catalog.Column) *pgerr.Error {
	err := pgerr.New(pgerr.GeneratedAlways, format, column.Name)
	if column.Identity != "" {
		return err.Detailf("Column %q is an identity column defined as GENERATED ALWAYS.", column.Name)
	}
	return err.Detailf("Column %q is a generated column.", column.Name)
}

// checkUpdated is checkInserted for an assignment of SET.
func checkUpdated(column catalog.Column, value *pg.Node) error {
	multiple := value.GetMultiAssignRef()
	if fields := multiple.GetSource().GetRowExpr().GetArgs(); multiple != nil && int(multiple.Colno) <= len(fields) {
		value = fields[multiple.Colno-1]
	}
	if column.Generated == nil && column.Identity != catalog.Always || value.GetSetToDefault() != nil {
		return nil
	}
	return generatedAlways("column %q can only be updated to DEFAULT", column)
}

// copiedColumns returns the names of the columns that COPY carries, which are never a table's generated ones.
func copiedColumns(table *catalog.Object, named []string) (all []string, _ error) {
	for _, c := range table.Columns {
		if c.Generated != nil && slices.Contains(named, c.Name) {
			return nil, pgerr.New(pgerr.InvalidColumnReference, "column %q is a generated column", c.Name).
				Detailf("Generated columns cannot be used in COPY.")
		}
		if c.Generated == nil && !c.Hidden {
			all = append(all, c.Name)
		}
	}
	if len(named) > 0 {
		return named, nil
	}
	return all, nil
}
