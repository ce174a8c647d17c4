package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// TableAs binds CREATE TABLE AS. It gives the table its columns, and returns the query for its rows.
func (b *Binder) TableAs(stmt *pg.CreateTableAsStmt, table *catalog.Object) (q logical.Query, err error) {
	into, query := stmt.Into, stmt.Query.GetSelectStmt()
	if query == nil || stmt.Objtype != pg.ObjectType_OBJECT_TABLE {
		return q, pgerr.Unsupported("this form of CREATE ... AS").At(into.Rel.Location)
	}
	if err := tableOptions(&pg.CreateStmt{
		Relation: into.Rel, Options: into.Options, Oncommit: into.OnCommit,
		Tablespacename: into.TableSpaceName, AccessMethod: into.AccessMethod,
	}, table); err != nil {
		return q, err
	}
	if q, err = b.Query(query); err != nil {
		return q, err
	}
	names := words(into.ColNames)
	if len(names) > len(q.Columns) {
		return q, pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	for i, c := range q.Columns {
		if i < len(names) {
			c.Name = names[i]
		}
		if err := cmp.Or(checkLasting(c.Type), addColumn(table, catalog.Column{Column: c.Column})); err != nil {
			return q, err
		}
	}
	layOut(table)
	return q, nil
}

// SelectInto returns the CREATE TABLE AS that a SELECT ... INTO stands for, or nil for any other SELECT.
func SelectInto(stmt *pg.SelectStmt) *pg.CreateTableAsStmt {
	into := firstSelect(stmt).IntoClause
	if into == nil {
		return nil
	}
	stmt = proto.CloneOf(stmt)
	firstSelect(stmt).IntoClause = nil
	return &pg.CreateTableAsStmt{
		Objtype: pg.ObjectType_OBJECT_TABLE, Into: into, Query: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: stmt}},
	}
}

// firstSelect returns the leftmost operand of a set operation, or any other query as it is.
func firstSelect(stmt *pg.SelectStmt) *pg.SelectStmt {
	for stmt.Larg != nil {
		stmt = stmt.Larg
	}
	return stmt
}
