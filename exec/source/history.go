package source

import (
	"math"
	"slices"
	"sort"
)

// history records how a limit that depends on timing has divided a split's rows, so that a second reader can divide
// them alike. It keeps not each value that the limit had, but the range of values that would have had the same effect,
// and starts a stretch only when no one value would do. So it grows only when the limit rejects a row, and then seldom.
// A history is never changed in place.
type history []stretch

// stretch is the records from start, in the unit of connectors.Chunk.End, up to the next stretch.
type stretch struct {
	start int64
	limits
}

// limits is an inclusive range of times, any of which divides some rows in the same way.
type limits struct{ low, high int64 }

// anyLimit divides no rows at all.
var anyLimit = limits{math.MinInt64, math.MaxInt64}

// maxStretches bounds a history. Beyond it the oldest two become one, which rejects only what both would.
const maxStretches = 1024

// extend returns the history followed by more rows.
func (h history) extend(next stretch) history {
	if len(h) == 0 {
		return history{next}
	}
	last := h[len(h)-1]
	both := limits{max(last.low, next.low), min(last.high, next.high)}
	if both == last.limits {
		return h
	}
	if both.low <= both.high {
		return append(slices.Clip(h[:len(h)-1]), stretch{last.start, both})
	}
	if h = append(slices.Clip(h), next); len(h) > maxStretches {
		h[1] = stretch{h[0].start, limits{min(h[0].low, h[1].low), max(h[0].high, h[1].high)}}
		return h[1:]
	}
	return h
}

// divide visits each run of a chunk's rows that lies in one stretch.
func (h history) divide(d *decoded, visit func(from, to int, l limits)) {
	from, rows := 0, len(d.times)
	i := max(sort.Search(len(h), func(i int) bool { return h[i].start > d.start })-1, 0)
	for ; i < len(h) && from < rows; i++ {
		to := rows
		if i+1 < len(h) && h[i+1].start < d.end {
			to = sort.Search(rows, func(row int) bool { return d.records.Origin(row).Start >= h[i+1].start })
		}
		visit(from, to, h[i].limits)
		from = to
	}
}
