package exec

import (
	"cmp"
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// The next version of a view is built as its shadow, a hidden job under another identifier, and beside it the
// difference between the two. In the epoch that commits it, the shadow's collections become the view's, everything
// downstream starts again from its stored state, and those that were fed by the old version are given the difference.

// ToBuild returns the objects to Build for a change, each after those that it reads.
func ToBuild(change catalog.Change) ([]*catalog.Object, error) {
	replacements, shadows := change.Replacements(), physical.Targets{}
	for _, r := range replacements {
		shadows[r.New.ID] = physical.Target{ID: r.New.Succession.Shadow}
	}
	objects := catalog.InOrder(change.Added)
	for i, o := range objects {
		if o.Plan == nil || len(shadows) == 0 {
			continue
		}
		var err error
		if objects[i], err = amongShadows(*o, shadows); err != nil {
			return nil, err
		}
	}
	for _, r := range replacements {
		shadow := objects[slices.IndexFunc(objects, func(o *catalog.Object) bool { return o.ID == r.New.Succession.Shadow })]
		if err := cast(shadow, r); err != nil {
			return nil, err
		}
		if r.New.Succession.Silent {
			continue
		}
		difference, err := plannedDifference(r)
		if err != nil {
			return nil, err
		}
		objects = append(objects, difference)
	}
	return objects, nil
}

// cast gives a shadow its part, where that is not just to run the plan of the new version.
func cast(shadow *catalog.Object, r catalog.Replacement) error {
	root, err := physical.Decode(shadow.Plan)
	switch s := r.New.Succession; {
	case err != nil:
		return err
	case shadow.Kind == catalog.Sink:
		root, shadow.Layout = physical.Understudy(root, !s.Silent), catalog.Layout{Form: catalog.Counted}
	case s.Fills != nil:
		root, shadow.Inputs = physical.Copy(r, root), []catalog.ID{s.Of}
		for i, t := range shadow.Timings {
			shadow.Timings[i].Frontier = expr.Ref(int(catalog.InputOf(s.Of, s.From[t.Column])), t.Frontier.Type)
		}
	case shadow.Legacy != nil:
		shadow.Inputs = append(shadow.Inputs, s.Of)
	}
	shadow.Plan, err = physical.Encode(root)
	return err
}

// amongShadows returns an object that reads shadows in place of what they will replace, and is one if it has one.
func amongShadows(o catalog.Object, shadows physical.Targets) (*catalog.Object, error) {
	hidden := func(id catalog.ID) catalog.ID {
		if shadow, ok := shadows[id]; ok {
			return shadow.ID
		}
		return id
	}
	o.ID, o.Inputs, o.Timings = hidden(o.ID), slices.Clone(o.Inputs), slices.Clone(o.Timings)
	for i, input := range o.Inputs {
		o.Inputs[i] = hidden(input)
	}
	for i, t := range o.Timings {
		o.Timings[i].Frontier = shadows.Frontier(t.Frontier)
	}
	root, err := shadows.Decode(o.Plan)
	if err == nil {
		o.Plan, err = physical.Encode(root)
	}
	return &o, err
}

// MaySwap fails, having changed nothing, if a replacement that has been built would lose rows or break a sink.
// Everything must have been sealed. The catalog is that after the change.
func (d *Dataflow) MaySwap(change catalog.Change, next *catalog.Catalog) error {
	d.Begin()
	for _, r := range change.Replacements() {
		if d.jobs[r.New.Succession.Shadow] == nil {
			return errLost(r.New)
		}
		if err := d.checkHistory(r); err != nil {
			return err
		}
		if err := d.checkDifference(r); err != nil {
			return err
		}
	}
	return nil
}

// CannotFollow returns the refusal to replace a view under one of its dependents.
func CannotFollow(view, dependent *catalog.Object) *pgerr.Error {
	return pgerr.New(pgerr.DependentObjectsStillExist, "cannot replace %s because %s cannot follow", view, dependent).
		Hintf("Drop %s first, and create it again afterwards. One transaction can do all three.", dependent)
}

// Swap puts the shadows of a change, which have been revealed, in their places, and takes a step with the differences.
// It returns the owners that the epoch is to drop. After an error the dataflow must be closed.
func (d *Dataflow) Swap(change catalog.Change, next *catalog.Catalog) (spent []catalog.ID, _ error) {
	replacements := change.Replacements()
	if len(replacements) == 0 {
		return nil, nil
	}
	moves := storage.Moves{}
	for _, r := range replacements {
		spent = append(spent, d.takeOver(r, moves)...)
	}
	restarted := d.downstreamOf(replacements, next)
	for _, id := range spent {
		d.Remove(id)
	}
	for _, o := range slices.Backward(restarted) {
		d.Remove(o.ID)
	}
	d.move(moves)
	fault.Reach(fault.Swap, "")
	for _, o := range restarted {
		if err := d.Resume(o); err != nil {
			return nil, &Failure{o, err}
		}
	}
	var err error
	for i := 0; i < len(replacements) && err == nil; i++ {
		err = cmp.Or(fault.At(fault.Difference, replacements[i].New.Name), d.dealDifference(replacements[i], change.Added))
	}
	// Even after an error the tasks must come to rest.
	if failure := d.Barrier(); failure != nil {
		return nil, failure
	}
	return spent, err
}

// move has the epoch begin with some moves, which no step of it may have come before.
func (d *Dataflow) move(moves storage.Moves) {
	moved := d.step.Base.Moved(moves)
	d.step.Base.Release()
	d.step.Base = moved
	maps.Copy(moves, d.moves)
	d.moves = moves
}

// takeOver gives a relation what its shadow has, but for its history or its log. It returns the spent owners.
func (d *Dataflow) takeOver(r catalog.Replacement, moves storage.Moves) (spent []catalog.ID) {
	s := r.New.Succession
	own := []catalog.Slot{catalog.HistorySlot, catalog.HorizonSlot}
	if r.New.Kind == catalog.Sink {
		own = []catalog.Slot{catalog.RowsSlot, catalog.PositionsSlot, catalog.FormersSlot}
	} else {
		d.History.Replace(r.New, s.Extends(len(r.Old.Visible())))
	}
	if r.New.Kind == catalog.Table && !r.New.IsDerived() && r.New.Watermark != nil {
		// Its watermark goes on, and so does the record of what it has taken and rejected.
		own = append(own, catalog.PositionsSlot, catalog.RejectedSlot, catalog.RejectedCountsSlot, catalog.RowNumberSlot)
	}
	for _, slot := range append(d.step.Base.Slots(r.Old.ID), d.step.Base.Slots(s.Shadow)...) {
		if !slices.Contains(own, slot) {
			moves[relation.Collection(r.Old.ID, slot)] = relation.Collection(s.Shadow, slot)
		}
	}
	for _, f := range d.feeds {
		if s.Fills == nil {
			f.noteMissed(r.Old.ID, f.missed[s.Shadow])
		}
	}
	if s.Silent {
		return []catalog.ID{s.Shadow}
	}
	return []catalog.ID{s.Difference, s.Shadow}
}

// downstreamOf returns the new versions and all that runs and reads them, directly or not, each after its inputs.
func (d *Dataflow) downstreamOf(replacements []catalog.Replacement, next *catalog.Catalog) (found []*catalog.Object) {
	isFound := map[catalog.ID]bool{}
	for _, r := range replacements {
		isFound[r.New.ID] = true
	}
	for _, o := range catalog.InOrder(next.All()) {
		if isFound[o.ID] || d.Runs(o.ID) && slices.ContainsFunc(o.Inputs, func(id catalog.ID) bool { return isFound[id] }) {
			isFound[o.ID], found = true, append(found, o)
		}
	}
	return found
}
