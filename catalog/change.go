package catalog

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Change is the DDL of one transaction. Added is in order of creation. To replace a view, index or
// function is to drop it and add another with the same identifier.
type Change struct {
	Added, Dropped []*Object
	// Altered lists the objects that stay, with all that they have stored, under other options or names.
	Altered []Alteration
}

// Alteration puts a changed copy in the place of an object.
type Alteration struct{ From, To *Object }

// Empty reports whether the change changes nothing.
func (ch Change) Empty() bool { return len(ch.Added)+len(ch.Dropped)+len(ch.Altered) == 0 }

// Defined returns the objects that a change alters or adds, as it leaves them.
func (ch Change) Defined() (objects []*Object) {
	for _, a := range ch.Altered {
		objects = append(objects, a.To)
	}
	return append(objects, ch.Added...)
}

// Then returns the effect of one change after another.
func (ch Change) Then(next Change) Change {
	both := Change{
		Added:   append(without(ch.Added, next.Dropped), next.Added...),
		Dropped: slices.Clone(ch.Dropped), Altered: slices.Clone(ch.Altered),
	}
	alteredTo := func(o *Object) int {
		return slices.IndexFunc(both.Altered, func(a Alteration) bool { return a.To == o })
	}
	for _, o := range without(next.Dropped, ch.Added) {
		if i := alteredTo(o); i >= 0 {
			o = both.Altered[i].From
			both.Altered = slices.Delete(both.Altered, i, i+1)
		}
		both.Dropped = append(both.Dropped, o)
	}
	for _, a := range next.Altered {
		if i := slices.Index(both.Added, a.From); i >= 0 {
			both.Added[i] = a.To
		} else if i := alteredTo(a.From); i >= 0 {
			both.Altered[i].To = a.To
		} else {
			both.Altered = append(both.Altered, a)
		}
	}
	return both
}

func without(objects, unwanted []*Object) []*Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return slices.Contains(unwanted, o) })
}

// Apply returns the catalog after a change. It fails if another transaction has since taken a name
// that the change uses, dropped or replaced what it needs, or come to depend on what it drops or replaces.
func (c *Catalog) Apply(ch Change) (*Catalog, error) {
	if ch.Empty() {
		return c, nil
	}
	next := c.clone()
	for _, o := range ch.Dropped {
		if err := next.checkHas(o); err != nil {
			return nil, err
		}
		delete(next.objects, o.ID)
		delete(next.names, o.name())
	}
	for _, a := range ch.Altered {
		if err := next.checkHas(a.From); err != nil {
			return nil, err
		}
		delete(next.names, a.From.name())
	}
	for _, o := range ch.Defined() {
		if other := next.Namesake(o); other != nil {
			return nil, Conflict("%s was created", other)
		}
		next.objects[o.ID], next.names[o.name()] = o, o
	}
	if err := cmp.Or(next.checkNeeds(ch), next.checkReplacements(ch), next.checkTemporary(ch)); err != nil {
		return nil, err
	}
	if err := cmp.Or(next.checkTypes(ch), next.checkRoles(ch)); err != nil {
		return nil, err
	}
	next.group()
	if err := next.checkReferences(); err != nil {
		return nil, err
	}
	return next, nil
}

// checkHas fails unless an object is still as a transaction saw it.
func (c *Catalog) checkHas(o *Object) error {
	switch current := c.objects[o.ID]; {
	case current == nil:
		return Conflict("%s was dropped", o)
	case current != o:
		return Conflict("%s was replaced", o)
	}
	return nil
}

// checkNeeds fails if a change has left any object without what it depends on.
func (c *Catalog) checkNeeds(ch Change) error {
	isGone := func(id ID) bool { return id != Root && c.objects[id] == nil }
	isOrphan := func(o *Object) bool { return slices.ContainsFunc(o.Needs(), isGone) }
	if defined := ch.Defined(); slices.ContainsFunc(defined, isOrphan) {
		return Conflict("something that %s depends on was dropped", defined[slices.IndexFunc(defined, isOrphan)])
	}
	if len(ch.Dropped) == 0 {
		return nil
	}
	if orphans := c.matching(isOrphan); len(orphans) > 0 {
		return Conflict("%s was created, and depends on what this transaction drops", orphans[0])
	}
	return nil
}

// checkReplacements fails if a change has left a stored plan out of date, or a definition using itself.
func (c *Catalog) checkReplacements(ch Change) error {
	for _, o := range ch.Added {
		for _, definition := range o.Inlined {
			if !c.Has(definition) {
				return Conflict("%s was replaced", definition)
			}
		}
	}
	for _, old := range ch.Dropped {
		o := c.objects[old.ID]
		if o == nil {
			continue
		}
		if stale := c.staleAfter(ch, o); len(stale) > 0 {
			return Conflict("%s was created, and depends on what this transaction replaces", stale[0])
		}
		for _, dependent := range c.Dependents(o) {
			if dependent.Kind != Sequence && slices.Contains(o.Needs(), dependent.ID) {
				return Conflict("%s came to depend on %s", dependent, o)
			}
		}
	}
	return nil
}

// staleAfter returns the objects that have not been brought up to date with the replacement of another.
func (c *Catalog) staleAfter(ch Change, o *Object) []*Object {
	if o.Plan == nil {
		return without(c.inliners(o), ch.Defined())
	}
	return without(c.matching(func(other *Object) bool { return other.Mentions(o.ID) }), ch.Defined())
}

// Conflict returns the error of a transaction that another's DDL has overtaken.
func Conflict(format string, args ...any) error {
	return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to a concurrent change of definitions").
		Detailf("Meanwhile, "+format+".", args...).Hintf("Run the transaction again.")
}
