package window

import (
	"math"
	"sort"
)

// retention is what, besides their reach, decides how long the calls need a row.
type retention struct {
	// margin is how many rows before its reach a result reads.
	margin int
	micros float64
}

func (r *retention) include(f function) {
	if last, ok := f.(*lastValue); ok && last.fromStart {
		r.margin = 1
	}
	if framed, ok := f.(interface{ micros() float64 }); ok {
		r.micros = max(r.micros, framed.micros())
	}
}

// OutOfReach returns, for a window ordered by time, a time after which no frame that is measured in time has both a
// row and one from the given time.
func (e *Evaluator) OutOfReach(time int64) int64 {
	micros := math.Ceil(e.retention.micros)
	if end := time + int64(micros); micros < 1<<62 && end >= time {
		return end
	}
	return math.MaxInt64
}

// Outlook is for a stretch whose last row stands in for the earliest that can still come or go. It returns the first
// row whose results can change, and the first that those results, and those of all rows to come, may read. If that is
// the first of the stretch, so may rows before it.
func (e *Evaluator) Outlook() (needed, open int) {
	next := e.stretch.len() - 1
	open = sort.Search(next, func(row int) bool { _, end := e.reachOf(row); return end > next })
	start, _ := e.reachOf(open)
	return max(start-e.retention.margin, 0), open
}
