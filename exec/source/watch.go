package source

import "github.com/millrace-db/millrace/connectors"

// watch is the scheduler's account of which splits hold the watermark, and of how long the source has been silent.
// Silence counts only between polls that succeed and find nothing, so neither an outage nor a backlog adds to it.
type watch struct {
	Timing
	// final says that no later poll or pass will follow, so a split that has been read has no more to give.
	final bool
	// changes have not been announced yet.
	changes []change
	// blind says that the last poll or read failed, or that none has been made.
	blind bool
	// heard is when the source last had something to read, and counted how far the silence since has been announced.
	heard, counted int64
}

// survey reviews every split after a poll that began at a time.
func (w *watch) survey(scanner connectors.Scanner, splits map[string]*split, now int64) {
	if w.Column < 0 {
		return
	}
	if w.blind {
		now = w.Clock.Now() // The outage has lasted until the poll's end.
		w.heard, w.counted = now, now
	}
	for _, f := range splits {
		if w.blind {
			f.heard = now
		}
		w.review(f, scanner.Status(f.id), now)
	}
	w.blind = false
}

// review notes any change in how a split bears on the watermark.
func (w *watch) review(f *split, status connectors.SplitStatus, now int64) {
	next := change{id: f.id, name: status.Name, grip: awaited}
	switch {
	case f.ready:
		next.grip = unread
	case w.final, status.Outlook == connectors.Finished:
		next.grip = released
	case status.Outlook == connectors.Obscured:
		next.grip = unread
		w.hear(f)
	case w.isIdle(f.heard, now):
		next.grip = released
	case status.Outlook == connectors.Expected:
		next.grip = unread
	}
	if next != f.announced && w.Column >= 0 {
		f.announced, w.changes = next, append(w.changes, next)
	}
}

// hear ends the silence of a split, and of the source.
func (w *watch) hear(f *split) {
	now := w.Clock.Now()
	f.heard, w.heard, w.counted = now, now, now
}

func (w *watch) isIdle(heard, now int64) bool {
	return w.IdleTimeout > 0 && w.Column >= 0 && now-heard >= w.IdleTimeout.Microseconds()
}

// silence returns how much longer an idle source has been silent, as of a poll that has been read to its end. Unless
// the answer must be exact, it lets a Tick gather.
func (w *watch) silence(now int64, exact bool) int64 {
	elapsed := now - w.counted
	if !w.isIdle(w.heard, now) || !exact && elapsed < Tick.Microseconds() {
		return 0
	}
	w.counted = now
	return elapsed
}
