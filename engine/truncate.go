package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) truncate(stmt *pg.TruncateStmt) (string, error) {
	const tag = "TRUNCATE TABLE"
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	x.block.queried = true
	tables, err := x.lockToTruncate(stmt)
	for i := 0; err == nil && i < len(tables); i++ {
		if err = x.block.Truncate(x.ctx, tables[i]); err == nil && stmt.RestartSeqs {
			err = cmp.Or(x.actor().NeedOwner(tables[i]), x.restartSequences(tables[i]))
		}
	}
	return tag, err
}

// lockToTruncate returns the tables that the statement names and, with CASCADE, all that refer to those.
func (x *execution) lockToTruncate(stmt *pg.TruncateStmt) (tables []*catalog.Object, _ error) {
	has := func(table *catalog.Object) bool {
		return slices.ContainsFunc(tables, func(o *catalog.Object) bool { return o.ID == table.ID })
	}
	add := func(table *catalog.Object) error {
		err := cmp.Or(
			x.actor().Need(table, catalog.Truncate),
			bind.RefuseFed(table), bind.MayRemove(table, "TRUNCATE"), x.block.RefuseIfDeferred(table, "TRUNCATE"),
		)
		if err != nil || has(table) {
			return err
		}
		table, err = x.lockLatest(table, locks.AccessExclusive)
		tables = append(tables, table)
		return err
	}
	for _, name := range stmt.Relations {
		table, err := x.relationOfKind(name.GetRangeVar(), catalog.Table)
		if err == nil {
			err = add(table)
		}
		if err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(tables); i++ {
		for _, r := range x.catalog.ReferencesTo(tables[i]) {
			if has(r.Child) {
				continue
			}
			if stmt.Behavior != pg.DropBehavior_DROP_CASCADE {
				return nil, pgerr.New(pgerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
					Detailf("Table %q references %q.", r.Child.Name, r.Parent.Name).
					Hintf("Truncate table %q at the same time, or use TRUNCATE ... CASCADE.", r.Child.Name)
			}
			if err := add(r.Child); err != nil {
				return nil, err
			}
			x.notice(pgerr.New(pgerr.SuccessfulCompletion, "truncate cascades to table %q", r.Child.Name))
		}
	}
	return tables, nil
}
