package exec

import (
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/internal/fault"
)

// Resume adds an object whose stored state is up to date with that of its inputs.
func (d *Dataflow) Resume(o *catalog.Object) error {
	d.Begin()
	if stopped := rejects.Stopped(d.step.Base, o); stopped != nil {
		d.Freeze(o, stopped)
		return nil
	}
	if o.Plan != nil || o.Kind == catalog.Source {
		fault.Reach(fault.Recover, o.Name)
	}
	_, err := d.add(o, false)
	return err
}

// Build adds a new object, hidden, and starts to bring it what its inputs already hold. Cancelling the
// context interrupts that, even within a step; the caller must then Remove the object.
func (d *Dataflow) Build(ctx context.Context, o *catalog.Object) error {
	j, err := d.add(o, true)
	if j != nil {
		j.uninterrupt = context.AfterFunc(ctx, func() { j.halt(context.Cause(ctx)) })
		d.noteBuild(o)
	}
	return err
}

func (d *Dataflow) add(o *catalog.Object, hidden bool) (*job, error) {
	d.Begin()
	if o.Kind == catalog.Schema {
		d.schemas[o.ID] = o
	}
	if o.Kind == catalog.Source {
		f, err := newFeed(d, o)
		if err == nil {
			d.feeds = append(d.feeds, f)
		}
		return nil, err
	}
	if o.Plan == nil {
		return nil, nil
	}
	j, err := newJob(d, o, hidden)
	if err != nil {
		return nil, err
	}
	d.start(j)
	return j, nil
}

func (d *Dataflow) start(j *job) {
	if d.jobs[j.object.ID] = j; !j.timeline.isEmpty() {
		d.timed = append(d.timed, j)
	}
	d.touched = append(d.touched, make([][]*task, max(j.level+1-len(d.touched), 0))...)
	for _, t := range j.tasks {
		go t.run()
	}
	for _, s := range j.scans {
		if s.inherited {
			d.resume(s)
		} else {
			j.waiting = append(j.waiting, s)
		}
	}
	if d.startScans(j); j.isWaiting() {
		d.waiting = append(d.waiting, j)
	}
}

// Built reports whether a hidden object holds all that its inputs had when Build was called, or has failed.
func (d *Dataflow) Built(id catalog.ID) (bool, error) {
	j := d.jobs[id]
	if j == nil {
		return true, nil
	}
	if j.halted.Load() {
		return true, j.cause
	}
	for _, f := range d.feeds {
		if _, err := f.hasServed(j); err != nil {
			return true, Blame(f.object, err)
		}
	}
	return d.isComplete(j), nil
}

// Reveal makes built objects ordinary ones, all of them or none.
func (d *Dataflow) Reveal(objects []*catalog.Object) error {
	if err := fault.At(fault.Reveal, ""); err != nil {
		return err
	}
	d.Begin()
	var jobs []*job
	for _, o := range objects {
		switch j := d.jobs[o.ID]; {
		case j != nil && (!j.uninterrupt() || j.halted.Load()):
			j.halt(context.Canceled)
			return j.cause
		case j != nil:
			jobs = append(jobs, j)
		case o.Plan != nil || o.Kind == catalog.Source && d.feed(o.ID) == nil:
			return errLost(o)
		}
	}
	for _, j := range jobs {
		j.hidden = false
		d.Activity.endBuild(j.object.ID)
		for _, t := range j.tasks {
			t.ctx.Hidden = false
		}
		for _, f := range d.feeds {
			f.confirm(j)
		}
	}
	return nil
}

func errLost(o *catalog.Object) error {
	return catalog.Conflict("the dataflow went back to its last commit, and lost %s", o)
}

// Remove stops an object, if it is running. Any hidden job that still reads it fails.
func (d *Dataflow) Remove(id catalog.ID) {
	delete(d.schemas, id)
	delete(d.frozen, id)
	for _, j := range d.jobs {
		if j.hidden && slices.Contains(j.object.Inputs, id) {
			j.halt(catalog.Conflict("something that %s reads was dropped", j.object))
			d.detach(j)
		}
	}
	if f := d.feed(id); f != nil {
		f.close()
		d.feeds = slices.DeleteFunc(d.feeds, func(other *feed) bool { return other == f })
	}
	j := d.jobs[id]
	if j == nil {
		return
	}
	d.detach(j)
	delete(d.jobs, id)
	d.Activity.endBuild(id)
	d.timed = slices.DeleteFunc(d.timed, func(other *job) bool { return other == j })
	for _, t := range j.tasks {
		close(t.inbox)
		d.held -= t.bytes
	}
	isGone := func(t *task) bool { return t.job == j }
	d.dirty = slices.DeleteFunc(d.dirty, isGone)
	for level, tasks := range d.touched {
		d.touched[level] = slices.DeleteFunc(tasks, isGone)
	}
}

// detach cuts a job off from its inputs.
func (d *Dataflow) detach(j *job) {
	for _, input := range j.object.Inputs {
		if upstream := d.jobs[input]; upstream != nil {
			upstream.readers = slices.DeleteFunc(upstream.readers, func(s *scan) bool { return s.job == j })
		} else if f := d.feed(input); f != nil {
			f.dismiss(j)
		}
	}
	d.waiting = slices.DeleteFunc(d.waiting, func(other *job) bool { return other == j })
	d.listeners = slices.DeleteFunc(d.listeners, func(l *listener) bool { return l.job == j })
	d.endBackfills(func(b *backfill) bool { return b.scan.job == j })
}
