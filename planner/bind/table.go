package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxColumns is PostgreSQL's limit.
const maxColumns = 1600

// Table binds the columns and constraints of CREATE TABLE into the table.
func (b *Binder) Table(stmt *pg.CreateStmt, table *catalog.Object) error {
	if err := refuse(stmt.Relation.Location,
		refusal{stmt.Relation.Relpersistence != "p", "a temporary or unlogged table"},
		refusal{len(stmt.InhRelations) > 0 || stmt.Partspec != nil, "inheritance or partitioning"},
		refusal{stmt.OfTypename != nil, "a typed table"},
		refusal{len(stmt.Options) > 0, "WITH (...) on a table"},
		refusal{stmt.Tablespacename != "" || stmt.AccessMethod != "", "TABLESPACE or USING"},
		refusal{stmt.Oncommit > pg.OnCommitAction_ONCOMMIT_NOOP, "ON COMMIT"},
	); err != nil {
		return err
	}
	b.AcceptParameters = false
	for _, element := range stmt.TableElts {
		if definition := element.GetColumnDef(); definition != nil {
			if err := b.tableColumn(table, definition); err != nil {
				return at(err, definition.Location)
			}
		} else if element.GetConstraint() == nil {
			return pgerr.Unsupported("CREATE TABLE ... LIKE").At(stmt.Relation.Location)
		}
	}
	for _, element := range stmt.TableElts {
		if constraint := element.GetConstraint(); constraint != nil {
			if err := addKey(table, constraint, words(constraint.Keys)); err != nil {
				return at(err, constraint.Location)
			}
		}
	}
	if table.Keys == nil {
		table.Keys = [][]int{{len(table.Columns)}}
		table.Columns = append(
			table.Columns,
			catalog.Column{Column: types.Column{Name: "row number", Type: types.Int8.Type()}, Hidden: true},
		)
	}
	table.Layout = catalog.Layout{Form: catalog.Keyed, Key: table.Keys[0]}
	return nil
}

func (b *Binder) tableColumn(table *catalog.Object, definition *pg.ColumnDef) error {
	if definition.CollClause != nil || definition.Compression != "" || definition.StorageName != "" {
		return pgerr.Unsupported("COLLATE, COMPRESSION or STORAGE on a column")
	}
	t, err := typeNamed(definition.TypeName)
	if err != nil {
		return err
	}
	if err := addColumn(table, catalog.Column{Column: types.Column{Name: definition.Colname, Type: t}}); err != nil {
		return err
	}
	column, nullable := &table.Columns[len(table.Columns)-1], false
	for _, n := range definition.Constraints {
		switch constraint := n.GetConstraint(); constraint.Contype {
		case pg.ConstrType_CONSTR_NULL:
			nullable = true
		case pg.ConstrType_CONSTR_NOTNULL:
			column.NotNull = true
		case pg.ConstrType_CONSTR_DEFAULT:
			err = b.setDefault(column, constraint.RawExpr)
		default:
			err = addKey(table, constraint, []string{column.Name})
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

func (b *Binder) setDefault(column *catalog.Column, value *pg.Node) (err error) {
	if column.Default != nil {
		return pgerr.New(pgerr.SyntaxError, "multiple default values specified for column %q", column.Name)
	}
	column.Default, err = b.in(scope{}, "DEFAULT expressions").assigned(value, *column)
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

// addKey applies a constraint, which must be a primary key, to the named columns.
func addKey(table *catalog.Object, constraint *pg.Constraint, names []string) error {
	switch {
	case constraint.Contype != pg.ConstrType_CONSTR_PRIMARY:
		kind := strings.NewReplacer("CONSTR_", "", "ATTR_", "", "FOREIGN", "FOREIGN KEY", "_", " ").
			Replace(constraint.Contype.String())
		return pgerr.Unsupported("the constraint %s", kind).Hintf("A table takes PRIMARY KEY, NOT NULL and DEFAULT.")
	case constraint.Deferrable || len(constraint.Including) > 0 || len(constraint.Options) > 0 ||
		constraint.Indexname+constraint.Indexspace != "":
		return pgerr.Unsupported("an option on a primary key")
	case table.Keys != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", table.Name)
	}
	var key []int
	for _, name := range names {
		position, ok := table.ColumnNamed(name)
		if !ok {
			return pgerr.New(pgerr.UndefinedColumn, "column %q named in key does not exist", name).
				Suggest(name, table.ColumnNames())
		}
		if slices.Contains(key, position) {
			return pgerr.New(pgerr.DuplicateColumn, "column %q appears twice in primary key constraint", name)
		}
		key, table.Columns[position].NotNull = append(key, position), true
	}
	table.Keys, table.KeyName = [][]int{key}, cmp.Or(constraint.Conname, table.Name+"_pkey")
	return nil
}
