package engine

import (
	"context"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// vacuum runs VACUUM and ANALYZE.
func (x *execution) vacuum(stmt *pg.VacuumStmt) (string, error) {
	if stmt.IsVacuumcmd && (x.block.explicit || x.block.scripted) {
		return "", pgerr.New(pgerr.ActiveTransaction, "VACUUM cannot run inside a transaction block")
	}
	for _, n := range stmt.Options {
		if option := n.GetDefElem(); option.Defname != "analyze" || !stmt.IsVacuumcmd {
			return "", pgerr.Unsupported("the option %s", strings.ToUpper(option.Defname)).At(option.Location).
				Hintf("The store reclaims space in the background. Use plain VACUUM or VACUUM ANALYZE.")
		}
	}
	relations, err := x.vacuumed(stmt.Rels)
	if err != nil {
		return "", err
	}
	if !stmt.IsVacuumcmd {
		x.notice(pgerr.New(pgerr.SuccessfulCompletion, "the planner uses no statistics, so there are none to gather"))
		return "ANALYZE", nil
	}
	for _, o := range relations {
		if !x.actor().Owns(o) && !x.actor().Owns(x.ownDatabase()) {
			x.warn(pgerr.New(pgerr.Warning, "skipping %q --- only table or database owner can vacuum it", o.Name))
			continue
		}
		for _, store := range append([]*catalog.Object{o}, x.catalog.Indexes(o)...) {
			if err := x.sweep(store); err != nil {
				return "", err
			}
		}
	}
	return "VACUUM", nil
}

// sweep reads all of a relation. The store counts the dead entries that a scan passes, and merges where that pays.
func (x *execution) sweep(store *catalog.Object) error {
	entries := x.now.Read(relation.Collection(store.ID, catalog.RowsSlot)).Scan(nil, nil)
	for entries.Next() {
		if x.ctx.Err() != nil {
			return context.Cause(x.ctx)
		}
	}
	return entries.Err()
}

// vacuumed returns the relations that a statement names, or else those of the database.
func (x *execution) vacuumed(named []*pg.Node) (relations []*catalog.Object, _ error) {
	unstored := func(o *catalog.Object) bool { return o.Kind != catalog.Table && o.Kind != catalog.View }
	if len(named) == 0 {
		return slices.DeleteFunc(x.catalog.Dependents(x.database), unstored), nil
	}
	for _, n := range named {
		target := n.GetVacuumRelation()
		o, _, err := x.lookup(target.Relation)
		if err != nil {
			return nil, err
		}
		for _, column := range target.VaCols {
			name := column.GetString_().GetSval()
			if _, ok := o.ColumnNamed(name); !ok {
				return nil, pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", name, o.Name)
			}
		}
		if unstored(o) {
			x.warn(pgerr.New(pgerr.Warning, "skipping %q, which is not a table or materialized view", o.Name))
		} else {
			relations = append(relations, o)
		}
	}
	return relations, nil
}
