package source

import (
	"math"

	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Progress is how far the consumer of a source has come: a position in each split, and the source's watermark. It
// outlives readers, and has the last word on their deliveries, which were judged before the watermark that they
// meet was known. It is not safe for concurrent use.
type Progress struct {
	Frontier
	Positions Positions
	// Limit is a time that the rows cannot take the watermark beyond.
	Limit  int64
	timing Timing
	// secrets are kept out of what a delivery shows.
	secrets secrets.Values
}

// NewProgress returns the progress of a consumer that has had nothing.
func NewProgress(t Timing) *Progress {
	return &Progress{Frontier: Frontier{Watermark: NoWatermark}, Positions: Positions{}, Limit: math.MaxInt64, timing: t}
}

// Accept finishes a delivery and moves past it. Afterwards none of its rows is below the watermark before it.
func (p *Progress) Accept(d *Delivery) {
	if d.Split != "" {
		p.move(d)
		p.Observe(d)
	}
	if d.Batch != nil || d.Synced != 0 {
		p.ReadClock()
	}
	if d.Batch != nil {
		p.stampRows(d.Batch)
	}
	if d.reading != nil {
		p.Raise(min(d.reading.watermark, p.Limit))
		p.Holder = p.secrets.Redact(d.reading.holder)
	}
	if p.Watermark != NoWatermark {
		p.Raise(p.Watermark + d.silence) // a sum that overflows is lower, and so has no effect
	}
	if p.secrets != nil {
		d.Err = p.secrets.RedactError(d.Err)
		for i, r := range d.Rejections {
			d.Rejections[i].Position, d.Rejections[i].Message = p.secrets.Redact(r.Position), p.secrets.Redact(r.Message)
		}
	}
}

// Raise moves the watermark up to a time.
func (p *Progress) Raise(to int64) { p.Watermark = max(p.Watermark, to) }

// ReadClock brings proctime(), and a watermark that follows it, up to date.
func (p *Progress) ReadClock() {
	if p.timing.Stamped == nil {
		return
	}
	p.stamp = max(p.stamp, p.timing.Clock.Now())
	if p.timing.Trail != nil {
		p.Raise(min(p.timing.Trail(p.stamp), p.Limit))
	}
}

// Due returns when ReadClock should next be called, even if nothing is delivered.
func (p *Progress) Due() int64 {
	if p.timing.Trail == nil {
		return wall.Never
	}
	return p.stamp + Tick.Microseconds()
}

// stampRows fills in proctime(). Doing so here, and not while decoding, is why no such row can be late.
func (p *Progress) stampRows(b *batch.Batch) {
	stamp := p.stamp
	if p.timing.Trail != nil {
		stamp = max(stamp, p.Watermark)
	}
	for _, column := range p.timing.Stamped {
		b.Columns[column] = batch.Of(types.Timestamptz(stamp)).Repeat(b.Len())
	}
}

// move holds a delivery's rows to the watermark, and records that in its split's new position.
func (p *Progress) move(d *Delivery) {
	before, after := p.Positions[d.Split], d.Position
	after.floors, after.ceilings = before.floors, before.ceilings
	if rows := d.judged; rows != nil {
		refused := len(rows.refused)
		if rows.holdAbove(0, len(rows.times), p.Watermark); len(rows.refused) > refused {
			p.timing.sift(rows, d)
		}
		rows.records.Release()
		after.floors = after.floors.extend(stretch{rows.start, rows.floors})
		if p.timing.MaxFuture == nil {
			// ALTER may set it, or may have removed it, so even its absence is recorded.
			rows.ceilings.low = math.MaxInt64
		}
		after.ceilings = after.ceilings.extend(stretch{rows.start, rows.ceilings})
	}
	if p.Positions[d.Split] = after; after.Offset == nil {
		delete(p.Positions, d.Split)
	}
}
