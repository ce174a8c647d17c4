package checkpoint

import "time"

const (
	// stepLength is how long a step takes in rows while there is a backlog.
	stepLength = 50 * time.Millisecond
	// backfillLength is the length of a step that reads tables and views for new ones. It shortens the next.
	backfillLength = 25 * time.Millisecond
	// epochLength is how long an epoch may grow when nothing waits for it.
	epochLength = time.Second
)

// situation is all that the decision to cut an epoch depends on.
type situation struct {
	// dirty says that the epoch has changes which readers would see, and untidy that it has others, such
	// as a sink's progress.
	dirty, untidy bool
	// awaited says that a statement is waiting for the epoch.
	awaited bool
	// behind says that sources or back-fills have more to give at once.
	behind bool
	// pressed says that the operators hold too much memory.
	pressed bool
	// committing says that the epoch before is still being written.
	committing bool
	// age is how long the epoch has had changes.
	age time.Duration
}

// shouldCut favours latency when the system keeps up and throughput when it does not. Writes that arrive
// during a commit share the next one, and an idle system writes nothing.
func (s situation) shouldCut() bool {
	switch {
	case s.dirty && s.pressed:
		return true
	case s.committing:
		return false
	case s.dirty && (s.awaited || !s.behind):
		return true
	}
	return (s.dirty || s.untidy) && s.age >= epochLength
}
