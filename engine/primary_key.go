package engine

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/bind"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// dropPrimaryKey stores a table under row numbers. No foreign key may refer to the key.
func (x *execution) dropPrimaryKey(old *catalog.Object) error {
	table := *old
	bind.RemovePrimaryKey(&table)
	keyless := x.catalog.With(&table)
	for _, o := range x.catalog.Dependents(old) {
		if o.Mentions(old.ID) && !x.standsUnder(keyless, o) {
			return pgerr.New(pgerr.DependentObjectsStillExist,
				"cannot drop constraint %s on %s because other objects depend on it", old.KeyName, old).
				Detailf("%s relies on the key.", o).
				Hintf("Drop %s first, and create it again afterwards. One transaction can do all three.", o)
		}
	}
	return x.reshape(old, &table, nil)
}

// standsUnder reports whether a dependent would be just as it is, had it been created in another catalog.
func (x *execution) standsUnder(other *catalog.Catalog, o *catalog.Object) bool {
	if o.Kind == catalog.PlainView {
		_, err := x.planning(other, x.statement).QueryOf(o)
		return err == nil
	}
	if o.Kind != catalog.View && o.Kind != catalog.Sink {
		return true
	}
	stored, err := physical.Decode(o.Plan)
	if err != nil {
		return false
	}
	d := &dependent{replacing: &replacing{execution: x, draft: other}, old: o, next: *o}
	var next *catalog.Object
	var plan *physical.Node
	if log, _ := stored.Op.(*physical.Log); o.Kind == catalog.Sink {
		next, plan, err = d.planSink(other, log)
	} else {
		next, plan, err = d.planView(other)
	}
	return err == nil && plan.SameAs(stored) && slices.EqualFunc(next.Keys, o.Keys, slices.Equal)
}

// adoptIndex is ADD CONSTRAINT ... USING INDEX. A primary key is the table's own order, so it takes the index's place.
func (x *execution) adoptIndex(table *catalog.Object, c *pg.Constraint) error {
	index, name := x.catalog.Find(table.Parent, c.Indexname), cmp.Or(c.Conname, c.Indexname)
	if err := mayAdopt(table, index, c); err != nil {
		return err.At(c.Location)
	}
	if x.hasConstraint(table, name) {
		return duplicateConstraint(table, name)
	}
	if name != index.Name {
		if x.catalog.Taken(table.Parent, name) {
			return duplicateRelation(name)
		}
		x.notice(pgerr.New(pgerr.SuccessfulCompletion,
			"ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index %q to %q", index.Name, name))
	}
	if c.Contype == pg.ConstrType_CONSTR_UNIQUE {
		return x.amend(index, func(o *catalog.Object) {
			o.Name, o.Indexing = name, new(*o.Indexing)
			o.Indexing.Constraint = true
		})
	}
	if stranded := strandedBy(x.catalog, []*catalog.Object{index}); stranded != nil {
		return pgerr.Unsupported("making a primary key of an index that a foreign key refers to").At(c.Location).
			Hintf("Drop %s first, and add it again afterwards.", stranded[0])
	}
	key := &pg.Constraint{Contype: c.Contype, Conname: name, Location: c.Location}
	for _, column := range table.NamesOf(index.Indexing.Columns) {
		key.Keys = append(key.Keys, &pg.Node{Node: &pg.Node_String_{String_: &pg.String{Sval: column}}})
	}
	if err := x.dropParts(index); err != nil {
		return err
	}
	return x.extendTable(table, &pg.Node{Node: &pg.Node_Constraint{Constraint: key}})
}

func mayAdopt(table, index *catalog.Object, c *pg.Constraint) *pgerr.Error {
	switch {
	case c.Deferrable:
		return bind.ErrDeferredKey
	case index == nil:
		return pgerr.New(pgerr.UndefinedObject, "index %q does not exist", c.Indexname)
	case index.Kind != catalog.Index:
		return pgerr.New(pgerr.WrongObjectType, "%q is not an index", index.Name)
	case index.Indexing.Constraint:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "index %q is already associated with a constraint", index.Name)
	case index.Inputs[0] != table.ID:
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "index %q does not belong to table %q", index.Name, table.Name)
	case !index.Indexing.Unique:
		return pgerr.New(pgerr.WrongObjectType, "%q is not a unique index", index.Name)
	}
	return nil
}
