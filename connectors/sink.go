package connectors

import (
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

// Sink delivers committed changes to a destination. One goroutine uses it.
type Sink interface {
	// Open resumes from a state that Commit returned, or starts afresh from nil. After a crash the state
	// may be an older one than the last, and the epochs since then are written again: the same rows in
	// the same order, though perhaps cut into other batches and commits.
	Open(state []byte) error
	// Write takes the next changes of an epoch. Every weight is +1 or −1. With a key, the changes to one
	// key are adjacent in one batch, the retraction first.
	Write(epoch uint64, changes *batch.Batch) error
	// Commit makes what was written durable and returns the state to resume from. It is called only
	// between epochs.
	Commit() (state []byte, err error)
	// Close releases the destination. Open may follow.
	Close() error
}
