package exec

import "github.com/millrace-db/millrace/catalog"

// timeline is how far event time has come in a job.
type timeline struct{}

// watermark returns a time that no change still to come from a table or view has, in a column, a value below.
func (j *job) watermark(int) int64 { return j.intake.watermark }

// RaiseWatermark moves the watermark of a source or table up to a time, between steps.
func (d *Dataflow) RaiseWatermark(id catalog.ID, to int64) {
	if f := d.feed(id); f != nil {
		f.raise(to)
	} else if j := d.jobs[id]; j != nil {
		j.intake.raise(to)
	}
}

// Due returns the moment on the wall clock at which a step is needed although nothing has arrived.
func (d *Dataflow) Due() int64 {
	due := d.tablesDue()
	for _, f := range d.feeds {
		due = min(due, f.due())
	}
	return due
}
