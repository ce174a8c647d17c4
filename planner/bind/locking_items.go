package bind

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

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
	// tables is what it comes to, through any views and subqueries.
	tables []exposed
}

// lockedItems returns the items that the locking clauses apply to. Where several apply, the strictest counts.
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
		if err := s.findTables(item, from); err != nil {
			return nil, at(err, cmp.Or(item.named, item.syntax.GetRangeVar(), &pg.RangeVar{Location: -1}).Location)
		}
		locked = append(locked, item)
	}
	return locked, nil
}

func appendItems(items []*lockedItem, n *pg.Node, nullable bool) []*lockedItem {
	if j := n.GetJoinExpr(); j != nil && j.Alias == nil {
		full := nullable || j.Jointype == pg.JoinType_JOIN_FULL
		items = appendItems(items, j.Larg, full || j.Jointype == pg.JoinType_JOIN_RIGHT)
		return appendItems(items, j.Rarg, full || j.Jointype == pg.JoinType_JOIN_LEFT)
	}
	if sample := n.GetRangeTableSample(); sample != nil {
		n = sample.Relation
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

// findTables gives an item its tables, unless it is one that has no rows to lock.
func (s *site) findTables(item *lockedItem, from logical.Node) (err error) {
	e := exposing{s.Binder, item.Strength}
	name, function := item.syntax.GetRangeVar(), item.syntax.GetRangeFunction()
	switch {
	case name != nil && s.ctes.find(name) != nil:
		return item.passOver("a WITH query")
	case function != nil && !isWindowing(function):
		return item.passOver("a function")
	case item.syntax.GetRangeSubselect().GetSubquery().GetSelectStmt().GetValuesLists() != nil:
		return nil
	case item.nullable:
		return errNullableSide(item.Strength)
	case name == nil && item.syntax.GetRangeSubselect() == nil:
		return e.cannotReach("a window or an aliased join")
	}
	qualifier := []string{item.name}
	if name.GetAlias() == nil && name.GetSchemaname() != "" {
		qualifier = []string{name.Schemaname, item.name}
	}
	t, err := s.scope.table(qualifier)
	if err != nil || len(t.columns) == 0 {
		return e.cannotReach("an item with no name or no columns")
	}
	item.tables, err = e.item(from, t.columns[0].ID)
	return err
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
