package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Standing binds the query of a view or sink, refusing what cannot be kept fresh, and gives the relation
// its columns and inputs. Names, if any, are for the first columns.
func (b *Binder) Standing(stmt *pg.SelectStmt, names []parser.Name, relation *catalog.Object) (logical.Query, error) {
	b.standing, b.AcceptParameters = relation.Kind, false
	q, err := b.Query(stmt)
	if err != nil {
		return q, err
	}
	if len(names) > len(q.Columns) {
		return q, pgerr.New(pgerr.SyntaxError, "too many column names were specified").At(names[len(q.Columns)].Location)
	}
	for i, c := range q.Columns {
		if i < len(names) {
			c.Name = names[i].Text
		}
		if err := addColumn(relation, catalog.Column{Column: c.Column}); err != nil {
			return q, pgerr.From(err).Hintf("Give the columns different names with AS.")
		}
	}
	logical.Walk(q.Root, func(n logical.Node) {
		if scan, ok := n.(*logical.Scan); ok && !slices.Contains(relation.Inputs, scan.Relation.ID) {
			relation.Inputs = append(relation.Inputs, scan.Relation.ID)
		}
	})
	return q, nil
}
