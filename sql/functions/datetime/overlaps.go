package datetime

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var overlapsFuncs = []kernel.Func{{
	Name: "overlaps",
	Doc:  "`(start, end) OVERLAPS (start, end)`: whether two periods share a moment. A length may replace an end.",
	Examples: []kernel.Example{
		{SQL: "(DATE '2024-01-01', DATE '2024-02-01') OVERLAPS (DATE '2024-01-31', INTERVAL '1 day')", Result: "t"},
		{SQL: "(TIME '09:00', TIME '10:00') OVERLAPS (TIME '10:00', TIME '11:00')", Result: "f"},
	},
	Overloads: slices.Concat(
		overlapping(func(_ *types.WallClock, t types.Time, v types.Interval) (types.Time, error) {
			return t.Add(v), nil
		}),
		overlapping(func(_ *types.WallClock, t types.Timestamp, v types.Interval) (types.Timestamp, error) {
			return t.Add(v)
		}),
		overlapping((*types.WallClock).Add),
	),
}}

type adder[T any] func(*types.WallClock, T, types.Interval) (T, error)

// overlapping returns an overload for each way to end the two periods.
func overlapping[T types.Time | moment](add adder[T]) (all []kernel.Overload) {
	kind := types.KindFor[T]()
	for _, firstEnd := range []types.Kind{kind, types.IntervalKind} {
		for _, secondEnd := range []types.Kind{kind, types.IntervalKind} {
			all = append(all, zoned(func(clock *types.WallClock) kernel.Overload {
				return kernel.Rowwise(func(out *batch.Builder, args []types.Datum) error {
					a, errA := periodOf(args[0], args[1], clock, add)
					b, errB := periodOf(args[2], args[3], clock, add)
					overlap, err := a.overlaps(b)
					if err = cmp.Or(errA, errB, err); err == nil {
						batch.Append(out, overlap)
					}
					return err
				}, types.Bool, kind, firstEnd, kind, secondEnd)
			}))
		}
	}
	return all
}

// period has its ends in order. If only one of them is known, that is the start.
type period struct {
	start, end int64
	known      int
}

func periodOf[T types.Time | moment](from, to types.Datum, clock *types.WallClock, add adder[T]) (period, error) {
	isLength := to.Kind == types.IntervalKind
	switch {
	case from.Null && (to.Null || isLength):
		return period{}, nil
	case from.Null:
		return period{start: types.ValueOf[int64](to), known: 1}, nil
	case to.Null:
		return period{start: types.ValueOf[int64](from), known: 1}, nil
	}
	start, end, err := types.ValueOf[T](from), types.ValueOf[T](to), error(nil)
	if isLength {
		end, err = add(clock, start, types.ValueOf[types.Interval](to))
	}
	return period{start: int64(min(start, end)), end: int64(max(start, end)), known: 2}, err
}

// overlaps is true if one period starts within the other, and false only if all four ends are known.
func (a period) overlaps(b period) (bool, error) {
	if b.start < a.start {
		a, b = b, a
	}
	switch {
	case a.known == 2 && b.known > 0 && a.start < b.start && b.start < a.end:
		return true, nil
	case a.known < 2 || b.known < 2:
		return false, kernel.ErrNull
	}
	return a.start == b.start, nil
}
