package exec

import (
	"bytes"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
)

const (
	firstSlice     = 64
	maxSliceGrowth = 4
	// A slice is at least this share of the rows before it. Some operators cost as much for one row as for
	// many, and smaller slices would then never end.
	leastSliceShare = 1.0 / 32
)

// backfill reads a table or view for a new job, a slice each step and in key order, from the state that the
// step began with. The job gets live changes only for keys that have been passed: a later slice will
// find the others as they then are. So it never sees a row retracted that it has not been given.
type backfill struct {
	upstream *job
	scan     *scan
	cursor   *relation.Cursor
	// next is the least key not yet read.
	next []byte
	// size is the number of rows in the next slice, and read the number in those before.
	size, read int
	// withheld counts the live rows left to later slices. Each slice outruns them, so the reading ends.
	withheld atomic.Int64
}

func newBackfill(upstream *job, s *scan) *backfill {
	return &backfill{upstream: upstream, scan: s, cursor: relation.NewCursor(upstream.object, s.Columns), size: firstSlice}
}

// MustSeal reports whether a back-fill needs to read what has not been sealed. If so, Seal must come
// before the next step.
func (d *Dataflow) MustSeal() bool {
	return slices.ContainsFunc(d.backfills, func(b *backfill) bool { return b.upstream.dirty })
}

// Backfill takes a whole step, meant to last about that long, which feeds new jobs existing rows of tables
// and views. An error is as for Barrier.
func (d *Dataflow) Backfill(length time.Duration) error {
	if len(d.backfills) == 0 {
		return nil
	}
	d.Begin()
	began := time.Now()
	// A new job may read another. Its cursor must have moved before that one starts to emit.
	for _, b := range slices.Backward(d.backfills) {
		if done, err := b.slice(d); err != nil {
			b.scan.job.halt(err)
		} else if done {
			b.scan.backfill = nil
		}
	}
	err := d.Barrier()
	// What a row costs is known only afterwards: a join can make a million of it.
	pace := min(float64(length)/float64(time.Since(began)+1), maxSliceGrowth)
	d.backfills = slices.DeleteFunc(d.backfills, func(b *backfill) bool {
		b.size = max(int(float64(b.size)*pace), int(float64(b.read)*leastSliceShare), 1)
		return b.scan.backfill == nil || b.scan.job.halted.Load()
	})
	return err
}

func (b *backfill) slice(d *Dataflow) (done bool, err error) {
	entries := d.step.Base.Read(relation.Collection(b.upstream.object.ID, catalog.RowsSlot)).Scan(b.next, nil)
	for left := b.size + int(b.withheld.Swap(0)); left > 0 && !b.scan.job.halted.Load(); {
		rows, err := b.cursor.Next(entries, left)
		if rows == nil {
			if rest := b.cursor.Rest(); rest != nil {
				d.deal(b.scan.inlet, rest)
			}
			return true, err
		}
		d.deal(b.scan.inlet, rows)
		left, b.read, b.next = left-rows.Len(), b.read+rows.Len(), state.After(b.cursor.Last)
	}
	return false, nil
}

// watermark returns a time that no row still to be read has, in a column of the relation, a value below.
func (b *backfill) watermark(int) int64 { return source.NoWatermark }

// passed returns the rows of a live change whose keys have been read. Appended rows all come after those.
func (b *backfill) passed(changes *batch.Batch, encoder *relation.Encoder) (rows []int32) {
	if layout := b.upstream.object.Layout; layout.Form != catalog.Appended {
		encoder.Encode(changes, layout.Key, layout.Orders)
		var counted []byte
		for row := range changes.Len() {
			key := encoder.Keys.At(row)
			if layout.Form == catalog.Counted {
				counted = encoder.AppendCounted(counted[:0], row)
				key = counted
			}
			if bytes.Compare(key, b.next) < 0 {
				rows = append(rows, int32(row))
			}
		}
	}
	b.withheld.Add(int64(changes.Len() - len(rows)))
	return rows
}
