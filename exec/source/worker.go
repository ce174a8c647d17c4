package source

import (
	"cmp"
	"math"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
)

// worker turns chunks into deliveries. Only the comparison of times with the watermark waits for the
// split's previous chunk; decoding before it, and copying and describing rows after it, do not.
type worker struct {
	Timing
	extend Extender
	until  Positions
}

func newWorker(c Config) *worker {
	w := &worker{Timing: c.Timing, until: c.Until}
	if c.NewExtender != nil {
		w.extend = c.NewExtender()
	}
	return w
}

func (w *worker) run(work <-chan *job) {
	for j := range work {
		d, implied := w.decode(j)
		position := Position{Offset: j.chunk.Offset, End: d.end, Watermark: w.judge(j, d, implied)}
		j.delivery = &Delivery{Split: j.split.id, Position: position}
		if d.records != nil {
			w.sift(d, j.delivery)
		}
		if d.times != nil {
			j.delivery.judged = d
		} else if d.records != nil {
			d.records.Release()
		}
		close(j.done)
	}
}

// decode also returns the watermark that each row implies.
func (w *worker) decode(j *job) (d *decoded, implied []int64) {
	d = &decoded{
		records: j.chunk.Records, start: j.start, end: j.chunk.End,
		least: math.MaxInt64, floors: anyLimit, ceilings: anyLimit,
	}
	if d.records == nil {
		return d, nil
	}
	rows := d.records.Decode()
	d.batch, d.bad, d.broken = batch.New(rows.Len, rows.Columns...), rows.Bad, rows.Broken
	if w.extend != nil && rows.Len > 0 {
		d.batch, implied, d.bad = w.extend(d.batch, d.bad)
	}
	slices.SortStableFunc(d.bad, func(a, b BadValue) int { return cmp.Compare(a.Row, b.Row) })
	if implied != nil {
		d.times = batch.Fixed[int64](d.batch.Columns[w.Column])
		d.refuseUntimed(w.Column)
	}
	return d, implied
}

// judge refuses the rows that are premature or late, and returns the split's watermark after them. Waiting for the
// split's earlier chunks cannot deadlock, because workers take jobs in order.
func (w *worker) judge(j *job, d *decoded, implied []int64) int64 {
	first := w.until[j.split.id]
	first.ceilings.divide(d, func(from, to int, l limits) { d.holdBelow(from, to, l.high) })
	if w.until == nil && w.MaxFuture != nil {
		d.holdBelow(0, len(d.times), w.fromNow(*w.MaxFuture))
	}
	if j.turn != nil {
		<-j.turn
	}
	watermark := d.holdInOrder(j.split.watermark.Load(), implied)
	j.split.watermark.Store(watermark)
	close(j.judged)
	first.floors.divide(d, func(from, to int, l limits) { d.holdAbove(from, to, l.low) })
	return watermark
}
