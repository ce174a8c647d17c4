package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (n names) hasConstraint(table *catalog.Object, name string) bool {
	check, index := n.constraintNamed(table, name)
	return check >= 0 || index != nil || name == table.KeyName || table.ForeignKeyNamed(name) >= 0
}

func duplicateConstraint(table *catalog.Object, name string) error {
	return pgerr.New(pgerr.DuplicateObject, "constraint %q for relation %q already exists", name, table.Name)
}

func undefinedConstraint(table *catalog.Object, name string) *pgerr.Error {
	return pgerr.New(pgerr.UndefinedObject, "constraint %q of relation %q does not exist", name, table.Name)
}

func (x *execution) dropConstraint(table *catalog.Object, cmd *pg.AlterTableCmd) error {
	check, index := x.constraintNamed(table, cmd.Name)
	switch {
	case !x.hasConstraint(table, cmd.Name):
		return x.skipIf(cmd.MissingOk, undefinedConstraint(table, cmd.Name))
	case check >= 0:
		return x.amend(table, func(o *catalog.Object) { o.Checks = slices.Delete(slices.Clone(o.Checks), check, check+1) })
	case table.ForeignKeyNamed(cmd.Name) >= 0:
		return x.amend(table, func(o *catalog.Object) { removeForeignKey(o, cmd.Name) })
	}
	part, cascade := "constraint "+cmd.Name+" on "+table.String(), cmd.Behavior == pg.DropBehavior_DROP_CASCADE
	err := x.dropReferences(table, part, cascade, func(r catalog.Reference) bool { return r.Key.Name == cmd.Name })
	switch {
	case err != nil:
		return err
	case index != nil && standsForPrimaryKey(index, table):
		return pgerr.Unsupported("dropping the primary key of a table with a retention")
	case index != nil:
		return x.dropParts(index)
	}
	return x.dropPrimaryKey(x.catalog.Object(table.ID))
}

// standsForPrimaryKey reports whether an index keeps apart the rows that a table stores under their time and its key.
func standsForPrimaryKey(index, table *catalog.Object) bool {
	return table.Forgets() && table.KeyName == "" && slices.Equal(index.Indexing.Columns, table.Layout.Key[1:])
}

// validateConstraint checks the rows from before a constraint that is NOT VALID.
func (x *execution) validateConstraint(old *catalog.Object, name string) error {
	table := *old
	check, _ := x.constraintNamed(old, name)
	var err error
	switch key := old.ForeignKeyNamed(name); {
	case !x.hasConstraint(old, name):
		return undefinedConstraint(old, name)
	case check < 0 && key < 0:
		return pgerr.New(pgerr.WrongObjectType,
			"constraint %q of relation %q is not a foreign key or check constraint", name, old.Name)
	case check >= 0 && old.Checks[check].NotValid:
		table.Checks = slices.Clone(old.Checks)
		table.Checks[check].NotValid = false
		err = x.block.Prove(x.ctx, &table, x.env)
	case key >= 0 && old.ForeignKeys[key].NotValid:
		table.ForeignKeys = slices.Clone(old.ForeignKeys)
		table.ForeignKeys[key].NotValid = false
		// The parent must keep its columns while it is read.
		if _, err := x.lockLatest(x.catalog.Object(old.ForeignKeys[key].To), locks.RowShare); err != nil {
			return err
		}
		if x.catalog.Object(old.ID) != old {
			return catalog.Conflict("%s was replaced", old)
		}
		err = x.block.ProveReference(x.ctx, x.catalog.ReferencesFrom(old)[key], x.env)
	}
	if err != nil {
		return err
	}
	return x.redefine(old, &table)
}

// alterConstraint changes when a foreign key is checked.
func (x *execution) alterConstraint(table *catalog.Object, c *pg.Constraint) error {
	i := table.ForeignKeyNamed(c.Conname)
	switch {
	case !x.hasConstraint(table, c.Conname):
		return undefinedConstraint(table, c.Conname)
	case i < 0:
		return pgerr.New(pgerr.WrongObjectType,
			"constraint %q of relation %q is not a foreign key constraint", c.Conname, table.Name)
	}
	return x.amend(table, func(o *catalog.Object) {
		o.ForeignKeys = slices.Clone(o.ForeignKeys)
		o.ForeignKeys[i].Deferrable, o.ForeignKeys[i].InitiallyDeferred = c.Deferrable, c.Initdeferred
	})
}
