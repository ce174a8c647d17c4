package exec

import "github.com/millrace-db/millrace/exec/wall"

// watermarkFor returns a time that no row still to be dealt to the job is below. It never goes back.
func (f *feed) watermarkFor(j *job) int64 {
	for _, c := range f.joining {
		if c.job == j {
			return c.progress.Watermark
		}
	}
	return f.progress.Watermark
}

// raise moves the source's watermark up to a time, between steps.
func (f *feed) raise(to int64) { f.advance(func() { f.progress.Raise(to) }) }

// due returns the moment on the wall clock at which the feed wants a step although nothing has arrived. That is
// only for proctime(): whether a source is idle is for its reader to say.
func (f *feed) due() int64 {
	if len(f.clients) == 0 || f.flow.Bounded {
		return wall.Never
	}
	return f.progress.Due()
}

// tick moves a watermark that follows the clock, if it is time.
func (f *feed) tick() {
	if due := f.due(); due != wall.Never && due <= f.flow.Clock.Now() {
		f.advance(f.progress.ReadClock)
	}
}

// advance makes a change that may move the frontier, which must then commit with whatever the jobs make of it.
func (f *feed) advance(change func()) {
	before := f.progress.Frontier
	change()
	f.dirty = f.dirty || f.progress.Frontier != before
}
