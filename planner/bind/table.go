package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxColumns is PostgreSQL's limit.
const maxColumns = 1600

// Table binds the columns, watermark and constraints of CREATE TABLE into the table.
func (b *Binder) Table(create *parser.CreateTable, table *catalog.Object) error {
	stmt := create.Definition
	if err := tableOptions(stmt, table); err != nil {
		return err
	}
	b.AcceptParameters, table.AppendOnly = false, create.AppendOnly
	for _, element := range stmt.TableElts {
		if definition := element.GetColumnDef(); definition != nil {
			if err := b.tableColumn(table, definition); err != nil {
				return at(err, definition.Location)
			}
		} else if element.GetConstraint() == nil {
			return pgerr.Unsupported("CREATE TABLE ... LIKE").At(stmt.Relation.Location)
		}
	}
	if err := b.generateColumns(stmt, table); err != nil {
		return err
	}
	if err := b.tableWatermark(table, create.Watermark); err != nil {
		return err
	}
	for _, c := range constraintsOf(stmt) {
		if err := b.constrain(table, c); err != nil {
			return at(err, c.Location)
		}
	}
	for i := range table.Checks {
		table.Checks[i].NotValid = false // there are no rows to leave unchecked
	}
	layOut(table)
	return nil
}

var commitActions = map[pg.OnCommitAction]catalog.OnCommit{
	pg.OnCommitAction_ONCOMMIT_DELETE_ROWS: catalog.DeleteRows, pg.OnCommitAction_ONCOMMIT_DROP: catalog.DropTable,
}

func tableOptions(stmt *pg.CreateStmt, table *catalog.Object) error {
	if stmt.Oncommit > pg.OnCommitAction_ONCOMMIT_NOOP && stmt.Relation.Relpersistence != "t" {
		return pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	table.OnCommit = commitActions[stmt.Oncommit]
	return refuse(stmt.Relation.Location,
		refusal{stmt.Relation.Relpersistence == "u", "an unlogged table"},
		refusal{len(stmt.InhRelations) > 0 || stmt.Partspec != nil, "inheritance or partitioning"},
		refusal{stmt.OfTypename != nil, "a typed table"},
		refusal{len(stmt.Options) > 0, "WITH (...) on a table"},
		refusal{stmt.Tablespacename != "" || stmt.AccessMethod != "", "TABLESPACE or USING"},
	)
}

// layOut stores a table under its primary key or, if it has none, a row number.
func layOut(table *catalog.Object) {
	if table.Keys == nil {
		table.Keys = [][]int{{len(table.Columns)}}
		table.Columns = append(
			table.Columns,
			catalog.Column{Column: types.Column{Name: "row number", Type: types.Int8.Type()}, Hidden: true},
		)
	}
	table.Layout = catalog.Layout{Form: catalog.Keyed, Key: table.Keys[0]}
}

func (b *Binder) tableColumn(table *catalog.Object, definition *pg.ColumnDef) (err error) {
	if definition.Compression != "" || definition.StorageName != "" {
		return pgerr.Unsupported("COMPRESSION or STORAGE on a column")
	}
	if err := addColumn(table, catalog.Column{Column: types.Column{Name: definition.Colname}}); err != nil {
		return err
	}
	if err := checkValueClauses(table, definition); err != nil {
		return err
	}
	column, nullable := &table.Columns[len(table.Columns)-1], false
	_, column.NotNull = serialKind(definition.TypeName)
	if definition.TypeName != nil {
		if column.Type, err = b.columnType(definition.TypeName); err != nil {
			return err
		}
		if err := cmp.Or(checkStorable(*column), checkColumnCollation(definition, column.Type.Kind)); err != nil {
			return err
		}
	}
	for _, n := range definition.Constraints {
		switch constraint := n.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL, pg.ConstrType_CONSTR_PRIMARY:
			column.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			err = b.setDefault(column, constraint.RawExpr)
		case pg.ConstrType_CONSTR_IDENTITY:
			err = setIdentity(column, constraint)
		}
		if err == nil && nullable && column.NotNull {
			err = pgerr.New(
				pgerr.SyntaxError,
				"conflicting NULL/NOT NULL declarations for column %q of table %q",
				column.Name,
				table.Name,
			)
		}
		if err != nil {
			return at(err, locationOf(n))
		}
	}
	return nil
}

func checkStorable(column catalog.Column) error {
	if kind, _ := column.Type.Kind.Element(); kind == types.RecordKind || kind == types.Void {
		return pgerr.New(pgerr.InvalidTableDefinition, "column %q has pseudo-type %s", column.Name, column.Type)
	}
	return checkLasting(column.Type)
}

func (b *Binder) setDefault(column *catalog.Column, value *pg.Node) (err error) {
	defer b.keepRegs()()
	column.Default, err = b.standalone(scope{}, "DEFAULT expressions").assigned(value, *column)
	return err
}

// addColumn appends a column to a relation that is being defined.
func addColumn(relation *catalog.Object, column catalog.Column) error {
	if _, taken := relation.ColumnNamed(column.Name); taken {
		return pgerr.New(pgerr.DuplicateColumn, "column %q specified more than once", column.Name)
	}
	if len(relation.Columns) == maxColumns {
		return pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	relation.Columns = append(relation.Columns, column)
	return nil
}
