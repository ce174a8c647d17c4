package checkpoint

import (
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// An object that fails this often, with less than failureMemory between, is not tried again until the user says so.
const (
	maxFailures   = 3
	failureMemory = time.Minute
	// failurePause, times the failures so far, comes before the next try.
	failurePause = 50 * time.Millisecond
)

// health remembers what has failed.
type health map[catalog.ID]*failures

type failures struct {
	count int
	last  time.Time
	cause error
}

// record counts a failure, and returns how many that makes. That of a table with a connector is its source's, which
// can wait and lose nothing.
func (h health) record(f *exec.Failure) int {
	id := f.Object.ID
	if f.Object.Kind == catalog.Table && f.Object.IsDerived() {
		id = f.Object.Inputs[0]
	}
	if h[id] == nil || time.Since(h[id].last) > failureMemory {
		h[id] = &failures{}
	}
	*h[id] = failures{h[id].count + 1, time.Now(), f.Cause}
	return h[id].count
}

// verdict returns the last failure of an object that has had too many, or nil.
func (h health) verdict(id catalog.ID) error {
	if f := h[id]; f != nil && f.count >= maxFailures {
		return f.cause
	}
	return nil
}

// forgive gives a fresh start to what a change drops or replaces, and to the sources that it alters.
func (h health) forgive(change catalog.Change) {
	for _, o := range change.Dropped {
		delete(h, o.ID)
	}
	for _, a := range change.Altered {
		if a.To.Kind == catalog.Source {
			delete(h, a.To.ID)
		}
	}
}

// reasonToHold returns why a source must not be read, whatever its sinks do, or nil.
func (l *loop) reasonToHold(source *catalog.Object) error {
	if cause := l.health.verdict(source.ID); cause != nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s was stopped after failing repeatedly: %v", source, cause).
			Hintf("Use ALTER SOURCE ... RESUME to try again.")
	}
	if l.config.HoldSources {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s is held back by --hold-sources", source).
			Hintf("Restart the server without it.")
	}
	return l.room.refusal
}
