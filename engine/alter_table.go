package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func (x *execution) alterTable(stmt *pg.AlterTableStmt) (string, error) {
	if cmd := stmt.Cmds[0].GetAlterTableCmd(); len(stmt.Cmds) == 1 && cmd.Subtype == pg.AlterTableType_AT_ChangeOwner {
		s, err := x.subjectOf(stmt.Objtype, stmt.Relation, nil)
		if s.ifExists, s.lenient = stmt.MissingOk, s.kind == catalog.Table; err != nil {
			return "", err
		}
		return x.give(s, cmd.Newowner)
	}
	if stmt.Objtype != pg.ObjectType_OBJECT_TABLE {
		return "", pgerr.Unsupported("this form of %s", commandName(x.statement.Text)).At(x.statement.Offset)
	}
	s := subject{kind: catalog.Table, ifExists: stmt.MissingOk, name: stmt.Relation}
	return x.alterSubject(s, func(table *catalog.Object) error {
		if table.IsDerived() || x.standsIn(table, catalog.Table) {
			return x.alterFedTable(table, stmt)
		}
		if err := x.block.RefuseIfDeferred(table, "ALTER TABLE"); err != nil {
			return err
		}
		_, err := x.lockLatest(table, lockToAlter(stmt))
		actions := inPasses(stmt.Cmds)
		for i := 0; i < len(actions) && err == nil; i++ {
			if err = x.refuseStaleUsing(x.catalog.Object(table.ID), actions[i], actions[:i]); err == nil {
				err = x.alterTableBy(x.catalog.Object(table.ID), actions[i])
			}
		}
		return err
	})
}

// inPasses returns the actions of a statement in the order that PostgreSQL takes them, but that columns are dropped
// after types are changed, since a USING may read them.
func inPasses(list []*pg.Node) (actions []*pg.AlterTableCmd) {
	for _, n := range list {
		actions = append(actions, n.GetAlterTableCmd())
	}
	pass := func(cmd *pg.AlterTableCmd) int {
		switch kind := cmd.Def.GetConstraint().GetContype(); cmd.Subtype {
		case pg.AlterTableType_AT_DropConstraint, pg.AlterTableType_AT_DropNotNull, pg.AlterTableType_AT_DropIdentity:
			return 0
		case pg.AlterTableType_AT_ColumnDefault:
			if cmd.Def == nil {
				return 0
			}
		case pg.AlterTableType_AT_AlterColumnType:
			return 1
		case pg.AlterTableType_AT_DropColumn:
			return 2
		case pg.AlterTableType_AT_AddColumn:
			return 3
		case pg.AlterTableType_AT_SetNotNull:
			return 4
		case pg.AlterTableType_AT_AddConstraint:
			if kind == pg.ConstrType_CONSTR_PRIMARY || kind == pg.ConstrType_CONSTR_UNIQUE {
				return 5
			}
		case pg.AlterTableType_AT_ValidateConstraint, pg.AlterTableType_AT_AlterConstraint, pg.AlterTableType_AT_SetIdentity:
			return 7
		}
		return 6
	}
	slices.SortStableFunc(actions, func(a, b *pg.AlterTableCmd) int { return pass(a) - pass(b) })
	return actions
}

// lockToAlter lets writers go on during VALIDATE CONSTRAINT, since they respect the constraint already.
func lockToAlter(stmt *pg.AlterTableStmt) locks.Mode {
	for _, cmd := range stmt.Cmds {
		if cmd.GetAlterTableCmd().Subtype != pg.AlterTableType_AT_ValidateConstraint {
			return locks.AccessExclusive
		}
	}
	return locks.ShareUpdateExclusive
}

// lockLatest locks a table, moves the statement to the latest definitions, and returns the table as those have it.
func (x *execution) lockLatest(table *catalog.Object, mode locks.Mode) (*catalog.Object, error) {
	if err := x.block.LockTable(x.ctx, table, mode, txn.Wait); err != nil {
		return nil, err
	}
	if err := x.catchUpDefinitions(); err != nil {
		return nil, err
	}
	if latest := x.catalog.Object(table.ID); latest != nil {
		return latest, nil
	}
	return nil, catalog.Conflict("%s was dropped", table)
}

// catchUpDefinitions moves the statement to the latest ones, and fails if its changes no longer apply to those.
func (x *execution) catchUpDefinitions() error {
	latest, err := x.block.Now()
	if err == nil {
		x.catalog = latest.Catalog
		latest.Release()
	}
	return err
}

