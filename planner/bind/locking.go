package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var strengths = map[pg.LockClauseStrength]logical.Strength{
	pg.LockClauseStrength_LCS_FORKEYSHARE:    logical.ForKeyShare,
	pg.LockClauseStrength_LCS_FORSHARE:       logical.ForShare,
	pg.LockClauseStrength_LCS_FORNOKEYUPDATE: logical.ForNoKeyUpdate,
	pg.LockClauseStrength_LCS_FORUPDATE:      logical.ForUpdate,
}

func lockingClauseOf(stmt *pg.SelectStmt) logical.Strength {
	return strengths[stmt.LockingClause[0].GetLockingClause().Strength]
}

// enterLocking checks where a locking clause stands. Until leave is called, views and CTEs are bound afresh, because
// the candidates are optimized by themselves, and that uses up a definition.
func (b *Binder) enterLocking(stmt *pg.SelectStmt) (leave func(), _ error) {
	clause := lockingClauseOf(stmt)
	switch {
	case b.standing != "":
		return nil, pgerr.Unsupported("%s in a %s", clause, b.standing).Hintf("Only a transaction can hold locks.")
	case stmt.Larg != nil:
		return nil, notAllowedWith(clause, "UNION/INTERSECT/EXCEPT")
	case stmt.ValuesLists != nil:
		return nil, pgerr.New(pgerr.FeatureNotSupported, "%s cannot be applied to VALUES", clause)
	}
	b.ctes = b.ctes.unbound()
	clear(b.inlining.views)
	return func() { clear(b.inlining.views) }, nil
}

// unbound returns a copy of the CTEs in view, which are bound again if they are read.
func (c *cte) unbound() *cte {
	copies := map[*cte]*cte{}
	for original := c; original != nil; original = original.outer {
		copies[original] = &cte{
			CommonTableExpr: original.CommonTableExpr, enclosing: original.enclosing,
			binding: original.binding && original.rows == nil,
		}
	}
	for original, fresh := range copies {
		fresh.outer, fresh.visible = copies[original.outer], copies[original.visible]
	}
	return copies[c]
}

func notAllowedWith(clause logical.Strength, what string) error {
	return pgerr.New(pgerr.FeatureNotSupported, "%s is not allowed with %s", clause, what)
}

// checkLockable refuses a SELECT whose rows are not those of its tables.
func (s *site) checkLockable(stmt *pg.SelectStmt) error {
	for _, r := range []refusal{
		{len(stmt.DistinctClause) > 0, "DISTINCT clause"},
		{len(stmt.GroupClause) > 0, "GROUP BY clause"},
		{stmt.HavingClause != nil, "HAVING clause"},
		{len(s.grouping.calls)+len(s.grouping.asked) > 0, "aggregate functions"},
		{len(s.windows.calls) > 0, "window functions"},
		{len(s.sets.pending) > 0, "set-returning functions in the target list"},
	} {
		if r.present {
			return notAllowedWith(lockingClauseOf(stmt), r.what)
		}
	}
	return nil
}

// locked is sorted for a SELECT that has a locking clause.
func (s *site) locked(d draft, order []orderItem, stmt *pg.SelectStmt) (_ draft, err error) {
	if err := s.checkLockable(stmt); err != nil {
		return d, err
	}
	if err := s.checkWindowClause(); err != nil {
		return d, err
	}
	l := &logical.Locking{Result: &catalog.Object{Kind: catalog.System, Name: "locked_rows"}}
	if l.Limit, err = s.rowCount(stmt.LimitCount, "LIMIT"); err != nil {
		return d, err
	}
	if l.Offset, err = s.rowCount(stmt.LimitOffset, "OFFSET"); err != nil {
		return d, err
	}
	items, err := s.lockedItems(stmt, d.node)
	if err != nil {
		return d, err
	}
	rows := logical.Extend(d.node, s.ids)
	for _, item := range order {
		l.Order = append(l.Order, logical.SortKey{Column: d.compute(rows, item.target), Order: item.Order})
	}
	// The rest of the select list is computed only for the rows that are locked, but a subquery would lose their order.
	read := logical.ColumnSet{}
	for i := range d.targets {
		if d.targets[i].value.HasSubquery() {
			d.compute(rows, d.targets[i])
		}
		read.AddRead(d.targets[i].value)
	}
	result := &logical.Scan{Relation: l.Result, Locking: l}
	for _, c := range rows.Node().Columns() {
		if read.Has(c) {
			result.Output, result.Ordinals = append(result.Output, c), append(result.Ordinals, len(result.Output))
			l.Result.Columns = append(l.Result.Columns, catalog.Column{Column: c.Column})
		}
	}
	columns := slices.Clone(result.Output)
	for _, item := range items {
		for _, t := range item.tables {
			locked := item.LockedTable
			for _, c := range t.columns {
				locked.Columns, columns = append(locked.Columns, len(columns)), append(columns, c)
			}
			locked.Table = t.table
			l.Tables = append(l.Tables, locked)
		}
	}
	l.Candidates = s.finish(relation{rows.Node(), columns})
	d.node = result
	return d, checkSelfContained(l, stmt)
}

// checkSelfContained refuses a SELECT that cannot be run by itself, ahead of its statement.
func checkSelfContained(l *logical.Locking, stmt *pg.SelectStmt) error {
	clause, count := lockingClauseOf(stmt), &logical.Sort{Input: logical.Unit(), Limit: l.Limit, Offset: l.Offset}
	switch {
	case len(logical.Free(l.Candidates.Root)) > 0:
		return pgerr.Unsupported("%s in a subquery that reads an outer query's columns", clause).
			Hintf("Lock the rows in a statement of their own first.")
	case stmt.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES:
		return pgerr.Unsupported("%s with WITH TIES", clause)
	case logical.HasExpr(count, (*expr.Expr).ReadsRow):
		return pgerr.Unsupported("%s with a LIMIT or OFFSET that is volatile or holds a subquery", clause)
	}
	return nil
}
