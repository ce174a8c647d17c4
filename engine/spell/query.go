package spell

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/parser"
)

// Query returns the query of a plain or materialized view, with the view's names for its columns and no semicolon.
func (p Printer) Query(view *catalog.Object) (string, error) {
	q, err := p.queryOf(view)
	if err != nil {
		return "", err
	}
	if !q.namesColumns {
		q.text = withColumnNames(q.text, view)
	}
	return q.text + when(q.onClose, emitOnClose), nil
}

func withColumnNames(query string, view *catalog.Object) string {
	return "SELECT * FROM (" + query + ") AS " + quote(view.Name) + "(" + quoteAll(view.ColumnNames()) + ")"
}

const emitOnClose = " EMIT ON WINDOW CLOSE"

// query is that of a view or sink, brought up to date.
type query struct {
	// statement is the tree of the whole definition, as it was written.
	statement any
	text      string
	// isRelation says that the text is only the name after a sink's FROM.
	isRelation bool
	// namesColumns says that the query is sure to give its columns the names that they have.
	namesColumns bool
	onClose      bool
}

func parse(o *catalog.Object) (any, error) {
	statements, err := parser.Parse(o.SQL)
	if err != nil {
		return nil, err
	}
	return statements[0].Node, nil
}

func (p Printer) queryOf(o *catalog.Object) (q query, err error) {
	if q.statement, err = parse(o); err != nil {
		return q, err
	}
	var tree *pg.SelectStmt
	var name *pg.RangeVar
	enders := []string{"EMIT ON WINDOW CLOSE"}
	switch stmt := q.statement.(type) {
	case *pg.ViewStmt:
		tree, name = stmt.Query.GetSelectStmt(), stmt.View
	case *parser.CreateView:
		tree, name, q.onClose = stmt.Query, stmt.Name, stmt.OnClose != nil
	case *parser.CreateSink:
		tree, name, q.onClose = stmt.Query, stmt.Name, stmt.OnClose != nil
		enders = append(enders, "WITH (", "FORMAT _ ENCODE")
	}
	r := p.revise(o, o.SQL, tree)
	head := r.Draft.Name(name.Location).End
	start := r.After(head, "AS", "FROM")
	q.isRelation, q.namesColumns = start == r.After(head, "FROM"), slices.Equal(r.outputs(tree), o.ColumnNames())
	q.text = r.Text(r.WithoutData(r.Until(start, enders...)))
	if q.isRelation && !parser.IsName(q.text) {
		q.text, q.isRelation = "SELECT * FROM "+q.text, false
	}
	if stmt, ok := q.statement.(*pg.ViewStmt); ok && r.After(0, "RECURSIVE VIEW") > 0 {
		title, columns := quote(stmt.View.Relname), quoteAll(wordsOf(stmt.Aliases))
		q.text = "WITH RECURSIVE " + title + "(" + columns + ") AS (" + q.text + ") SELECT " + columns + " FROM " + title
	}
	return q, r.err
}
