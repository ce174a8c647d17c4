package datetime

import (
	"math"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// ordinaryMicros is some 2,000 years. No sum of two such spans and of ordinaryDays leaves the range of a timestamp.
const (
	ordinaryMicros = 1 << 56
	ordinaryDays   = math.MaxInt16
)

// shifting is the shortcut of adding an interval, times a sign, where that needs no calendar and cannot overflow.
func shifting[T moment](sign int64) kernel.Shortcut {
	var maxDays int32 // in a time zone, days vary in length
	if types.KindFor[T]() == types.TimestampKind {
		maxDays = ordinaryDays
	}
	return kernel.Sweep2(func(results, times []T, intervals []types.Interval) error {
		return kernel.Each2(results, times, intervals, func(t T, v types.Interval) (T, error) {
			if v.Months != 0 || v.Days < -maxDays || v.Days > maxDays ||
				uint64(int64(t)+ordinaryMicros)|uint64(v.Micros+ordinaryMicros) >= 2*ordinaryMicros {
				return 0, kernel.ErrUnusual
			}
			return t + T(sign*(int64(v.Days)*types.MicrosPerDay+v.Micros)), nil
		})
	})
}

// bySecond computes a function of a timestamp and a constant text once for each run of rows in the same second, which
// in a stream is most of a batch. The time is argument at, and coarse says whether a text disregards fractions of a
// second. No zone changes its offset within one.
func bySecond(o kernel.Overload, at int, coarse func(text string) bool) kernel.Overload {
	bind := o.Bind
	o.Bind = func(call kernel.Call) kernel.Kernel {
		run := bind(call)
		verdicts := remember(func(text string) (bool, error) { return coarse(text), nil })
		var r runs
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			if text := args[1-at]; rows > 1 && text.Len == 1 {
				if ok, _ := verdicts.get(text.StringAt(0)); ok && r.find(args[at]) {
					firsts, failed := []*batch.Vector{text, text}, kernel.Failures(nil)
					firsts[at] = args[at].Take(r.firsts)
					if results := run(firsts, len(r.firsts), &failed); len(failed) == 0 {
						return results.Take(r.ofRow)
					}
				}
			}
			return run(args, rows, failures)
		}
	}
	return o
}

// runs divides a column of times where the second changes, and around each NULL.
type runs struct {
	// firsts has the first row of each run, and ofRow the run of each row.
	firsts, ofRow []int32
}

// find reports whether there are at most half as many runs as rows.
func (r *runs) find(times *batch.Vector) bool {
	firsts, ofRow := r.firsts[:0], r.ofRow[:0]
	var start, length uint64
	for row, t := range batch.Fixed[int64](times) {
		if null := times.IsNull(row); null || uint64(t)-start >= length {
			if firsts = append(firsts, int32(row)); 2*len(firsts) > times.Len {
				return false
			}
			_, fraction := types.FloorDivide(t, types.MicrosPerSecond)
			start, length = uint64(t-fraction), types.MicrosPerSecond
			if null || !types.Timestamp(t).IsFinite() {
				length = 0
			}
		}
		ofRow = append(ofRow, int32(len(firsts)-1))
	}
	r.firsts, r.ofRow = firsts, ofRow
	return true
}