func (x *execution) alterTableBy(table *catalog.Object, cmd *pg.AlterTableCmd) error {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
		return x.editor().Give(table, cmd.Newowner)
	case pg.AlterTableType_AT_AddColumn:
		if name := cmd.Def.GetColumnDef().Colname; slices.Contains(table.ColumnNames(), name) {
			return x.skipIf(cmd.MissingOk,
				pgerr.New(pgerr.DuplicateColumn, "column %q of relation %q already exists", name, table.Name))
		}
		return x.extendTable(table, cmd.Def)
	case pg.AlterTableType_AT_AddConstraint:
		if c := cmd.Def.GetConstraint(); c.Indexname != "" {
			return x.adoptIndex(table, c)
		}
		if name := cmd.Def.GetConstraint().Conname; table.ForeignKeyNamed(name) >= 0 {
			return duplicateConstraint(table, name)
		}
		return x.extendTable(table, cmd.Def)
	case pg.AlterTableType_AT_ValidateConstraint:
		return x.validateConstraint(table, cmd.Name)
	case pg.AlterTableType_AT_AlterConstraint:
		return x.alterConstraint(table, cmd.Def.GetConstraint())
	case pg.AlterTableType_AT_DropConstraint:
		return x.dropConstraint(table, cmd)
	case pg.AlterTableType_AT_DropColumn, pg.AlterTableType_AT_ColumnDefault, pg.AlterTableType_AT_SetNotNull,
		pg.AlterTableType_AT_DropNotNull, pg.AlterTableType_AT_AlterColumnType, pg.AlterTableType_AT_AddIdentity,
		pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
		position, err := columnNamed(table, cmd.Name)
		if err != nil {
			return x.skipIf(cmd.MissingOk && cmd.Subtype == pg.AlterTableType_AT_DropColumn, pgerr.From(err))
		}
		switch cmd.Subtype {
		case pg.AlterTableType_AT_DropColumn:
			return x.dropColumn(table, position, cmd.Behavior == pg.DropBehavior_DROP_CASCADE)
		case pg.AlterTableType_AT_AlterColumnType:
			return x.retypeColumn(table, position, cmd.Def.GetColumnDef())
		case pg.AlterTableType_AT_AddIdentity, pg.AlterTableType_AT_SetIdentity, pg.AlterTableType_AT_DropIdentity:
			return x.alterIdentity(table, position, cmd)
		}
		return x.alterColumn(table, position, cmd)
	}
	return pgerr.Unsupported("this form of ALTER TABLE").At(x.statement.Offset).
		Hintf("It can add, drop and rename columns and constraints, and change a type, DEFAULT, NOT NULL or identity.")
}

func (x *execution) alterColumn(old *catalog.Object, position int, cmd *pg.AlterTableCmd) error {
	table := *old
	table.Columns = slices.Clone(old.Columns)
	switch column := &table.Columns[position]; {
	case cmd.Subtype == pg.AlterTableType_AT_SetNotNull:
		column.NotNull = true
		return cmp.Or(x.block.Prove(x.ctx, &table, x.env), x.redefine(old, &table))
	case cmd.Subtype == pg.AlterTableType_AT_ColumnDefault:
		p := x.planning(x.catalog, x.statement)
		table.Uses = nil
		if err := cmp.Or(p.SetDefault(old, column, cmd.Def), p.NoteUses(&table), x.useSequences(&table, nil)); err != nil {
			return err
		}
	case column.Identity != "":
		return pgerr.New(pgerr.SyntaxError, "column %q of relation %q is an identity column", column.Name, old.Name)
	case old.Watermark != nil && old.Watermark.Column == position:
		return pgerr.New(pgerr.InvalidTableDefinition, "column %q carries the watermark", column.Name)
	case slices.Contains(old.Layout.Key, position):
		return pgerr.New(pgerr.InvalidTableDefinition, "column %q is in a primary key", column.Name)
	default:
		column.NotNull = false
	}
	return x.redefine(old, &table)
}

// extendTable adds a column or a constraint.
func (x *execution) extendTable(old *catalog.Object, element *pg.Node) error {
	table, more := *old, &pg.CreateStmt{TableElts: []*pg.Node{element}}
	p := x.planning(x.catalog, x.statement)
	if err := cmp.Or(p.Extend(&table, more), p.NoteUses(&table)); err != nil {
		return err
	}
	indexes, err := bind.UniqueConstraints(more, &table)
	if err != nil {
		return err
	}
	sequences, err := x.columnSequences(more, &table)
	switch {
	case err != nil:
	case table.KeyName != old.KeyName && x.catalog.Taken(table.Parent, table.KeyName):
		err = duplicateRelation(table.KeyName)
	case element.GetColumnDef() != nil || table.KeyName != old.KeyName:
		err = x.reshape(old, &table, sequences)
	case element.GetConstraint().SkipValidation:
		err = x.redefine(old, &table)
	case len(table.Checks) > len(old.Checks):
		err = cmp.Or(x.block.Prove(x.ctx, &table, x.env), x.redefine(old, &table))
	}
	for i := 0; err == nil && i < len(indexes); i++ {
		var index *catalog.Object
		if index, err = x.addIndex(x.catalog.Object(old.ID), indexes[i]); err == nil {
			err = x.block.ProveUnique(x.ctx, x.catalog.Object(old.ID), index, x.Zone())
		}
	}
	if err != nil {
		return err
	}
	return x.addForeignKeys(more, old.ID, false)
}

// dropParts drops objects that nothing else depends on, for the rest of the statement too.
func (x *execution) dropParts(parts ...*catalog.Object) error {
	x.block.Define(catalog.Change{Dropped: parts})
	return x.catchUpDefinitions()
}
