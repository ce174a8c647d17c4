package source

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// worker turns chunks into deliveries. Only the comparison of times with the watermark waits for the
// split's previous chunk; decoding before it, and copying and describing rows after it, do not.
type worker struct {
	extend     Extender
	timeColumn int
}

// decoded is a chunk's rows on their way through a worker.
type decoded struct {
	batch  *batch.Batch
	bad    []BadValue
	broken []connectors.BrokenRecord
	// times and watermarks are nil without WATERMARK FOR.
	times, watermarks []int64
	// untimed lists the rows whose event time is bad or NULL. Like bad and late, it ascends by row.
	untimed []int32
	late    []lateRow
}

type lateRow struct {
	row       int32
	watermark int64
}

func newWorker(c Config) *worker {
	w := &worker{timeColumn: c.TimeColumn}
	if c.NewExtender != nil {
		w.extend = c.NewExtender()
	}
	return w
}

func (w *worker) run(work <-chan *job) {
	for j := range work {
		records := j.chunk.Records
		var d decoded
		if records != nil {
			d = w.decode(records)
		}
		watermark := d.judgeInTurn(j)
		j.delivery = &Delivery{Split: j.split.id, Position: Position{Offset: j.chunk.Offset, Watermark: watermark}}
		if records != nil {
			w.sift(&d, records, j.delivery)
			records.Release()
		}
		close(j.done)
	}
}

func (w *worker) decode(records connectors.Records) decoded {
	rows := records.Decode()
	d := decoded{batch: batch.New(rows.Len, rows.Columns...), bad: rows.Bad, broken: rows.Broken}
	if w.extend != nil && rows.Len > 0 {
		d.batch, d.times, d.watermarks, d.bad = w.extend(d.batch, d.bad)
	}
	slices.SortStableFunc(d.bad, func(a, b BadValue) int { return cmp.Compare(a.Row, b.Row) })
	if d.times != nil {
		d.untimed = untimedRows(d.batch.Columns[w.timeColumn], w.timeColumn, d.bad)
	}
	return d
}

func untimedRows(times *batch.Vector, column int, bad []BadValue) []int32 {
	var rows []int32
	for _, b := range bad {
		if b.Column == column {
			rows = append(rows, b.Row)
		}
	}
	if times.Valid != nil {
		for row := range times.Len {
			if times.IsNull(row) {
				rows = append(rows, int32(row))
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

// judgeInTurn finds the late rows once the split's earlier chunks have been judged, and returns the
// watermark after them. It cannot deadlock, because workers take jobs in order.
func (d *decoded) judgeInTurn(j *job) int64 {
	if j.turn != nil {
		<-j.turn
	}
	watermark, from := j.split.watermark.Load(), 0
	for _, row := range d.untimed {
		watermark, from = d.judge(from, int(row), watermark), int(row)+1
	}
	watermark = d.judge(from, len(d.times), watermark)
	j.split.watermark.Store(watermark)
	close(j.judged)
	return watermark
}

func (d *decoded) judge(from, to int, watermark int64) int64 {
	implied := d.watermarks[from:to]
	for i, at := range d.times[from:to] {
		if at < watermark {
			d.late = append(d.late, lateRow{int32(from + i), watermark})
		} else {
			watermark = max(watermark, implied[i])
		}
	}
	return watermark
}
