package catalog

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Change is the DDL of one transaction. Added is in order of creation.
type Change struct {
	Added, Dropped []*Object
}

// Empty reports whether the change changes nothing.
func (ch Change) Empty() bool { return len(ch.Added)+len(ch.Dropped) == 0 }

// Then returns the effect of one change after another.
func (ch Change) Then(next Change) Change {
	return Change{
		Added:   append(without(ch.Added, next.Dropped), next.Added...),
		Dropped: slices.Concat(ch.Dropped, without(next.Dropped, ch.Added)),
	}
}

func without(objects, unwanted []*Object) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return slices.Contains(unwanted, o) })
}

// Apply returns the catalog after a change. It fails if another transaction has since taken a name
// that the change uses, dropped what it needs, or come to depend on what it drops.
func (c *Catalog) Apply(ch Change) (*Catalog, error) {
	if ch.Empty() {
		return c, nil
	}
	if dependents := c.Dependents(ch.Dropped...); len(dependents) > 0 {
		return nil, Conflict("%s was created, and depends on what this transaction drops", dependents[0])
	}
	next := &Catalog{objects: make(map[ID]*Object, len(c.objects)+1), names: make(map[name]*Object, len(c.names)+1)}
	maps.Copy(next.objects, c.objects)
	maps.Copy(next.names, c.names)
	for _, o := range ch.Dropped {
		if next.objects[o.ID] == nil {
			return nil, Conflict("%s was dropped", o)
		}
		delete(next.objects, o.ID)
		delete(next.names, name{o.Parent, o.Name})
	}
	for _, o := range ch.Added {
		if other := next.Find(o.Parent, o.Name); other != nil {
			return nil, Conflict("%s was created", other)
		}
		isGone := func(id ID) bool { return id != Root && next.objects[id] == nil }
		if isGone(o.Parent) || slices.ContainsFunc(o.Inputs, isGone) {
			return nil, Conflict("something that %s depends on was dropped", o)
		}
		next.objects[o.ID], next.names[name{o.Parent, o.Name}] = o, o
	}
	next.indexes = groupIndexes(next.objects)
	return next, nil
}

// Conflict returns the error of a transaction that another's DDL has overtaken.
func Conflict(format string, args ...any) error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change of definitions").
		Detailf("Meanwhile, "+format+".", args...).Hintf("Run the transaction again.")
}
