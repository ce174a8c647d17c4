package exec

import (
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
)

// Meter counts what a relation has done since the process began. It is read without the dataflow's help, so it answers
// even while a step is stuck, which is when someone looks.
type Meter struct {
	// In and Out count changes, retractions too. Built counts those of In that were its back-fill.
	In, Out, Built atomic.Int64
	// Busy is the nanoseconds that its tasks have worked, and Blocked those that others have waited for them to take rows.
	Busy, Blocked atomic.Int64
}

// Meter returns that of a relation, which need not be running yet.
func (a *Activity) Meter(id catalog.ID) *Meter {
	meter, found := a.meters.Load(id)
	if !found {
		meter, _ = a.meters.LoadOrStore(id, &Meter{})
	}
	return meter.(*Meter)
}

// Forget drops what is known of objects that are gone.
func (a *Activity) Forget(ids ...catalog.ID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, id := range ids {
		a.meters.Delete(id)
		delete(a.sources, id)
	}
}

// Totals counts what the whole dataflow has done since the process began.
type Totals struct {
	// Rows counts those that have come from sources and writes.
	Rows atomic.Int64
	// Commits counts epochs, and CommitTime the nanoseconds that they took to write.
	Commits, CommitTime atomic.Int64
}

// elapsed reads the monotonic clock.
func elapsed() int64 { return int64(time.Since(epoch)) }
