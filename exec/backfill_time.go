package exec

import (
	"slices"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// outlook is what a back-fill knows of the times still to be read in a column that has a watermark.
type outlook struct {
	column int
	floor  int64
	marks  relation.Marks
	// limit is the column's watermark when the relation was pinned, if it was.
	limit int64
}

// watermark returns a time that no row still to be read has, in a column of the relation, a value below.
func (b *backfill) watermark(column int) int64 {
	for _, o := range b.outlooks {
		if o.column == column {
			return min(o.floor, o.limit)
		}
	}
	return operator.Beginning
}

// lookAhead brings the outlooks up to the cursor.
func (b *backfill) lookAhead(from *storage.Snapshot) (err error) {
	stored := b.upstream.object
	for _, o := range b.outlooks {
		if stored.Layout.RisesBy(o.column) {
			o.floor, _ = batch.TimeFromKey(b.next, stored.Columns[o.column].Type.Kind)
		} else if place := slices.Index(stored.Marked(), o.column); place >= 0 {
			if o.marks.Spent() {
				marks := from.Read(relation.Collection(stored.ID, catalog.MarksSlot))
				if o.marks, err = relation.ReadMarks(marks, b.next, place, b.upstream.watermark(o.column)); err != nil {
					return err
				}
			}
			o.floor = o.marks.Floor(b.next)
		}
	}
	return nil
}

// front is how far the back-fill has come in event time.
func (b *backfill) front() int64 {
	front := int64(operator.Beginning)
	for _, o := range b.outlooks {
		front = max(front, o.floor)
	}
	return front
}

// isAhead reports whether the job has another back-fill that is further back in time, so that the rows of this one
// would only fill the state where the two meet.
func (b *backfill) isAhead() bool {
	return b.expires() && slices.ContainsFunc(b.scan.job.scans, func(s *scan) bool {
		return s.backfill != nil && s.backfill.front() < b.front()
	})
}

// expires reports whether the job lets go of state as the back-fill moves on in time.
func (b *backfill) expires() bool { return len(b.outlooks) > 0 && len(b.scan.job.timeline.gauges) > 0 }

// pin holds a relation with a retention as it was at one moment. Read as it is at each slice, it could forget rows
// ahead of the cursor, and leave the new job with a gap.
type pin struct {
	*storage.Snapshot
	// later has the changes since. They may retract rows that have not been read, and so come last.
	mu    sync.Mutex
	later []*batch.Batch
}

func (b *backfill) pin(base *storage.Snapshot) {
	b.pinned = &pin{Snapshot: base.Retain()}
	for _, o := range b.outlooks {
		o.limit = b.upstream.watermark(o.column)
	}
}

func (p *pin) postpone(changes *batch.Batch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.later = append(p.later, changes)
}
