package connectors

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
)

// Patient is a Sink whose commits are better few and large, as when each makes a file.
type Patient interface {
	// Patience is the least time between commits, unless FLUSH asks for one.
	Patience() time.Duration
}

// Streaming is a Sink whose readers can see rows before they are committed.
type Streaming interface {
	// Push lets them see what has been written. A rate limit calls it, lest a buffer undo its evenness.
	Push() error
}

// Recording is a Sink that finds out at Open how far its destination has been written, and skips that much.
type Recording interface {
	// Recorded returns the last epoch of which the destination has a row, or 0.
	Recorded() uint64
}

// Rewriting is a Sink that records no epoch, and absorbs a replay by writing the same bytes in the same places. It
// fails with an AheadError rather than write over others.
type Rewriting interface {
	// CheckEnd fails with an AheadError if the destination goes on beyond what has been written.
	CheckEnd() error
}

// AheadError says what a destination has that the sink did not send, as when the store is an older copy. It is stored,
// so it quotes no option.
type AheadError string

func (e AheadError) Error() string { return string(e) }

// Audited is a Sink that can tell whether its destination is the one that its state speaks of.
type Audited interface {
	// Shortfall says, straight after Open, what the destination lacks of the state, or nothing.
	Shortfall() (string, error)
}

// Keyed is a Sink whose destination is not to be told of the deletion of a key that it never had.
type Keyed interface {
	// IsBlank reports, after Open, whether nothing has ever written a key there.
	IsBlank() (bool, error)
}

// Sink delivers committed changes to a destination. One goroutine uses it.
type Sink interface {
	// Open resumes from a state that Commit returned, or starts afresh from nil. After a crash the state
	// may be an older one than the last, and the epochs since then are written again: the same rows in
	// the same order, though perhaps cut into other batches and commits.
	//
	// The context holds until Close. Once it ends, a call that waits for another machine fails promptly.
	Open(ctx context.Context, state []byte) error
	// Write takes the next changes of an epoch. Every weight is +1 or −1. With a key, the changes to one
	// key are adjacent in one batch, the retraction first.
	Write(epoch uint64, changes *batch.Batch) error
	// Commit makes what was written durable and returns the state to resume from. It is called only
	// between epochs.
	Commit() (state []byte, err error)
	// Close releases the destination. Open may follow.
	Close() error
}
