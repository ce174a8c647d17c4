package engine

import (
	"cmp"
	"context"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// addForeignKeys gives a table, which is new or locked, the foreign keys among some of its elements.
func (x *execution) addForeignKeys(stmt *pg.CreateStmt, table catalog.ID, isNew bool) error {
	for _, clause := range bind.ForeignKeyClauses(stmt) {
		r, err := x.bindForeignKey(clause, table)
		if err != nil {
			return err
		}
		if isNew {
			r.NotValid = false
		} else if !r.NotValid {
			err = x.block.ProveReference(x.ctx, r, x.env)
		}
		if err != nil {
			return err
		}
		err = x.amend(r.Child, func(o *catalog.Object) { o.ForeignKeys = append(slices.Clip(o.ForeignKeys), r.ForeignKey) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (x *execution) bindForeignKey(clause bind.ForeignKeyClause, table catalog.ID) (r catalog.Reference, _ error) {
	parent, _, err := x.lookup(clause.Pktable)
	if err == nil {
		err = x.actor().Need(parent, catalog.References)
	}
	if err != nil {
		return r, err
	}
	if x.planning(x.catalog, x.statement).isFixture(parent) {
		return r, bind.ErrFedParent.At(clause.Pktable.Location)
	}
	// The parent's writers cannot know of the foreign key until it commits.
	if parent, err = x.lockLatest(parent, locks.ShareRowExclusive); err != nil {
		return r, err
	}
	child := x.catalog.Object(table)
	if r, err = clause.Bind(x.catalog, child, parent); err != nil {
		return r, err
	}
	taken := func(name string) bool { return x.hasConstraint(child, name) }
	if r.Name == "" {
		r.Name = catalog.ChooseName(child.Name, child.NamesOf(r.Columns), "fkey", taken)
	} else if taken(r.Name) {
		return r, duplicateConstraint(child, r.Name)
	}
	r.ID = x.engine.lastID.Add(1)
	return r, bind.CheckComparable(r)
}

// strandedBy returns the foreign keys that refer to doomed tables or indexes from tables which stay.
func strandedBy(c *catalog.Catalog, doomed []*catalog.Object) (stranded []catalog.Reference) {
	goes := func(id catalog.ID) bool {
		return slices.ContainsFunc(doomed, func(o *catalog.Object) bool { return o.ID == id })
	}
	for _, table := range c.All() {
		for _, r := range c.ReferencesFrom(table) {
			if goes(r.Index) && !goes(table.ID) {
				stranded = append(stranded, r)
			}
		}
	}
	return stranded
}

// severing returns the change that drops some foreign keys, and has SHOW CREATE say so.
func severing(references []catalog.Reference) (change catalog.Change) {
	for _, r := range references {
		i := slices.IndexFunc(change.Altered, func(a catalog.Alteration) bool { return a.From == r.Child })
		if i < 0 {
			i, change.Altered = len(change.Altered), append(change.Altered, catalog.Alteration{From: r.Child, To: new(*r.Child)})
		}
		table := change.Altered[i].To
		removeForeignKey(table, r.Name)
	}
	return change
}

func removeForeignKey(table *catalog.Object, name string) {
	i := table.ForeignKeyNamed(name)
	table.ForeignKeys = slices.Delete(slices.Clone(table.ForeignKeys), i, i+1)
}

// dropReferences drops the foreign keys that depend on a part of the table they refer to, if CASCADE allows.
func (x *execution) dropReferences(
	table *catalog.Object, part string, cascade bool, depends func(catalog.Reference) bool,
) error {
	var stranded []catalog.Reference
	var lines []string
	for _, r := range x.catalog.ReferencesTo(table) {
		if depends(r) {
			stranded, lines = append(stranded, r), append(lines, dependency(r.String(), part, cascade))
		}
	}
	if err := x.reportDependents(part, lines, cascade); err != nil || stranded == nil {
		return err
	}
	x.block.Define(severing(stranded))
	return x.catchUpDefinitions()
}

// setConstraints runs SET CONSTRAINTS.
func (x *execution) setConstraints(stmt *pg.ConstraintsSetStmt) (string, error) {
	const tag = "SET CONSTRAINTS"
	if !x.block.explicit && !x.block.scripted {
		x.warn(outsideBlock(tag))
	}
	var which []catalog.Reference
	for _, name := range stmt.Constraints {
		found, err := x.deferrableNamed(name.GetRangeVar(), stmt.Deferred)
		if err != nil {
			return "", err
		}
		which = append(which, found...)
	}
	if len(stmt.Constraints) > 0 && which == nil {
		return tag, nil
	}
	return tag, x.withoutValues(x.block.SetConstraints(x.ctx, x.env, which, stmt.Deferred), nil)
}

// deferrableNamed looks in the first schema that has any constraint with a name. If strict, all must be deferrable.
func (n names) deferrableNamed(name *pg.RangeVar, strict bool) (found []catalog.Reference, _ error) {
	if _, err := n.schemasFor(name); err != nil {
		return nil, err
	}
	for _, place := range n.placesOf(name) {
		schema, exists := n.catalog.Find(n.database.ID, place), false
		if schema == nil {
			continue
		}
		for _, table := range n.catalog.Children(schema.ID) {
			if !n.hasConstraint(table, name.Relname) {
				continue
			}
			exists = true
			if i := table.ForeignKeyNamed(name.Relname); i >= 0 && table.ForeignKeys[i].Deferrable {
				found = append(found, n.catalog.ReferencesFrom(table)[i])
			} else if strict {
				return nil, pgerr.New(pgerr.WrongObjectType, "constraint %q is not deferrable", name.Relname)
			}
		}
		if exists {
			return found, nil
		}
	}
	return nil, pgerr.New(pgerr.UndefinedObject, "constraint %q does not exist", name.Relname)
}

// enforce ends a statement that has written rows.
func (x *execution) enforce() error {
	if !x.block.HasDuties() {
		return nil
	}
	memory := x.memory.Hold()
	defer memory.Release()
	return x.block.Enforce(x.ctx, txn.Upkeep{Env: x.env, Rewrite: x.rewriteChildren, Charge: memory.Add})
}

func (x *execution) rewriteChildren(r catalog.Reference, deleted bool, rows *batch.Batch) (*batch.Batch, error) {
	// The foreign key may be newer than the statement, and so may a sequence that a default draws from.
	if err := x.catchUpDefinitions(); err != nil {
		return nil, err
	}
	values, err := x.planning(x.catalog, x.statement).RowAfter(r, deleted)
	if err != nil {
		return nil, err
	}
	program, err := expr.Compile(x.env, values...)
	generate, failure := x.generator(r.Child)
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	if rows, err = completeRows(program, r.Child.Kinds(), rows); err != nil {
		return nil, err
	}
	return generate(rows)
}

// checkDeferred runs the checks that have waited for the commit.
func (s *Session) checkDeferred(ctx context.Context) error {
	if !s.block.HasDeferred() {
		return nil
	}
	violation := s.block.SetConstraints(ctx, &expr.Env{Env: kernel.Env{Zone: s.Zone()}}, nil, false)
	if violation == nil {
		return nil
	}
	now, err := s.block.Now()
	if err != nil {
		return err
	}
	defer now.Release()
	return names{s, now.Catalog}.withoutValues(violation, nil)
}
