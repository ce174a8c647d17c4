package exec

import (
	"maps"
	"slices"
	"time"

	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/internal/fault"
)

// briefRound is a round so short that the shared reader can wait through the next.
const briefRound = 50 * time.Millisecond

// catchUp is a second reader that brings a new job up to a source's shared one. Each round reads to where
// the shared reader stood when the round began. When rounds are brief, or stop shrinking, the shared
// reader waits through a last one, and the job joins it with nothing missed or repeated.
type catchUp struct {
	*client
	feed *feed
	// reported lists the columns whose bad values have been counted already.
	reported []int

	reader *source.Reader
	target source.Positions
	// progress has the job's own watermark. Rows beyond the target are held only to the shared watermark as it was
	// when the round began, so that is its limit.
	progress *source.Progress
	pace     pace
	// moves is the feed's count when the round began.
	moves    uint64
	began    time.Time
	previous time.Duration
	last     bool
	// rows counts those that the job has been dealt.
	rows int64
}

func newCatchUp(f *feed, c *client) *catchUp {
	others := slices.Clone(f.clients)
	for _, other := range f.joining {
		others = append(others, other.client)
	}
	catching := &catchUp{client: c, feed: f, reported: columnsOf(others), progress: f.newProgress()}
	catching.startRound()
	return catching
}

func (c *catchUp) startRound() {
	// Decoding the others' columns too shows which bad records they have counted.
	config := c.feed.readerConfig(slices.Concat(c.reported, columnsOf([]*client{c.client})), c.target)
	c.target, c.moves, c.began = maps.Clone(c.feed.progress.Positions), c.feed.moves, time.Now()
	config.Until, c.progress.Limit, c.pace = c.target, c.feed.progress.Watermark, newPace(true)
	// A secret may have been rotated since the last round.
	c.feed.schema.Adopt(c.progress, c.feed.flow.Clock)
	c.reader, c.schema = source.Start(config), c.feed.schema
}

func (c *catchUp) pull() bool {
	select {
	case delivery, open := <-c.reader.Deliveries():
		if open {
			c.accept(delivery)
		} else {
			c.endRound()
		}
		return true
	default:
		return false
	}
}

func (c *catchUp) accept(delivery *source.Delivery) {
	fault.Reach(fault.CatchUp, c.job.object.Name)
	if c.progress.Accept(delivery); delivery.Err != nil {
		c.job.halt(Blame(c.feed.object, delivery.Err))
	}
	c.feed.advance(func() { c.feed.progress.Observe(delivery) })
	c.pace.note(delivery)
	c.feed.deal(delivery, c.client)
	c.rows += rowsIn(delivery)
	for _, rejection := range delivery.Rejections {
		if rejection.Columns != nil && !c.schema.Affects(rejection, c.reported) {
			c.feed.reject(rejection, true)
		}
	}
}

func (c *catchUp) endRound() {
	c.reader.Close()
	if f := c.feed; c.moves == f.moves || c.job.halted.Load() {
		f.joining = slices.DeleteFunc(f.joining, func(other *catchUp) bool { return other == c })
		f.noteMissed(c.job.object.ID, f.rows-c.rows)
		f.admit(c.client)
		return
	}
	took := time.Since(c.began)
	c.last, c.previous = took < briefRound || c.previous > 0 && took > c.previous*3/4, took
	c.startRound()
}
