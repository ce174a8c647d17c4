package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/parser"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Standing binds the query of a view or sink, refusing what cannot be kept fresh, and gives the relation
// its columns and inputs. Names, if any, are for the first columns.
func (b *Binder) Standing(stmt *pg.SelectStmt, names []parser.Name, relation *catalog.Object) (logical.Query, error) {
	b.standing, b.AcceptParameters = relation.Kind, false
	q, err := b.Query(stmt)
	if q.Standing = true; err != nil {
		return q, err
	}
	if len(names) > len(q.Columns) {
		return q, pgerr.New(pgerr.SyntaxError, "too many column names were specified").At(names[len(q.Columns)].Location)
	}
	for i, c := range q.Columns {
		if i < len(names) {
			c.Name = names[i].Text
		}
		if err := checkLasting(c.Type); err != nil {
			return q, err
		}
		if err := addColumn(relation, catalog.Column{Column: c.Column}); err != nil {
			return q, pgerr.From(err).Hintf("Give the columns different names with AS.")
		}
	}
	for _, subquery := range q.Subqueries {
		err = cmp.Or(err, examine(subquery.Root, relation, true))
	}
	return q, cmp.Or(err, examine(q.Root, relation, false))
}

// checkVolatility refuses a function whose result the relation being defined could not keep true.
func (b *Binder) checkVolatility(f *functions.Resolved) error {
	if (b.standing == catalog.View || b.standing == catalog.Sink) && logical.IsClock(expr.Apply(f)) {
		// The optimizer has the last word on a comparison, but knows no position to point at.
		if b.comparing == 0 {
			return logical.ErrClock
		}
		return nil
	}
	if b.standing != "" && f.Volatility == kernel.Stable ||
		b.standing == catalog.Source && f.Volatility == kernel.Volatile {
		return pgerr.Unsupported("%s() in a %s", f.Name, b.standing).Hintf(
			"Its result can change while its input does not. " +
				"Call it in the query that reads the result, or store its value with the row.")
	}
	return nil
}

// examine notes the relations that a plan reads, and refuses a volatile function whose result would have to
// be found again to be retracted.
func examine(root logical.Node, relation *catalog.Object, nested bool) (err error) {
	logical.WalkAll(root, func(n logical.Node) {
		if scan, ok := n.(*logical.Scan); ok && scan.Relation != catalog.Rejections &&
			!slices.Contains(relation.Inputs, scan.Relation.ID) {
			relation.Inputs = append(relation.Inputs, scan.Relation.ID)
		}
		if !logical.HasExpr(n, func(e *expr.Expr) bool { return e.Volatility() == kernel.Volatile }) {
			return
		}
		evaluatedOnce := logical.AppendOnly(n)
		if _, aggregates := n.(*logical.Aggregate); aggregates && !logical.HasExpr(n, (*expr.Expr).HasSubquery) {
			evaluatedOnce = logical.AppendOnly(n.Inputs()[0])
		}
		if nested || !evaluatedOnce || len(logical.Free(n)) > 0 {
			err = pgerr.Unsupported("a volatile function in a %s, over rows that can change or go,", relation.Kind).
				Hintf("Store its value with the row, as a column's DEFAULT does, or call it directly on a source's rows.")
		}
	})
	return err
}
