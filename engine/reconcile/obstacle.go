package reconcile

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// force takes a step that changes an object under its dependents. Those that cannot follow are first made as they are
// declared, out of turn. Any that still cannot are dropped, to be created again when their turn comes.
func (r *reconciler) force(o *catalog.Object, take func() error) error {
	refusal := r.attempt(take)
	// As in PostgreSQL, the second is what a view says to another type for its column.
	if !pgerr.Is(refusal, pgerr.DependentObjectsStillExist) && !pgerr.Is(refusal, pgerr.FeatureNotSupported) {
		return refusal
	}
	for _, obstacle := range r.obstacles(o, take) {
		if d := r.declarationOf(obstacle); d != nil && !d.converging && r.existing(d) != nil {
			undo := r.mark()
			isIt := func(other *catalog.Object) bool { return other.ID == obstacle.ID }
			// It may need the change to come first, or be in the way whatever it is.
			if r.converge(d) != nil || slices.ContainsFunc(r.obstacles(o, take), isIt) {
				undo()
			}
		}
	}
	obstacles := r.obstacles(o, take)
	for _, obstacle := range obstacles {
		if !r.managed[obstacle.Parent] && r.declarationOf(obstacle) == nil {
			return pgerr.New(pgerr.DependentObjectsStillExist, "cannot change %s because %s %s cannot follow",
				o, obstacle.Kind, r.current(obstacle.ID).fullName()).Detailf("%s", r.unmanaged())
		}
	}
	r.spareSinks(obstacles...)
	if err := r.drop("it cannot follow the change to "+o.String(), obstacles...); err != nil {
		return err
	}
	return take()
}

// spareSinks replaces, out of turn, the sinks that read what is about to be dropped and are declared not to. They then
// keep their logs and positions.
func (r *reconciler) spareSinks(doomed ...*catalog.Object) {
	for _, sink := range catalog.InOrder(r.Catalog().Dependents(doomed...)) {
		d := r.declarationOf(sink)
		if sink.Kind != catalog.Sink || d == nil || d.converging {
			continue
		}
		undo := r.mark()
		isIt := func(o *catalog.Object) bool { return o.ID == sink.ID }
		if r.converge(d) != nil || r.Catalog().Object(sink.ID) == nil ||
			slices.ContainsFunc(r.Catalog().Dependents(doomed...), isIt) {
			undo()
		}
	}
}

// obstacles returns the dependents that must go, with their own, for a step to work. If that would not be enough, it
// returns none.
func (r *reconciler) obstacles(o *catalog.Object, take func() error) (found []*catalog.Object) {
	now := r.Catalog()
	suspects := slices.DeleteFunc(catalog.InOrder(now.Dependents(o)), func(dependent *catalog.Object) bool {
		ofTable := dependent.Kind == catalog.Index && now.Object(dependent.Inputs[0]).Kind == catalog.Table
		return ofTable || holdsData(dependent)
	})
	worksWithout := func(gone []*catalog.Object) bool {
		defer r.mark()()
		return r.Define(catalog.Change{Dropped: gone}) == nil && take() == nil
	}
	if !worksWithout(suspects) {
		return nil
	}
	var gone []*catalog.Object
	for i, suspect := range suspects {
		isNeeded := func(other *catalog.Object) bool { return slices.Contains(suspect.Needs(), other.ID) }
		if slices.ContainsFunc(gone, isNeeded) {
			gone = append(gone, suspect)
		} else if !worksWithout(slices.Concat(gone, suspects[i+1:])) {
			gone, found = append(gone, suspect), append(found, suspect)
		}
	}
	return found
}

// holdsData reports whether an object has something that its declaration would not give it again.
func holdsData(o *catalog.Object) bool { return o.Kind == catalog.Table || o.Kind == catalog.Sequence }
