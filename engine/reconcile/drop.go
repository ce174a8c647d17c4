package reconcile

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// isPart reports whether an object is made by the declaration of a table, and has none of its own.
func (v version) isPart() bool {
	if v.Kind == catalog.Sequence {
		table := version{v.in.Object(v.Sequencing.Table), v.in}
		return table.Object != nil && table.serialOf(v.Sequencing.Column) == v.Object
	}
	return v.Feeds != 0 || v.Kind == catalog.Index && v.Indexing.Constraint
}

// undeclared returns the objects of the managed schemas that nothing declares, but for saved pipelines, which are
// somebody's drafts.
func (r *reconciler) undeclared() []*catalog.Object {
	return slices.DeleteFunc(r.Catalog().All(), func(o *catalog.Object) bool {
		return !r.managed[o.Parent] || o.Kind == catalog.Pipeline || r.current(o.ID).isPart() || r.declarationOf(o) != nil
	})
}

// freeNames drops what is not declared and is needed by nothing that is, since a new object may want the name of one of
// its parts. An index waits, as it may turn out to be declared with no name.
func (r *reconciler) freeNames() {
	isDeclared := func(o *catalog.Object) bool { return r.declarationOf(o) != nil }
	unneeded := slices.DeleteFunc(r.undeclared(), func(o *catalog.Object) bool {
		return o.Kind == catalog.Index || slices.ContainsFunc(r.Catalog().Dependents(o), isDeclared)
	})
	_ = r.attempt(func() error { return r.drop("", unneeded...) }) // sweep reports what stands in the way
}

// sweep drops all that is not declared. A declared dependent goes too, and the next pass shows whether it can do
// without.
func (r *reconciler) sweep() error { return r.drop("", r.undeclared()...) }

// drop drops some objects, and those that depend on them. It names each, and never says CASCADE, so a dependent that
// someone adds before the plan is carried out fails it.
func (r *reconciler) drop(reason string, targets ...*catalog.Object) error {
	if len(targets) == 0 {
		return nil
	}
	now := r.Catalog()
	var doomed []*catalog.Object
	reasons := map[catalog.ID]string{}
	for _, o := range targets {
		doomed, reasons[o.ID] = append(doomed, now.Object(o.ID)), reason
	}
	dependents := now.Dependents(targets...)
	all := slices.Concat(doomed, dependents)
	for _, o := range dependents {
		cause := all[slices.IndexFunc(all, func(other *catalog.Object) bool { return slices.Contains(o.Needs(), other.ID) })]
		if err := r.mayDrop(version{o, now}, cause); err != nil {
			return err
		}
		if !(version{o, now}).isPart() {
			doomed, reasons[o.ID] = append(doomed, o), "it depends on "+cause.String()
		}
	}
	doomed = catalog.InOrder(doomed)
	slices.Reverse(doomed)
	slices.SortStableFunc(doomed, func(a, b *catalog.Object) int { return dropOrder[a.Kind] - dropOrder[b.Kind] })
	for _, o := range doomed {
		if r.Catalog().Object(o.ID) == nil {
			continue // It went with its table.
		}
		together := []*catalog.Object{o}
		if o.Kind == catalog.Table {
			together = slices.DeleteFunc(slices.Clone(doomed), func(other *catalog.Object) bool { return other.Kind != o.Kind })
		}
		var names []string
		for _, each := range together {
			names = append(names, version{each, now}.fullName())
		}
		sql := "DROP " + o.Keyword() + " " + strings.Join(names, ", ")
		if err := r.take(nil, sql, Drop, reasons[o.ID], together...); err != nil {
			return err
		}
	}
	return nil
}

// dropOrder puts the tables together, since they can refer to each other, and after them what they can need.
var dropOrder = map[catalog.Kind]int{
	catalog.Table: 1, catalog.Sequence: 2, catalog.Type: 2, catalog.Connection: 2, catalog.Secret: 2,
}

// unmanaged says why an object that is not declared is left alone.
func (r *reconciler) unmanaged() string {
	if len(r.managed) == 0 {
		return "That is not among the declarations."
	}
	return "That is in a schema which the declarations do not name."
}

// mayDrop refuses to drop a dependent that would not come back as it was.
func (r *reconciler) mayDrop(dependent version, cause *catalog.Object) error {
	refusal := pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because %s %s depends on it",
		cause, dependent.Kind, dependent.fullName())
	switch d := r.declarationOf(dependent.Object); {
	case d == nil && !r.managed[dependent.Parent]:
		return refusal.Detailf("%s", r.unmanaged())
	case d != nil && holdsData(dependent.Object):
		return refusal.Hintf("Declare %s, or change what uses it.", cause)
	}
	return nil
}
