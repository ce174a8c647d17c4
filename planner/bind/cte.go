package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// maxExpansions stops a chain of CTEs that each read the last twice from doubling the plan without end.
const maxExpansions = 5000

// cte is a query of WITH, linked to those that were in view where it was written.
type cte struct {
	*pg.CommonTableExpr
	outer *cte
	// bound is the plan made to check the definition. The first reference takes it.
	bound    *relation
	volatile bool
}

func (c *cte) find(name *pg.RangeVar) *cte {
	for ; c != nil && name.Schemaname == ""; c = c.outer {
		if c.Ctename == name.Relname {
			return c
		}
	}
	return nil
}

// with brings the queries of a WITH clause, which may be nil, into view.
func (b *Binder) with(clause *pg.WithClause) error {
	if clause.GetRecursive() {
		return pgerr.Unsupported("WITH RECURSIVE").At(clause.Location)
	}
	seen := map[string]bool{}
	for _, n := range clause.GetCtes() {
		definition := &cte{CommonTableExpr: n.GetCommonTableExpr(), outer: b.ctes}
		if seen[definition.Ctename] {
			return pgerr.New(pgerr.DuplicateAlias, "WITH query name %q specified more than once", definition.Ctename).
				At(definition.Location)
		}
		if definition.Ctequery.GetSelectStmt() == nil {
			return pgerr.Unsupported("a data-modifying statement in WITH").At(definition.Location)
		}
		r, err := b.expand(definition)
		if err != nil {
			return err
		}
		logical.Walk(r.node, func(n logical.Node) {
			logical.EachExpr(
				n,
				func(e *expr.Expr) { definition.volatile = definition.volatile || e.Volatility() == kernel.Volatile },
			)
		})
		seen[definition.Ctename], definition.bound, b.ctes = true, &r, definition
	}
	return nil
}

// expand returns a plan for one reference to a CTE, with columns of its own.
func (b *Binder) expand(definition *cte) (relation, error) {
	if r := definition.bound; r != nil {
		definition.bound = nil
		return *r, nil
	}
	if definition.volatile {
		return relation{}, pgerr.Unsupported("reading a WITH query that calls a volatile function twice").
			At(definition.Location)
	}
	if b.expansions++; b.expansions > maxExpansions {
		return relation{}, pgerr.New(pgerr.StatementTooComplex, "WITH queries are read more than %d times", maxExpansions).
			At(definition.Location)
	}
	defer func(inner *cte) { b.ctes = inner }(b.ctes)
	b.ctes = definition.outer
	r, err := b.typedQuery(definition.Ctequery.GetSelectStmt())
	if err == nil {
		r.columns, err = renamed(r.columns, definition.Ctename, words(definition.Aliascolnames))
	}
	return r, at(err, definition.Location)
}
