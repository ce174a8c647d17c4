package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// alterIdentity is ADD GENERATED, DROP IDENTITY, or SET GENERATED with the options of the sequence.
func (x *execution) alterIdentity(old *catalog.Object, position int, cmd *pg.AlterTableCmd) error {
	table := *old
	table.Columns, table.Uses = slices.Clone(old.Columns), nil
	column := &table.Columns[position]
	switch {
	case cmd.Subtype == pg.AlterTableType_AT_AddIdentity:
		return x.addIdentity(old, &table, column, cmd.Def)
	case column.Identity == "":
		return x.skipIf(cmd.MissingOk, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"column %q of relation %q is not an identity column", column.Name, old.Name))
	case cmd.Subtype == pg.AlterTableType_AT_DropIdentity:
		sequence := x.catalog.Object(column.Sequences()[0])
		column.Identity, column.Default = "", nil
		if err := x.redefineDefaults(old, &table); err != nil {
			return err
		}
		_, err := x.drop(catalog.Sequence, []*catalog.Object{sequence}, false)
		return cmp.Or(err, x.catchUpDefinitions())
	}
	options, err := bind.IdentityOptions(column, cmd.Def.GetList().GetItems())
	if err == nil {
		err = x.alterIdentitySequence(old, position, options)
	}
	if err != nil {
		return err
	}
	return x.redefineDefaults(old, &table)
}

func (x *execution) redefineDefaults(old, table *catalog.Object) error {
	if err := x.useSequences(table, nil); err != nil {
		return err
	}
	return x.redefine(old, table)
}

func (x *execution) addIdentity(old, table *catalog.Object, column *catalog.Column, clause *pg.Node) error {
	if err := bind.AddIdentity(table, column, clause.GetConstraint()); err != nil {
		return err
	}
	definition := &pg.ColumnDef{Colname: column.Name, Constraints: []*pg.Node{clause}, Location: -1}
	elements := []*pg.Node{{Node: &pg.Node_ColumnDef{ColumnDef: definition}}}
	sequences, err := x.columnSequences(&pg.CreateStmt{TableElts: elements}, table)
	if err != nil {
		return err
	}
	x.block.Define(catalog.Change{Added: sequences, Altered: []catalog.Alteration{{From: old, To: table}}})
	return x.catchUpDefinitions()
}

func (x *execution) alterIdentitySequence(
	table *catalog.Object, position int, options bind.SequenceOptions,
) (err error) {
	old := x.catalog.Object(table.Columns[position].Sequences()[0])
	sequence, last := *old, x.engine.activity.Sequences.Position(old).Last
	if sequence.Sequencing, err = options.Alter(old.Sequencing, last); err != nil {
		return err
	}
	return x.redefine(old, &sequence)
}
