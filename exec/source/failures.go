package source

import (
	"slices"
	"sort"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Tolerance says when a split has failed for so long that the cause is more likely the source's definition, or its
// producer, than the records. A record counts only if no consumer can use it, so that one consumer never stops another.
type Tolerance struct {
	// Failures is how many in a row stop the reader. 0 is no limit.
	Failures int
	// Needs has, for each consumer, the fields in which a bad value keeps a record from it.
	Needs [][]bool
}

// streaks describes the runs of failed records in a piece.
type streaks struct {
	// unbroken says that no record is good. Leading and trailing are then the same.
	unbroken                   bool
	leading, longest, trailing int
	// cuts lists where the runs start that must be parted from the good records before them.
	cuts []int64
}

// failedRows marks the rows that no consumer can use, and counts them.
func (w *worker) failedRows(rows connectors.Rows) (failed []bool, count int) {
	untimed := w.Column >= 0 && w.Column < len(rows.Columns) && rows.Len > 0 && rows.Columns[w.Column].Valid != nil
	if len(rows.Bad)+len(rows.Broken) == 0 && !untimed {
		return nil, 0
	}
	// spoiled counts the consumers for which a row is, as long as it is for each in turn.
	spoiled := make([]int, rows.Len)
	for i, needs := range w.Needs {
		for _, bad := range rows.Bad {
			if needs[bad.Column] && spoiled[bad.Row] == i {
				spoiled[bad.Row]++
			}
		}
	}
	failed = make([]bool, rows.Len)
	for row := range failed {
		failed[row] = spoiled[row] > 0 && spoiled[row] == len(w.Needs) || untimed && rows.Columns[w.Column].IsNull(row)
		if failed[row] {
			count++
		}
	}
	return failed, count
}

// streaksOf finds the runs of failed records. Input that is refused without being passed, such as a file with a bad
// header, counts for nothing: it is not lost.
func (w *worker) streaksOf(p *piece) (s streaks) {
	if w.Failures == 0 {
		return s
	}
	failed, count := w.failedRows(p.rows)
	if count += len(p.rows.Broken); count == 0 || p.end <= p.start {
		return streaks{unbroken: p.rows.Len == 0}
	}
	first, last := slices.Index(failed, false), len(failed)-1
	if first < 0 {
		return streaks{unbroken: true, leading: count, longest: count, trailing: count}
	}
	for failed[last] {
		last--
	}
	s.leading, _ = p.between(-1, first)
	// Finding where each row starts is not cheap, and is needed only if there are enough failures for a long run.
	for before, row := first, first+1; count >= w.Failures && row <= last; row++ {
		if failed[row] {
			continue
		}
		if length, start := p.between(before, row); length >= w.Failures {
			s.longest, s.cuts = length, []int64{start}
			return s
		}
		before = row
	}
	if length, start := p.between(last, p.rows.Len); length > 0 {
		s.longest, s.trailing, s.cuts = length, length, []int64{start}
	}
	return s
}

// between counts the records between two rows, either of which may be just outside the piece, and finds where the first
// of them starts.
func (p *piece) between(before, after int) (count int, start int64) {
	broken := p.rows.Broken
	from := func(row int) int {
		at := p.records.Origin(row).Start
		return sort.Search(len(broken), func(i int) bool { return broken[i].Start >= at })
	}
	if before >= 0 && len(broken) > 0 {
		broken = broken[from(before):]
	}
	if after < p.rows.Len && len(broken) > 0 {
		broken = broken[:from(after)]
	}
	if start = p.end; before+1 < after {
		start = p.records.Origin(before + 1).Start
	}
	if len(broken) > 0 {
		start = min(start, broken[0].Start)
	}
	return after - before - 1 + len(broken), start
}

// stall returns the error of a reader that stops before a run, given the deliveries that the run is in.
func (t Tolerance) stall(run []*Delivery) error {
	err := pgerr.New(pgerr.DataException, "%d records in a row could not be decoded", t.Failures)
	for _, d := range run {
		if i := slices.IndexFunc(d.Rejections, func(r Rejection) bool { return r.Reason == ReasonDecode }); i >= 0 {
			err.Message += ", such as " + d.Rejections[i].Position + ": " + d.Rejections[i].Message
			break
		}
	}
	return err.Hintf("The source has stopped before them, and goes on once the data or its options are corrected. "+
		"To reject them instead, use ALTER SOURCE ... SET (%s = 0).", endpoint.MaxFailures)
}
