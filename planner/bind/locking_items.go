package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// lockedItem is an item of FROM, as the locking clauses see it.
type lockedItem struct {
	logical.LockedTable
	name     string
	syntax   *pg.Node
	nullable bool
	// named is set if an OF names the item.
	named *pg.RangeVar
	scan  *logical.Scan
}

// lockedItems returns the tables that the locking clauses apply to. Where several apply, the strictest counts.
func (s *site) lockedItems(stmt *pg.SelectStmt, from logical.Node) (locked []*lockedItem, _ error) {
	var items []*lockedItem
	for _, n := range stmt.FromClause {
		items = appendItems(items, n, false)
	}
	for _, n := range stmt.LockingClause {
		clause := n.GetLockingClause()
		chosen, err := itemsUnder(clause, items)
		if err != nil {
			return nil, err
		}
		for _, item := range chosen {
			item.Strength = max(item.Strength, strengths[clause.Strength])
			item.NoWait = item.NoWait || clause.WaitPolicy == pg.LockWaitPolicy_LockWaitError
			item.SkipLocked = item.SkipLocked || clause.WaitPolicy == pg.LockWaitPolicy_LockWaitSkip
		}
	}
	for _, item := range items {
		if item.Strength == 0 {
			continue
		}
		if err := s.findTable(item, from); err != nil {
			return nil, at(err, cmp.Or(item.named, item.syntax.GetRangeVar(), &pg.RangeVar{Location: -1}).Location)
		}
		if item.scan != nil {
			locked = append(locked, item)
		}
	}
	return locked, nil
}

func appendItems(items []*lockedItem, n *pg.Node, nullable bool) []*lockedItem {
	if j := n.GetJoinExpr(); j != nil && j.Alias == nil {
		full := nullable || j.Jointype == pg.JoinType_JOIN_FULL
		items = appendItems(items, j.Larg, full || j.Jointype == pg.JoinType_JOIN_RIGHT)
		return appendItems(items, j.Rarg, full || j.Jointype == pg.JoinType_JOIN_LEFT)
	}
	alias := cmp.Or(n.GetRangeVar().GetAlias(), n.GetRangeSubselect().GetAlias(), n.GetRangeFunction().GetAlias(),
		n.GetJoinExpr().GetAlias())
	name := cmp.Or(alias.GetAliasname(), n.GetRangeVar().GetRelname())
	return append(items, &lockedItem{name: name, syntax: n, nullable: nullable})
}

// itemsUnder returns the items that a clause names, or all if it names none.
func itemsUnder(clause *pg.LockingClause, items []*lockedItem) (chosen []*lockedItem, _ error) {
	if len(clause.LockedRels) == 0 {
		return items, nil
	}
	for _, n := range clause.LockedRels {
		name, asked := n.GetRangeVar(), strengths[clause.Strength]
		i := slices.IndexFunc(items, func(item *lockedItem) bool { return item.name == name.Relname })
		switch {
		case name.Schemaname != "":
			return nil, pgerr.New(pgerr.SyntaxError, "%s must specify unqualified relation names", asked).At(name.Location)
		case i < 0:
			return nil, pgerr.New(pgerr.UndefinedTable, "relation %q in %s clause not found in FROM clause",
				name.Relname, asked).At(name.Location)
		}
		items[i].named, chosen = name, append(chosen, items[i])
	}
	return chosen, nil
}

// findTable gives an item its table and scan, unless it is one that has no rows to lock.
func (s *site) findTable(item *lockedItem, from logical.Node) error {
	name, function := item.syntax.GetRangeVar(), item.syntax.GetRangeFunction()
	switch {
	case name != nil && s.ctes.find(name) != nil:
		return item.passOver("a WITH query")
	case function != nil && !isWindowing(function):
		return item.passOver("a function")
	case item.syntax.GetRangeSubselect().GetSubquery().GetSelectStmt().GetValuesLists() != nil:
		return nil
	case item.nullable:
		return pgerr.New(pgerr.FeatureNotSupported, "%s cannot be applied to the nullable side of an outer join",
			item.Strength)
	case name != nil:
		item.scan = s.scanNamed(item.name, name, from)
	}
	if item.scan == nil {
		return pgerr.Unsupported("%s through a view, a subquery, a window or an aliased join", item.Strength).
			Hintf("Put the clause in the query that names the table, or name the tables to lock with OF.")
	}
	if item.Table = item.scan.Relation; item.Table.Kind != catalog.Table || item.Table.IsDerived() {
		return pgerr.New(pgerr.WrongObjectType, "cannot lock rows in %s %q", item.Table.Kind, item.Table.Name).
			Hintf("Only the rows of a table that takes writes can be locked.")
	}
	return nil
}

// passOver is for an item that a clause leaves alone, and so must not name.
func (item *lockedItem) passOver(what string) error {
	if item.named == nil {
		return nil
	}
	return pgerr.New(pgerr.FeatureNotSupported, "%s cannot be applied to %s", item.Strength, what)
}

func isWindowing(item *pg.RangeFunction) bool {
	name := words(item.Functions[0].GetList().Items[0].GetFuncCall().GetFuncname())
	if len(name) != 1 {
		return false
	}
	_, ok := windowingNamed(name[0])
	return ok
}

// scanNamed returns the scan that gives the columns of a relation in FROM, or nil if it is a plain view.
func (s *site) scanNamed(name string, written *pg.RangeVar, from logical.Node) (found *logical.Scan) {
	qualifier := []string{name}
	if written.Alias == nil && written.Schemaname != "" {
		qualifier = []string{written.Schemaname, name}
	}
	t, err := s.scope.table(qualifier)
	if err != nil || len(t.columns) == 0 {
		return nil
	}
	logical.Walk(from, func(n logical.Node) {
		if scan, ok := n.(*logical.Scan); ok && logical.IndexOf(scan.Output, t.columns[0].ID) >= 0 {
			found = scan
		}
	})
	return found
}
