package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// PlainView checks the query of CREATE VIEW, and gives the view its columns and uses.
func (b *Binder) PlainView(stmt *pg.ViewStmt, view *catalog.Object) error {
	if err := refuse(stmt.View.Location,
		refusal{stmt.View.Relpersistence != "p", "a temporary or unlogged view"},
		refusal{len(stmt.Options) > 0, "a view with options"},
		refusal{stmt.WithCheckOption != pg.ViewCheckOption_NO_CHECK_OPTION, "WITH CHECK OPTION"},
	); err != nil {
		return err
	}
	b.AcceptParameters, b.Unchecked, b.inlining.open = false, true, []*catalog.Object{view}
	r, err := b.typedQuery(stmt.Query.GetSelectStmt())
	if err != nil {
		return err
	}
	if r.columns, err = renamed(r.columns, view.Name, words(stmt.Aliases)); err != nil {
		return pgerr.New(pgerr.SyntaxError, "CREATE VIEW specifies more column names than columns")
	}
	for _, c := range r.columns {
		if err := addColumn(view, catalog.Column{Column: c.Column}); err != nil {
			return err
		}
	}
	view.Uses, view.Inlined = b.inlining.uses, b.inlining.named()
	return nil
}

// readView binds one reference to a plain view.
func (b *Binder) readView(view *catalog.Object, name *pg.RangeVar) (input, error) {
	rows, err := b.viewRows(view)
	if err != nil {
		return input{}, at(err, name.Location)
	}
	ref := rows.Again(b.ids)
	node, t := b.asUsed(view, ref, ref.Output)
	return aliased(node, t, name.Alias)
}

// QueryOf binds all the rows and columns of a plain view.
func (b *Binder) QueryOf(view *catalog.Object) (logical.Query, error) {
	rows, err := b.viewRows(view)
	if err != nil {
		return logical.Query{}, err
	}
	ref := rows.Again(b.ids)
	return b.finish(relation{ref, ref.Output}), nil
}

// viewRows returns a view's plan. All references share one, unless each must draw its own volatile values.
func (b *Binder) viewRows(view *catalog.Object) (*logical.Ref, error) {
	rows := b.inlining.views[view.ID]
	if rows != nil {
		return rows, nil
	}
	err := b.reopen(view, func(stmt any) error {
		r, err := b.typedQuery(stmt.(*pg.ViewStmt).Query.GetSelectStmt())
		rows = &logical.Ref{Definition: &logical.Definition{Root: r.node}, Sources: r.columns, Output: r.columns}
		return err
	})
	if err == nil && !logical.Contains(rows, func(n logical.Node) bool { return logical.HasExpr(n, isVolatile) }) {
		b.inlining.views[view.ID] = rows
	}
	return rows, err
}

func isVolatile(e *expr.Expr) bool { return e.Volatility() == kernel.Volatile }
