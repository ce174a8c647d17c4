package exec

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// checkHistory fails if a view's shadow has had less of anything, directly or not, than the committed version has.
func (d *Dataflow) checkHistory(r catalog.Replacement) error {
	s := r.New.Succession
	if s.DiscardsHistory || !needsHistory(r.New) {
		return nil
	}
	if err := d.checkResumption(r); err != nil {
		return err
	}
	// had maps all that the committed version reads to the fewest rows that were missed of it, if it is a source.
	had := map[catalog.ID]int64{}
	d.walkScans(s.Of, func(read *scan) bool {
		least, seen := had[read.Relation]
		if missed := d.missedBy(read); !seen || missed < least {
			had[read.Relation] = missed
		}
		return !seen
	})
	var refusal error
	visited := map[catalog.ID]bool{}
	d.walkScans(s.Shadow, func(read *scan) bool {
		input, upstream := read.Relation, d.jobs[read.Relation]
		if upstream != nil && upstream.hidden && upstream.object.Succession != nil {
			input = upstream.object.Succession.Of
		}
		switch least, both := had[input]; {
		case read.inherited || !both:
		case d.missedBy(read) > least:
			refusal = LostHistory(r.New, d.feed(input).object).
				Detailf("It gave %d rows fewer than the view has had from it.", d.missedBy(read)-least)
		case upstream != nil && upstream.object.Forgets():
			refusal = LostHistory(r.New, upstream.object).Detailf("It has a retention.")
		}
		_, shared := had[read.Relation]
		descend := !shared && !visited[read.Relation] && (upstream == nil || needsHistory(upstream.object))
		visited[read.Relation] = true
		return descend
	})
	return refusal
}

// checkResumption fails if a view that is only meant to catch up would come out otherwise than if it had never failed.
func (d *Dataflow) checkResumption(r catalog.Replacement) error {
	old := d.jobs[r.Old.ID]
	if old == nil || !old.frozen && !r.New.Succession.Afresh {
		return nil
	}
	if len(r.New.LooksUp) > 0 {
		return LostHistory(r.New, d.Catalog.Object(r.New.LooksUp[0])).
			Detailf("The view's lookups would be made again, in the rows that it has now.")
	}
	follows := func(s *scan) bool { return !s.job.hidden && s.job.object.Kind != catalog.Index }
	if old.frozen && r.Old.Forgets() && slices.ContainsFunc(old.readers, follows) {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot rebuild %s under what reads it", r.New).
			Detailf("It has a retention, so they would miss rows that have come and gone, and lose those that have gone.").
			Hintf("Drop them first, or replace the view with history = 'discard'.")
	}
	return nil
}

// needsHistory reports whether what a new version holds is made from all that its inputs have ever given.
func needsHistory(o *catalog.Object) bool {
	if o.Kind == catalog.Sink {
		root, err := physical.Decode(o.Plan)
		return err != nil || !root.IsStateless()
	}
	return o.IsDerived() && o.Legacy == nil && (o.Succession == nil || o.Succession.Fills == nil)
}

// walkScans visits the scans of a job, and those of the jobs that they read where visit says so.
func (d *Dataflow) walkScans(id catalog.ID, visit func(*scan) (descend bool)) {
	if j := d.jobs[id]; j != nil {
		for _, s := range j.scans {
			if visit(s) {
				d.walkScans(s.Relation, visit)
			}
		}
	}
}

func (d *Dataflow) missedBy(s *scan) int64 {
	if f := d.feed(s.Relation); f != nil {
		return f.missed[s.job.object.ID]
	}
	return 0
}

// LostHistory returns the refusal to build a view again from less than it has had of an input.
func LostHistory(view, input *catalog.Object) *pgerr.Error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cannot rebuild %s, because %s no longer has all its history",
		view, input).
		Hintf("Say history = 'discard' to have only what can still be read, or, if it has closed windows, 'keep'.")
}
