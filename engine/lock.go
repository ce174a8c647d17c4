package engine

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// lockTables runs LOCK. It fixes no epoch, so a repeatable transaction can lock first and then read the latest.
func (x *execution) lockTables(stmt *pg.LockStmt) (string, error) {
	const tag = "LOCK TABLE"
	if !x.block.explicit && !x.block.scripted {
		return "", outsideBlock(tag)
	}
	patience := txn.Wait
	if stmt.Nowait {
		patience = txn.Refuse
	}
	for _, name := range stmt.Relations {
		o, _, err := x.lookup(name.GetRangeVar())
		if err != nil {
			return "", err
		}
		if o.Kind != catalog.Table && o.Kind != catalog.PlainView {
			return "", pgerr.New(pgerr.WrongObjectType, "cannot lock relation %q", o.Name).At(name.GetRangeVar().Location).
				Detailf("It is %s, and only tables and plain views can be locked.", o.Kind.WithArticle())
		}
		if err := x.lockThrough(o, x.actor(), locks.Mode(stmt.Mode), patience, map[catalog.ID]bool{}); err != nil {
			return "", err
		}
	}
	return tag, nil
}

// lockThrough locks a table, or a plain view and the tables that it reads.
func (x *execution) lockThrough(
	o *catalog.Object, as catalog.Actor, mode locks.Mode, p txn.Patience, seen map[catalog.ID]bool,
) error {
	if seen[o.ID] || o.Kind != catalog.Table && o.Kind != catalog.PlainView {
		return nil
	}
	seen[o.ID] = true
	err := as.Need(o, privilegesToLock(mode))
	if err == nil {
		err = x.block.LockTable(x.ctx, o, mode, p)
	}
	for i := 0; err == nil && o.Kind == catalog.PlainView && i < len(o.Uses); i++ {
		err = x.lockThrough(x.catalog.Object(o.Uses[i].ID), x.catalog.As(o.Owner), mode, p, seen)
	}
	return err
}

func privilegesToLock(mode locks.Mode) catalog.Privileges {
	const toChange = catalog.Update | catalog.Delete | catalog.Truncate
	switch mode {
	case locks.AccessShare:
		return catalog.Select
	case locks.RowExclusive:
		return catalog.Insert | toChange
	}
	return toChange
}
