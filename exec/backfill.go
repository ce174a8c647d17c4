package exec

import (
	"bytes"
	"slices"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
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
	// withheld counts the live rows left to later slices. Each slice outruns them, so the reading ends.
	withheld atomic.Int64
}

func newBackfill(upstream *job, s *scan) *backfill {
	return &backfill{upstream: upstream, scan: s, cursor: relation.NewCursor(upstream.object, s.Columns)}
}

// MustSeal reports whether a back-fill needs to read what has not been sealed. If so, Seal must come
// before the next step.
func (d *Dataflow) MustSeal() bool {
	return slices.ContainsFunc(d.backfills, func(b *backfill) bool { return b.upstream.dirty })
}

// Backfill feeds new jobs the existing rows of tables and views for about that long. It must come first
// in its step, since it decides which of the step's changes they get.
func (d *Dataflow) Backfill(budget time.Duration) {
	share := budget / time.Duration(max(len(d.backfills), 1))
	d.backfills = slices.DeleteFunc(d.backfills, func(b *backfill) bool {
		done, err := b.slice(d, time.Now().Add(share))
		if err != nil {
			b.scan.job.halt(err)
		} else if done {
			b.scan.backfill = nil
		}
		return done
	})
}

func (b *backfill) slice(d *Dataflow, deadline time.Time) (done bool, err error) {
	entries := d.step.Base.Read(relation.Collection(b.upstream.object.ID, catalog.RowsSlot)).Scan(b.next, nil)
	for owed := 2 * b.withheld.Swap(0); !b.scan.job.halted.Load(); {
		rows, err := b.cursor.Next(entries)
		if rows == nil {
			if rest := b.cursor.Rest(); rest != nil {
				d.deal(b.scan.inlet, rest)
			}
			return true, err
		}
		d.deal(b.scan.inlet, rows)
		if owed -= int64(rows.Len()); owed < 0 && time.Now().After(deadline) {
			b.next = state.After(b.cursor.Last)
			return false, nil
		}
	}
	return true, nil
}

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
