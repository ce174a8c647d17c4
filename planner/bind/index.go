package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxIndexColumns is PostgreSQL's limit.
const maxIndexColumns = 32

// Index is a bound CREATE INDEX or UNIQUE constraint.
type Index struct {
	// Name is empty if none was given.
	Name string
	catalog.Indexing
	Orders []batch.Order
}

// IndexOn binds CREATE INDEX on a relation. INCLUDE asks for nothing, since an index has every column.
func IndexOn(stmt *pg.IndexStmt, relation *catalog.Object) (Index, error) {
	index := Index{Name: stmt.Idxname, Indexing: catalog.Indexing{Unique: stmt.Unique, NullsEqual: stmt.NullsNotDistinct}}
	if relation.Kind != catalog.Table && relation.Kind != catalog.View {
		return index, pgerr.New(pgerr.WrongObjectType, "cannot create index on relation %q", relation.Name).
			Detailf("This operation is not supported for %ss.", relation.Kind)
	}
	if err := refuse(-1,
		refusal{stmt.AccessMethod != "btree", "the index method " + stmt.AccessMethod},
		refusal{stmt.WhereClause != nil, "a partial index"},
		refusal{len(stmt.Options) > 0 || stmt.TableSpace != "", "WITH (...) or TABLESPACE on an index"},
	); err != nil {
		return index, err
	}
	if len(stmt.IndexParams) > maxIndexColumns {
		return index, pgerr.New(pgerr.TooManyColumns, "cannot use more than %d columns in an index", maxIndexColumns)
	}
	for i, n := range slices.Concat(stmt.IndexParams, stmt.IndexIncludingParams) {
		position, err := indexColumn(n.GetIndexElem(), relation)
		if err != nil {
			return index, err
		}
		if i < len(stmt.IndexParams) {
			if err := checkIndexable(relation.Columns[position]); err != nil {
				return index, err
			}
			index.Columns, index.Orders = append(index.Columns, position), append(index.Orders, indexOrder(n.GetIndexElem()))
		}
	}
	if index.Unique && !relation.IsDerived() {
		return index, checkKey(relation, index.Columns)
	}
	// Nothing could refuse the write that made two rows of a view clash.
	proven := logical.Translate(relation.Keys, index.Columns, index.Columns) != nil
	if index.Unique && !proven {
		return index, pgerr.Unsupported("a unique index on columns that the view's query does not make unique").
			Hintf("Leave out UNIQUE, or index all the columns of its GROUP BY or of its tables' primary keys.")
	}
	return index, nil
}

func indexColumn(element *pg.IndexElem, relation *catalog.Object) (int, error) {
	if element.Expr != nil {
		return 0, pgerr.Unsupported("an index on an expression").At(locationOf(element.Expr)).
			Hintf("Compute the expression in a materialized view, and index that.")
	}
	position, ok := relation.ColumnNamed(element.Name)
	if !ok {
		return 0, pgerr.New(pgerr.UndefinedColumn, "column %q does not exist", element.Name).
			Suggest(element.Name, relation.ColumnNames())
	}
	return position, checkIndexOrdering(element, relation.Columns[position].Type.Kind)
}

// checkIndexable refuses json, which has no equality.
func checkIndexable(column catalog.Column) error {
	if column.Type.Kind != types.JSONKind {
		return nil
	}
	return pgerr.New(pgerr.UndefinedObject, `data type json has no default operator class for access method "btree"`).
		Hintf("Use jsonb for the column %q.", column.Name)
}

func indexOrder(element *pg.IndexElem) batch.Order {
	descending := element.Ordering == pg.SortByDir_SORTBY_DESC
	return batch.Order{
		Descending: descending,
		NullsFirst: element.NullsOrdering == pg.SortByNulls_SORTBY_NULLS_FIRST ||
			descending && element.NullsOrdering != pg.SortByNulls_SORTBY_NULLS_LAST,
	}
}

// RelationName returns a dotted name, as DROP gives it, in the form that other statements do.
func RelationName(parts []*pg.Node) *pg.RangeVar {
	names := append([]string{"", ""}, words(parts)...)
	last := len(names) - 1
	return &pg.RangeVar{
		Catalogname: strings.Join(names[min(2, last-2):last-1], "."),
		Schemaname:  names[last-1], Relname: names[last], Location: -1,
	}
}
