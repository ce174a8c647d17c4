package engine

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
)

func (x *execution) dropColumn(old *catalog.Object, position int, cascade bool) error {
	if err := bind.MayRemoveColumn(old, position); err != nil {
		return err
	}
	part := "column " + old.Columns[position].Name + " of " + old.String()
	if err := x.dropReferences(old, part, cascade, func(r catalog.Reference) bool {
		goesAnyway := r.Child.ID == old.ID && slices.Contains(r.Columns, position)
		return slices.Contains(r.Key.Columns, position) && !goesAnyway
	}); err != nil {
		return err
	}
	if err := x.amend(x.catalog.Object(old.ID), func(o *catalog.Object) {
		o.ForeignKeys = slices.DeleteFunc(slices.Clone(o.ForeignKeys), func(fk catalog.ForeignKey) bool {
			return slices.Contains(fk.Columns, position)
		})
	}); err != nil {
		return err
	}
	old, err := x.releaseSequences(x.catalog.Object(old.ID), position, cascade)
	if err != nil {
		return err
	}
	indexes, readers, err := x.readersOf(old, position)
	if err != nil {
		return err
	}
	var lines []string
	readers = append(readers, x.catalog.Dependents(readers...)...)
	for _, o := range readers {
		if o.Kind != catalog.Index && (cascade || lines == nil) {
			lines = append(lines, dependency(o.String(), part, cascade))
		}
	}
	if err := x.reportDependents(part, lines, cascade); err != nil {
		return err
	}
	if err := x.dropParts(append(indexes, readers...)...); err != nil {
		return err
	}
	if slices.Contains(old.Keys[0], position) {
		if err := x.dropPrimaryKey(old); err != nil {
			return err
		}
		old = x.catalog.Object(old.ID)
	}
	table := *old
	table.Uses = nil
	bind.RemoveColumn(&table, position)
	if err := x.useSequences(&table, nil); err != nil {
		return err
	}
	return x.reshape(old, &table, nil)
}

// readersOf returns the indexes on a column, and the other objects that read it.
func (x *execution) readersOf(table *catalog.Object, position int) (indexes, readers []*catalog.Object, _ error) {
	for _, o := range x.catalog.Dependents(table) {
		if !o.Mentions(table.ID) {
			continue
		}
		switch read, err := x.columnsRead(o, table); {
		case err != nil:
			return nil, nil, err
		case !slices.Contains(read, position):
		case o.Kind == catalog.Index:
			indexes = append(indexes, o)
		default:
			readers = append(readers, o)
		}
	}
	return indexes, readers, nil
}

// releaseSequences takes away a column's default, and those of others that draw from the sequences that it owns. It
// returns the table as that leaves it.
func (x *execution) releaseSequences(old *catalog.Object, position int, cascade bool) (*catalog.Object, error) {
	table := *old
	table.Columns, table.Uses = slices.Clone(old.Columns), nil
	table.Columns[position].Default = nil
	if err := x.useSequences(&table, nil); err != nil {
		return nil, err
	}
	if err := x.redefine(old, &table); err != nil {
		return nil, err
	}
	owned := slices.DeleteFunc(x.catalog.OwnedSequences(old), func(o *catalog.Object) bool {
		return o.Sequencing.Column != position
	})
	err := x.dropDefaults(owned, cascade)
	return x.catalog.Object(old.ID), err
}
