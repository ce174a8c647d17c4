package exec

import (
	"bytes"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/batch"
)

const (
	firstSlice     = 64
	maxSliceGrowth = 4
	// A slice is at least this share of the rows before it. Some operators cost as much for one row as for
	// many, and smaller slices would then never end.
	leastSliceShare = 1.0 / 32
	// Where state expires, that rule stops at this size, since a slice is all held at once.
	leastTimedSlice = 1 << 15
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
	outlooks []*outlook
	// pinned is set by the first slice, if needsPin.
	pinned *pin
}

func newBackfill(upstream *job, s *scan) *backfill {
	b := &backfill{upstream: upstream, scan: s, cursor: relation.NewCursor(upstream.object, s.Columns), size: firstSlice}
	for _, column := range upstream.object.Timed() {
		b.outlooks = append(b.outlooks, &outlook{column: column, floor: operator.Beginning, limit: math.MaxInt64})
	}
	return b
}

// needsPin reports whether a scan's relation forgets rows that the scan's job keeps.
func needsPin(upstream *job, s *scan) bool {
	return upstream.object.Forgets() && s.job.object.Kind != catalog.Index
}

// MustSeal reports whether a back-fill needs to read what has not been sealed. If so, Seal must come
// before the next step.
func (d *Dataflow) MustSeal() bool {
	return slices.ContainsFunc(d.backfills, func(b *backfill) bool { return b.upstream.dirty && b.pinned == nil })
}

// Backfill takes a whole step, meant to last about that long, which feeds new jobs existing rows of tables
// and views. An error is as for Barrier.
func (d *Dataflow) Backfill(length time.Duration) error {
	if len(d.backfills) == 0 {
		return nil
	}
	d.Begin()
	began := time.Now()
	moving := slices.DeleteFunc(slices.Clone(d.backfills), (*backfill).isAhead)
	// A new job may read another. Its cursor must have moved before that one starts to emit.
	for _, b := range slices.Backward(moving) {
		if done, err := b.slice(d); err != nil {
			b.scan.job.halt(err)
		} else if done {
			b.finish(d)
		}
	}
	err := d.Barrier()
	// What a row costs is known only afterwards: a join can make a million of it.
	pace := min(float64(length)/float64(time.Since(began)+1), maxSliceGrowth)
	for _, b := range moving {
		least := int(float64(b.read) * leastSliceShare)
		if b.expires() {
			least = min(least, leastTimedSlice)
		}
		b.size = max(int(float64(b.size)*pace), least, 1)
	}
	d.endBackfills(func(b *backfill) bool { return b.scan.backfill == nil || b.scan.job.halted.Load() })
	return err
}

func (d *Dataflow) endBackfills(ends func(*backfill) bool) {
	d.backfills = slices.DeleteFunc(d.backfills, func(b *backfill) bool {
		ended := ends(b)
		if ended && b.pinned != nil {
			b.pinned.Release()
		}
		return ended
	})
}

func (b *backfill) slice(d *Dataflow) (done bool, err error) {
	defer fault.Contain("a back-fill", &err)
	if err := fault.At(fault.Backfill, b.scan.job.object.Name); err != nil {
		return false, err
	}
	from := d.step.Base
	if needsPin(b.upstream, b.scan) {
		if b.pinned == nil {
			b.pin(from)
		}
		from = b.pinned.Snapshot
	}
	entries := from.Read(relation.Collection(b.upstream.object.ID, catalog.RowsSlot)).Scan(b.next, nil)
	for left := b.size + int(b.withheld.Swap(0)); left > 0 && !b.scan.job.halted.Load(); {
		rows, err := b.cursor.Next(entries, left)
		if rows == nil {
			if rest := b.cursor.Rest(); rest != nil {
				d.deal(b.scan.inlet, rest)
				b.scan.job.countBuilt(rest.Len())
			}
			return true, err
		}
		d.deal(b.scan.inlet, rows)
		b.scan.job.countBuilt(rows.Len())
		left, b.read, b.next = left-rows.Len(), b.read+rows.Len(), state.After(b.cursor.Last)
	}
	if b.next == nil {
		return false, b.scan.job.interrupted()
	}
	return false, b.lookAhead(from)
}

func (b *backfill) finish(d *Dataflow) {
	b.scan.backfill = nil
	if b.pinned != nil {
		for _, changes := range b.pinned.later {
			d.deal(b.scan.inlet, changes)
		}
	}
}

// admit returns what the job is to be given now of a live change, in the columns that it reads. It may return nil.
func (b *backfill) admit(changes *batch.Batch, encoder *relation.Encoder) *batch.Batch {
	picked := changes.Pick(b.scan.Columns)
	switch {
	case b.pinned == nil:
		return picked.Keep(b.passed(changes, encoder))
	case b.upstream.object.AppendOnly:
		return picked
	}
	b.pinned.postpone(picked)
	return nil
}

// passed returns the rows of a live change whose keys have been read. Appended rows all come after those.
func (b *backfill) passed(changes *batch.Batch, encoder *relation.Encoder) (rows []int32) {
	if layout := b.upstream.object.Layout; layout.Form != catalog.Appended {
		for row, key := range encoder.EntryKeys(changes, layout) {
			if bytes.Compare(key, b.next) < 0 {
				rows = append(rows, int32(row))
			}
		}
	}
	b.withheld.Add(int64(changes.Len() - len(rows)))
	return rows
}
