package exec

import (
	"slices"

	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/wall"
)

// tickTables moves on the watermarks that follow proctime(), so that windows close with no row arriving.
func (d *Dataflow) tickTables() {
	d.clocked = slices.DeleteFunc(d.clocked, func(in *intake) bool { return d.jobs[in.job.object.ID] != in.job })
	for _, in := range d.clocked {
		if now := d.Clock.Now(); now >= in.due() {
			in.ticked = now
			in.raise(in.judge.Trail(now))
		}
	}
}

// tablesDue returns when tickTables next has something to do.
func (d *Dataflow) tablesDue() int64 {
	due := int64(wall.Never)
	for _, in := range d.clocked {
		due = min(due, in.due())
	}
	return due
}

func (in *intake) due() int64 {
	switch {
	case len(in.job.readers) == 0 && !in.job.object.Forgets():
		// Each move is a commit, which nothing would gain from.
		return wall.Never
	case in.job.flow.Clock.IsManual():
		return in.ticked + 1
	}
	return in.ticked + source.Tick.Microseconds()
}
