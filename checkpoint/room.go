package checkpoint

import (
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
)

// roomEvery is how often a suspended loop asks whether the store takes new data again.
const roomEvery = 100 * time.Millisecond

// room is whether the store takes new data. While it does not, the dataflow makes none, so that what is left of the
// disk is there for a DROP.
type room struct {
	// refusal says why it does not.
	refusal error
	// failure is that of the last commit to fail. The disk may have had room for some epochs and not for that one, so it
	// stands as a refusal until retry.
	failure error
	retry   time.Time
	backoff endpoint.Backoff
}

func (r *room) noteFailure(err error) {
	if time.Since(r.retry) > failureMemory {
		r.backoff = endpoint.Backoff{}
	}
	r.failure, r.retry = err, time.Now().Add(r.backoff.Next())
}

// checkRoom suspends the dataflow or lets it go on.
func (l *loop) checkRoom() {
	r, refusal := &l.room, l.store.Refusal()
	if refusal == nil && r.failure != nil && time.Now().Before(r.retry) {
		refusal = r.failure
	}
	if (refusal == nil) != (r.refusal == nil) {
		l.sinks.strained.Store(true)
		if refusal == nil {
			l.config.Logger.Info("writes and sources go on")
		} else {
			l.config.Logger.Warn("writes are refused and sources wait", "cause", refusal)
		}
	}
	r.refusal = refusal
	l.flow.Suspend(refusal != nil)
}

// addsData reports whether a transaction needs more of the disk than a few definitions do.
func addsData(change catalog.Change, writes []Write) bool {
	return len(writes) > 0 || len(change.Added) > 0
}

// IsFull reports whether the disk has too little room for new rows.
func (c *Clock) IsFull() bool { return c.store.Refusal() != nil }
