package exec

import (
	"fmt"

	"github.com/millrace-db/millrace/exec/source"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage"
)

// A view that keeps failing is frozen, and not removed: it keeps its rows and its watermarks, and ignores its inputs.
// What reads it can then go on with its other inputs, and loses nothing: to resume the view is to replace it, which
// gives them the difference. Until then nobody is shown what is computed from it.

// Failure says that a relation or a source could not go on.
type Failure struct {
	Object *catalog.Object
	Cause  error
}

func (f *Failure) Error() string { return fmt.Sprintf("%s failed: %v", f.Object, f.Cause) }
func (f *Failure) Unwrap() error { return f.Cause }

// Supervise runs a function that drives the dataflow. A panic in it is an error, after which the dataflow must be
// closed. That is a *Failure if it came in the work for one object.
func (d *Dataflow) Supervise(drive func() error) (err error) {
	returned := false
	defer func() {
		if !returned && d.suspect != nil {
			err = &Failure{d.suspect, err}
		}
	}()
	defer fault.Contain("the dataflow", &err)
	d.suspect = nil
	err = drive()
	returned = true
	return err
}

// workFor runs a function on behalf of an object, which is to blame if it panics.
func (d *Dataflow) workFor(o *catalog.Object, work func()) {
	d.suspect = o
	work()
	d.suspect = nil
}

// MarkFailed returns the change that records why a view, index or sink has failed, and how far time had come in it.
func (d *Dataflow) MarkFailed(o *catalog.Object, cause error) *storage.Piece {
	return rejects.MarkStopped(o.ID, "after failing repeatedly: "+cause.Error(), d.watermarksOf(o))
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
	if o.Kind == catalog.Source {
		d.Activity.note(o.ID, func(s *SourceStatus) { s.Err = cause })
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
	j.halt(Blame(o, cause))
	for column, reached := range d.watermarksOf(o) {
		j.timeline.published[column] = &frontier{reached: reached}
	}
	if d.jobs[o.ID] = j; planned {
		d.start(j)
	}
}

// Frozen returns why a table or view takes no changes, or nil.
func (d *Dataflow) Frozen(id catalog.ID) error {
	if j := d.jobs[id]; j != nil && j.frozen {
		return j.cause
	}
	return nil
}

// quiesce brings the tasks to rest wherever the step was cut short. None sends again once it has answered.
func (d *Dataflow) quiesce() {
	var tasks []*task
	for _, j := range d.jobs {
		j.halt(errHalted)
		tasks = append(tasks, j.tasks...)
	}
	d.await(tasks, nil)
}
