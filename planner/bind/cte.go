package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// cte is a query of WITH, linked to those that were in view before it.
type cte struct {
	*pg.CommonTableExpr
	outer *cte
	// rows is nil until the query is bound. Under RECURSIVE that is when it is first read, in the context of
	// its clause: the CTEs and the enclosing query that are in view there.
	rows      *logical.Ref
	visible   *cte
	enclosing *site
	binding   bool
	// working is set while the recursive term is bound, which may read it once.
	working *logical.Working
	reads   int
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
	var defined []*cte
	for _, n := range clause.GetCtes() {
		c := &cte{CommonTableExpr: n.GetCommonTableExpr(), outer: b.ctes, visible: b.ctes, enclosing: b.outer}
		if b.used.ctes++; b.used.ctes > maxCTEs {
			return errTooManyCTEs.At(c.Location)
		}
		if slices.ContainsFunc(defined, func(earlier *cte) bool { return earlier.Ctename == c.Ctename }) {
			return pgerr.New(pgerr.DuplicateAlias, "WITH query name %q specified more than once", c.Ctename).At(c.Location)
		}
		if err := refuse(c.Location,
			refusal{c.Ctequery.GetSelectStmt() == nil, "a data-modifying statement in WITH"},
			refusal{c.SearchClause != nil || c.CycleClause != nil, "SEARCH or CYCLE"},
		); err != nil {
			return err
		}
		defined, b.ctes = append(defined, c), c
	}
	for i := 0; i < len(defined) && clause.Recursive; i++ {
		defined[i].visible = b.ctes
	}
	for _, c := range defined {
		if err := b.define(c); err != nil {
			return at(err, c.Location)
		}
	}
	return nil
}

func (b *Binder) define(c *cte) error {
	if c.rows != nil {
		return nil
	}
	defer func(ctes *cte, outer *site) { b.ctes, b.outer = ctes, outer }(b.ctes, b.outer)
	b.ctes, b.outer, c.binding = c.visible, c.enclosing, true
	query, bind := c.Ctequery.GetSelectStmt(), b.typedQuery
	if query.Op == pg.SetOperation_SETOP_UNION && c.visible.find(&pg.RangeVar{Relname: c.Ctename}) == c &&
		mentions(query.Rarg, c.Ctename) {
		bind = func(query *pg.SelectStmt) (relation, error) { return b.recursion(c, query) }
	}
	r, err := bind(query)
	if err != nil {
		return err
	}
	c.rows = &logical.Ref{Definition: &logical.Definition{Root: r.node}, Sources: r.columns}
	c.rows.Output, err = renamed(r.columns, c.Ctename, words(c.Aliascolnames))
	return err
}

// read returns a plan for one reference to a CTE, with columns of its own.
func (b *Binder) read(c *cte, name *pg.RangeVar) (relation, error) {
	invalid := func(format string) (relation, error) {
		return relation{}, pgerr.New(pgerr.InvalidRecursion, format, c.Ctename).At(name.Location)
	}
	switch {
	case c.working != nil && c.reads > 0:
		return invalid("recursive reference to query %q must not appear more than once")
	case c.working != nil && b.outer != c.enclosing && b.outer.clause == "FROM":
		return relation{}, pgerr.Unsupported("a recursive reference in a LATERAL subquery").At(name.Location)
	case c.working != nil && b.outer != c.enclosing:
		return invalid("recursive reference to query %q must not appear within a subquery")
	case c.working != nil:
		c.reads++
		return relation{c.working, c.working.Output}, nil
	case c.rows == nil && c.binding:
		return invalid("recursive query %q does not have the form non-recursive-term UNION [ALL] recursive-term")
	}
	if err := b.define(c); err != nil {
		return relation{}, err
	}
	ref := c.rows.Again(b.ids)
	return relation{ref, ref.Output}, nil
}
