// Package source drives a connector's source: it reads the splits in chunks, decodes those in parallel,
// sets aside bad and late records, and delivers the rest in each split's own order.
//
//	scheduler ──chunks──▶ workers: decode, extend, judge
//	    │                    │
//	    └──jobs, in order──▶ emitter ──▶ Deliveries
//
// A row is late when its time is below its split's watermark, which is the greatest that the earlier
// rows of that split imply. That depends on the split's records alone, so chunk sizes, workers and
// restarts never change it. The source's watermark is the least of those of the splits that hold it, and
// never goes back, so a split that was idle, finished or absent may find it ahead. The consumer's Progress
// holds every delivery to it, and records in the split's position what a second reader needs to do the same.
//
// The methods of a Reader are safe for concurrent use.
package source

import (
	"context"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// Config says what a Reader reads.
type Config struct {
	Source connectors.Source
	// Wanted says, for each field, whether to decode it.
	Wanted []bool
	// From is where to resume. Nil is the start.
	From Positions
	// Until, unless it is nil, makes this a second reader for back-fill. It reads exactly the records
	// before these positions, decides about them as the first reader did, and ends.
	Until Positions
	// Once makes the reader end where the source's data ends now. Unfinished says that a later one will go on
	// from there, so the splits still hold the watermark.
	Once, Unfinished bool
	// Rate, unless it is 0, is the most rows a second.
	Rate int
	// Workers is the number of chunks decoded at a time.
	Workers int
	// NewExtender, if set, is called once for each decoding goroutine.
	NewExtender func() Extender
	Timing
	Tolerance
	// Wake, if set, is called after each delivery is queued, and after the last. It must not block.
	Wake func()
}

// Extender appends generated columns to a batch, adding their failures to bad. If the rows carry event
// time, it also returns the watermark that each implies, in a slice that it may reuse in its next call.
type Extender func(b *batch.Batch, bad []BadValue) (extended *batch.Batch, watermarks []int64, allBad []BadValue)

// BadValue is a value that could not be read or computed.
type BadValue = connectors.BadValue

// Delivery is the next rows of one split, news about the source, or both. It must pass through
// Progress.Accept before it is used.
type Delivery struct {
	// Batch holds the rows that are neither late nor rejected for all. It is nil if there are none.
	Batch *batch.Batch
	// Bad lists the bad values in Batch, ascending by row. A view drops the rows whose bad columns it reads.
	Bad []BadValue
	// Rejections has one entry for a record, however many bad values it has.
	Rejections []Rejection
	// Split, unless it is empty, stands at Position after this delivery.
	Split    string
	Position Position
	// Linked says that the delivery must commit together with the next.
	Linked bool
	// CaughtUp says that nothing more was readable, or that the rate limit lets no more through yet.
	CaughtUp bool
	// Synced, unless it is 0, answers every call of Sync up to that token.
	Synced uint64
	// Err, a *pgerr.Error, says that the source is failing. A Once or Until reader ends after it. Any
	// other retries, and answers each Sync with Err until it delivers Recovered.
	Err       error
	Recovered bool
	// Lag is how much the source is known to have after this delivery, in the unit of Position.End.
	Lag int64

	// judged is kept, if the rows carry event time, for the source's watermark to be applied.
	judged *decoded
	// reading, if set, is what the splits imply after this delivery.
	reading *reading
	// silence is how many microseconds an idle source's watermark moves on.
	silence int64
	streaks streaks
	fields  presence
}

// The reasons for a Rejection.
const (
	ReasonDecode = "decode"
	ReasonLate   = "late"
)

// Rejection is a record that some or all views do not get. Its strings are valid UTF-8 without NUL, and
// at most a few kilobytes long.
type Rejection struct {
	Reason string
	// Columns lists the bad columns. It is nil if the record is rejected for all.
	Columns          []int
	Position         string
	Message, Payload string
}

// queuedDeliveries is how far a Reader runs ahead of its consumer, besides the chunks being decoded.
const queuedDeliveries = 4

// Reader is one pass over a source.
type Reader struct {
	deliveries chan *Delivery
	syncs      *syncRequests
	stop       context.CancelFunc
}

// Start begins to read. The caller must Close the reader, even one that has ended.
func Start(c Config) *Reader {
	ctx, stop := context.WithCancel(context.Background())
	r := &Reader{deliveries: make(chan *Delivery, queuedDeliveries), syncs: newSyncRequests(), stop: stop}
	if c.Wake == nil {
		c.Wake = func() {}
	}
	if c.Until != nil {
		c.Tolerance = Tolerance{}
	}
	go (&emitter{Config: c, Reader: r}).run(ctx)
	return r
}

// Deliveries returns what is read. The channel is closed when a Once or Until reader has ended.
func (r *Reader) Deliveries() <-chan *Delivery { return r.deliveries }

// Sync asks for a delivery with Synced set, after all that the source has now. It never blocks. Tokens
// start above 0 and increase, and the greatest may answer for several.
func (r *Reader) Sync(token uint64) { r.syncs.request(token) }

// Close stops the reader, of which nothing more may be received. It does not wait, since the connector may be
// waiting for its other side.
func (r *Reader) Close() { r.stop() }
