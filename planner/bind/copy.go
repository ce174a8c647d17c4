package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// CopyIn is the table side of COPY FROM.
type CopyIn struct {
	Table *catalog.Object
	// Columns are what the data holds, and Row makes the table's visible columns from them.
	Columns []types.Column
	Row     []*expr.Expr
}

// CopyIn binds the table and columns of COPY FROM.
func (b *Binder) CopyIn(stmt *pg.CopyStmt) (*CopyIn, error) {
	table, _, err := b.writable(stmt.Relation, catalog.Insert)
	if err != nil {
		return nil, err
	}
	names, err := copiedColumns(table, words(stmt.Attlist))
	if err != nil {
		return nil, err
	}
	named := make([]*pg.Node, len(names))
	for i, name := range names {
		named[i] = &pg.Node{Node: &pg.Node_ResTarget{ResTarget: &pg.ResTarget{Name: name, Location: -1}}}
	}
	targets, err := targetColumns(table, named)
	in := &CopyIn{Table: table}
	for i := range table.Visible() {
		in.Row = append(in.Row, defaultOf(table.Columns[i]))
	}
	for i, position := range targets[:min(len(targets), len(names))] {
		column := table.Columns[position].Column
		in.Columns, in.Row[position] = append(in.Columns, column), Relabelled(expr.Ref(i, column.Type))
	}
	return in, err
}

// CopyOut binds the query or the relation of COPY TO.
func (b *Binder) CopyOut(stmt *pg.CopyStmt) (logical.Query, error) {
	query := stmt.Query.GetSelectStmt()
	if stmt.Relation != nil {
		query = &pg.SelectStmt{FromClause: []*pg.Node{{Node: &pg.Node_RangeVar{RangeVar: stmt.Relation}}}}
		columns, err := b.copiedOut(stmt)
		if err != nil {
			return logical.Query{}, err
		}
		for _, column := range columns {
			query.TargetList = append(
				query.TargetList,
				pg.MakeResTargetNodeWithVal(pg.MakeColumnRefNode([]*pg.Node{column}, -1), -1),
			)
		}
	}
	if query == nil {
		return logical.Query{}, pgerr.Unsupported("COPY of anything but a relation or a SELECT")
	}
	return b.Query(query)
}

// copiedOut returns the columns that COPY TO takes from a relation.
func (b *Binder) copiedOut(stmt *pg.CopyStmt) (columns []*pg.Node, _ error) {
	relation, _, err := b.names.Relation(stmt.Relation)
	names := words(stmt.Attlist)
	switch {
	case err != nil:
		return nil, err
	case relation.Kind == catalog.Table:
		names, err = copiedColumns(relation, names)
	case len(names) == 0:
		names = relation.ColumnNames()
	}
	for _, name := range names {
		columns = append(columns, pg.MakeStrNode(name))
	}
	return columns, err
}
