package engine

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func (x *execution) createSequence(stmt *pg.CreateSeqStmt) (string, error) {
	const tag = "CREATE SEQUENCE"
	if stmt.Sequence.Relpersistence == "u" {
		return "", pgerr.Unsupported("an unlogged sequence").At(stmt.Sequence.Location)
	}
	o, err := x.newRelation(tag, head{kind: catalog.Sequence, name: stmt.Sequence, ifNotExists: stmt.IfNotExists})
	if o == nil {
		return tag, err
	}
	if x.catalog.Taken(o.Parent, o.Name) {
		return tag, x.skipIf(stmt.IfNotExists, duplicateRelation(o.Name))
	}
	options, err := bind.ReadSequenceOptions(stmt.Options)
	if err == nil {
		o.Sequencing, err = options.Define(types.Int8)
	}
	if err == nil {
		err = x.setOwner(o, options)
	}
	if err != nil {
		return "", err
	}
	return tag, x.add(o)
}

func (x *execution) alterSequence(stmt *pg.AlterSeqStmt) (string, error) {
	const tag = "ALTER SEQUENCE"
	if err := x.mayWrite(tag); err != nil {
		return "", err
	}
	old, err := x.relationOfKind(stmt.Sequence, catalog.Sequence)
	if pgerr.Is(err, pgerr.UndefinedTable) {
		return tag, x.skipIf(stmt.MissingOk, pgerr.From(err))
	} else if err != nil {
		return "", err
	}
	if err := x.actor().NeedOwner(old); err != nil {
		return "", err
	}
	o := *old
	options, err := bind.ReadSequenceOptions(stmt.Options)
	if err == nil {
		o.Sequencing, err = options.Alter(old.Sequencing, x.engine.activity.Sequences.Position(old).Last)
	}
	if err == nil {
		err = x.setOwner(&o, options)
	}
	if err != nil {
		return "", err
	}
	return tag, x.redefine(old, &o)
}

// restartSequences is RESTART IDENTITY.
func (x *execution) restartSequences(table *catalog.Object) error {
	for _, old := range x.catalog.OwnedSequences(table) {
		o := *old
		o.Sequencing = bind.Restarted(*old.Sequencing, old.Sequencing.Start)
		if err := x.redefine(old, &o); err != nil {
			return err
		}
	}
	return nil
}

// setOwner applies OWNED BY to a sequence that is not yet in a catalog.
func (n names) setOwner(sequence *catalog.Object, options bind.SequenceOptions) error {
	name, column, given, err := options.OwnedBy()
	s := sequence.Sequencing
	switch {
	case err != nil || !given:
		return err
	case n.catalog.IsIdentitySequence(sequence):
		return pgerr.New(pgerr.FeatureNotSupported, "cannot change ownership of identity sequence").
			Detailf("Sequence %q is linked to table %q.", sequence.Name, n.catalog.Object(s.Table).Name)
	case name == nil:
		s.Table, s.Column = catalog.Root, 0
		return nil
	}
	table, _, err := n.lookup(name)
	if err != nil {
		return err
	}
	position, found := table.ColumnNamed(column)
	switch {
	case table.Kind != catalog.Table || table.IsDerived():
		return pgerr.New(pgerr.WrongObjectType, "sequence cannot be owned by relation %q", table.Name).
			Hintf("Only a table that takes writes can own a sequence.")
	case table.Owner != sequence.Owner:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "sequence must have same owner as table it is linked to")
	case table.Parent != sequence.Parent:
		return errSequenceElsewhere
	case !found:
		return pgerr.New(pgerr.UndefinedColumn, "column %q of relation %q does not exist", column, table.Name).
			Suggest(column, table.ColumnNames())
	}
	s.Table, s.Column = table.ID, position
	return nil
}

var errSequenceElsewhere = pgerr.New(pgerr.ObjectNotInPrerequisiteState,
	"sequence must be in same schema as table it is linked to")

// addWithSequences is add for a table and the sequences of its serial and identity columns.
func (x *execution) addWithSequences(stmt *pg.CreateStmt, table *catalog.Object) error {
	sequences, err := x.columnSequences(stmt, table)
	if err != nil {
		return err
	}
	return x.apply(catalog.Change{Added: append([]*catalog.Object{table}, sequences...)})
}

// columnSequences makes the sequences of some columns of a table that is not yet in a catalog, and has it use them.
func (x *execution) columnSequences(stmt *pg.CreateStmt, table *catalog.Object) ([]*catalog.Object, error) {
	needed, err := bind.ColumnSequences(stmt, table)
	if err != nil {
		return nil, err
	}
	added := []*catalog.Object{table}
	taken := func(name string) bool {
		return name == table.KeyName || x.catalog.Taken(table.Parent, name) ||
			slices.ContainsFunc(added, func(o *catalog.Object) bool { return o.Name == name })
	}
	for _, s := range needed {
		column := &table.Columns[s.Column]
		name := s.Name.GetRelname()
		switch schema := s.Name.GetSchemaname(); {
		case s.Name == nil:
			name = catalog.ChooseName(table.Name, []string{column.Name}, "seq", taken)
		case schema != "" && schema != x.catalog.Object(table.Parent).Name:
			return nil, errSequenceElsewhere
		case taken(name):
			return nil, duplicateRelation(name)
		}
		sequence := x.newObjectOf(table.Owner, catalog.Sequence, table.Parent, name)
		sequence.Sequencing, added = s.Sequencing, append(added, sequence)
		if err := x.planning(x.catalog, x.statement).DrawFrom(sequence, column); err != nil {
			return nil, err
		}
	}
	return added[1:], x.useSequences(table, added)
}

// useSequences adds to a new table's uses the sequences that its defaults name, some of which are as new as it is.
func (n names) useSequences(table *catalog.Object, added []*catalog.Object) error {
	for _, column := range table.Columns {
		for _, id := range column.Sequences() {
			isNew := slices.ContainsFunc(added, func(o *catalog.Object) bool { return o.ID == id && o != table })
			if _, err := n.sequence(id); err != nil && !isNew {
				return err
			}
			if !slices.ContainsFunc(table.Uses, func(use catalog.Use) bool { return use.ID == id }) {
				table.Uses = append(table.Uses, catalog.Use{ID: id})
			}
		}
	}
	return nil
}
