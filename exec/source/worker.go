package source

import (
	"cmp"
	"math"
	"slices"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
)

// worker turns chunks into deliveries. Only the comparison of times with the watermark waits for the
// split's previous chunk; decoding before it, and copying and describing rows after it, do not.
type worker struct {
	Timing
	Tolerance
	extend Extender
	wanted []bool
	rate   int
	until  Positions
}

func newWorker(c Config) *worker {
	w := &worker{Timing: c.Timing, Tolerance: c.Tolerance, wanted: c.Wanted, rate: c.Rate, until: c.Until}
	if c.NewExtender != nil {
		w.extend = c.NewExtender()
	}
	return w
}

// decode is the goroutine of a worker.
func decode(c Config, work <-chan *job) {
	var w *worker
	for j := range work {
		j.err = fault.Call("a source's decoder", func() error {
			if w == nil {
				w = newWorker(c)
			}
			return w.do(j)
		})
		j.passTurn()
		close(j.done)
	}
}

func (w *worker) do(j *job) error {
	if err := fault.At(fault.Decode, ""); err != nil {
		return err
	}
	pieces := w.divide(j)
	for i, p := range pieces {
		d, implied := w.complete(p)
		position := Position{Offset: p.offset, End: p.end, Watermark: w.judge(j, d, implied)}
		if i == len(pieces)-1 {
			j.passTurn()
		}
		delivery := &Delivery{
			Split: j.split.id, Position: position, Lag: j.chunk.End - p.end,
			streaks: p.streaks, fields: presenceIn(p.rows, w.wanted),
		}
		if d.records != nil {
			w.sift(d, delivery)
		}
		if d.times != nil {
			delivery.judged = d
		} else if d.records != nil {
			d.records.Release()
		}
		j.deliveries = append(j.deliveries, delivery)
	}
	return nil
}

// passTurn lets the split's next job be judged, unless that has been done. One that has failed must still wait its own
// turn, or an earlier job would meet the watermark of a later one.
func (j *job) passTurn() {
	if j.turn != nil {
		<-j.turn
	}
	if j.judged != nil {
		close(j.judged)
		j.judged = nil
	}
}

func byBadRow(a, b BadValue) int { return cmp.Compare(a.Row, b.Row) }

// complete adds the generated columns to a piece, and also returns the watermark that each row implies.
func (w *worker) complete(p *piece) (d *decoded, implied []int64) {
	d = &decoded{
		records: p.records, start: p.start, end: p.end,
		least: math.MaxInt64, floors: anyLimit, ceilings: anyLimit,
	}
	if d.records == nil {
		return d, nil
	}
	rows := p.rows
	d.batch, d.bad, d.broken = batch.New(rows.Len, rows.Columns...), rows.Bad, rows.Broken
	if w.extend != nil && rows.Len > 0 {
		d.batch, implied, d.bad = w.extend(d.batch, d.bad)
	}
	slices.SortStableFunc(d.bad, byBadRow)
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
	first.floors.divide(d, func(from, to int, l limits) { d.holdAbove(from, to, l.low) })
	return watermark
}
