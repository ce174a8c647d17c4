package exec

import (
	"errors"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/storage"
)

// A view that keeps failing is frozen, and not removed: it keeps its rows and its watermarks, and ignores its inputs.
// What reads it can then go on with its other inputs: to resume the view is to replace it, which gives them the
// difference. Until then nobody is shown what is computed from it. In the store it is marked as stopped.

// MarkFailed returns the change that records why a view, index or sink has failed, and how far time had come in it.
func (d *Dataflow) MarkFailed(o *catalog.Object, cause error) *storage.Piece {
	reason := "after failing repeatedly: " + cause.Error()
	if input, ok := errors.AsType[staleLookup](cause); ok {
		reason = "because " + input.Error()
	}
	return rejects.MarkStopped(o.ID, reason, d.watermarksOf(o))
}

// staleLookup says that a lookup join would look in what a frozen view keeps from changing.
type staleLookup struct{ cause error }

func (s staleLookup) Error() string { return "it looks rows up in what has failed: " + s.cause.Error() }

// CheckLookups fails if that is so, since no difference could put the results right.
func (d *Dataflow) CheckLookups(o *catalog.Object) error {
	if len(d.frozen) == 0 || o.Plan == nil {
		return nil
	}
	root, err := physical.Decode(o.Plan)
	if err != nil {
		return err
	}
	for _, id := range physical.LookedUp(root) {
		for _, input := range d.Catalog.Upstream(d.Catalog.Object(id)) {
			if cause := d.Frozen(input.ID); cause != nil && input.Kind == catalog.View {
				return staleLookup{cause}
			}
		}
	}
	return nil
}

func (d *Dataflow) watermarksOf(o *catalog.Object) map[int]int64 {
	d.Begin()
	// The clock is left out, since it may be far beyond what the view has seen.
	read, watermarks := StoredWatermarks(d.step.Base, d.Catalog, 0), map[int]int64{}
	for _, t := range o.Timings {
		watermarks[t.Column] = read(catalog.InputOf(o.ID, t.Column))
	}
	return watermarks
}

// Freeze is Resume for an object that has failed. Only a table or view can be read, so nothing else is added.
func (d *Dataflow) Freeze(o *catalog.Object, cause error) {
	d.frozen[o.ID] = Blame(o, cause)
	if o.Kind == catalog.Source {
		d.Activity.note(o.ID, func(s *SourceStatus) { s.Err = cause })
	} else if o.Kind == catalog.Table && o.IsDerived() {
		d.Activity.note(o.Inputs[0], func(s *SourceStatus) { s.Err = cause })
	}
	if o.Kind != catalog.View && o.Kind != catalog.Table {
		return
	}
	d.Begin()
	j, planned := &job{flow: d, object: o, prepared: true, intake: intake{watermark: source.NoWatermark}}, false
	if o.Kind == catalog.View {
		// It stays among its sources' readers, so that they go on counting what a replacement must find again.
		if whole, err := newJob(d, o, false); err == nil {
			j, planned = whole, true
		}
	}
	j.frozen, j.timeline = true, timeline{published: map[int]*frontier{}}
	j.halt(d.frozen[o.ID])
	for column, reached := range d.watermarksOf(o) {
		j.timeline.published[column] = &frontier{reached: reached}
	}
	if d.jobs[o.ID] = j; planned {
		d.start(j)
	}
}

// Frozen returns why an object takes no changes, or nil.
func (d *Dataflow) Frozen(id catalog.ID) error { return d.frozen[id] }
