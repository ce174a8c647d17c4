package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// conversion gives a column that keeps its position another value, which reads the old row.
type conversion struct {
	position int
	value    *expr.Expr
}

// retypeColumn is ALTER COLUMN ... TYPE.
func (x *execution) retypeColumn(old *catalog.Object, position int, to *pg.ColumnDef) error {
	for _, r := range x.referencesThrough(old, position) {
		for _, other := range []*catalog.Object{r.Parent, r.Child} {
			if _, err := x.lockLatest(other, locks.ShareRowExclusive); err != nil {
				return err
			}
		}
	}
	old = x.catalog.Object(old.ID)
	indexes, readers, err := x.readersOf(old, position)
	if err != nil {
		return err
	}
	if readers != nil {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
			Detailf("%s depends on column %q", readers[0], old.Columns[position].Name).
			Hintf("Drop %s first, and create it again afterwards. One transaction can do all three.", readers[0])
	}
	table, p := *old, x.planning(x.catalog, x.statement)
	value, err := p.Retype(&table, position, to, indexes != nil || slices.Contains(old.Layout.Key, position))
	if err != nil {
		return err
	}
	if err := cmp.Or(p.NoteUses(&table), x.useSequences(&table, nil)); err != nil {
		return err
	}
	if err := x.rewrite(old, &table, nil, &conversion{position, value}); err != nil {
		return err
	}
	if err := x.hideColumn(&table, position); err != nil {
		return err
	}
	if table.Columns[position].Identity != "" {
		as := &pg.DefElem{Defname: "as", Arg: &pg.Node{Node: &pg.Node_TypeName{TypeName: to.TypeName}}}
		err = x.alterIdentitySequence(&table, position, bind.SequenceOptions{"as": as})
	}
	for _, r := range x.referencesThrough(&table, position) {
		if err = cmp.Or(err, bind.CheckComparable(r)); err == nil && !r.NotValid {
			err = x.block.ProveReference(x.ctx, r, x.env)
		}
	}
	return err
}

// referencesThrough returns the foreign keys that have a column on either side.
func (n names) referencesThrough(table *catalog.Object, position int) []catalog.Reference {
	all := slices.Concat(n.catalog.ReferencesFrom(table), n.catalog.ReferencesTo(table))
	return slices.DeleteFunc(all, func(r catalog.Reference) bool {
		refers := r.Child.ID == table.ID && slices.Contains(r.Columns, position)
		return !refers && (r.To != table.ID || !slices.Contains(r.Key.Columns, position))
	})
}

// hideColumn takes a column from the definitions that could see it under its old type. None reads it, but one may name
// it where its value is not needed.
func (x *execution) hideColumn(table *catalog.Object, position int) error {
	moves := columnMoves(table, table)
	moves[position] = catalog.Gone
	for _, user := range x.catalog.Dependents(table) {
		i := slices.IndexFunc(user.Uses, func(u catalog.Use) bool { return u.ID == table.ID })
		if i < 0 {
			continue
		}
		if err := x.amend(user, func(o *catalog.Object) {
			o.Uses = slices.Clone(o.Uses)
			o.Uses[i] = o.Uses[i].Moved(moves)
		}); err != nil {
			return err
		}
	}
	return nil
}

// refuseStaleUsing fails if an action's USING reads a column that an earlier one has converted. In PostgreSQL it would
// read the value from before.
func (x *execution) refuseStaleUsing(table *catalog.Object, cmd *pg.AlterTableCmd, earlier []*pg.AlterTableCmd) error {
	position, found := table.ColumnNamed(cmd.Name)
	if cmd.Subtype != pg.AlterTableType_AT_AlterColumnType || !found {
		return nil
	}
	value, err := x.planning(x.catalog, x.statement).Retype(new(*table), position, cmd.Def.GetColumnDef(), false)
	if err != nil {
		return nil //nolint:nilerr // the action itself fails, with the first of its errors
	}
	value.EachColumn(func(read int) {
		name := table.Columns[read].Name
		if slices.ContainsFunc(earlier, func(other *pg.AlterTableCmd) bool {
			return other.Subtype == cmd.Subtype && other.Name == name
		}) {
			err = pgerr.Unsupported("converting from column %q, whose type the statement has already changed,", name).
				Hintf("Change the types in the other order, or go through a new column.")
		}
	})
	return err
}
