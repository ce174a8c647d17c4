package window

import (
	"cmp"
	"math"
	"sort"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// OffsetKind returns, for an ORDER BY of some kind under RANGE with an offset, the kind to which the caller must
// convert the sort column and the kind of the offset. It reports false if values of that kind have no distance.
func OffsetKind(order types.Kind) (column, offset types.Kind, ok bool) {
	switch order {
	case types.Int2, types.Int4, types.Int8:
		return types.Int8, types.Int8, true
	case types.Float4, types.Float8:
		return types.Float8, types.Float8, true
	case types.NumericKind:
		return order, order, true
	case types.DateKind:
		return types.TimestampKind, types.IntervalKind, true
	case types.TimeKind, types.TimestampKind, types.TimestamptzKind, types.IntervalKind:
		return order, types.IntervalKind, true
	}
	return order, order, false
}

var errRangeOffset = pgerr.New(pgerr.InvalidWindowOffset,
	"invalid preceding or following size in window function")

// ruler measures along the sort column.
type ruler struct {
	column int
	order  batch.Order
	isEnd  bool
	// sign is 1 if the offset is added, and -1 if it is subtracted.
	sign int
}

func newRangeEdge(at site, offset *batch.Vector, side Side, isEnd bool) (edge, error) {
	r := ruler{column: at.spec.Key[0], order: at.spec.Orders[0], isEnd: isEnd, sign: 1}
	if (side == Preceding) != r.order.Descending {
		r.sign = -1
	}
	switch kind := at.spec.Input[r.column].Kind; kind {
	case types.Int8:
		return r.overIntegers(batch.Fixed[int64](offset)[0])
	case types.TimeKind:
		return r.overIntegers(batch.Fixed[types.Interval](offset)[0].Micros)
	case types.Float8:
		return r.overFloats(batch.Fixed[float64](offset)[0])
	case types.NumericKind:
		return r.overNumerics(types.StoredNumeric(offset.At(0)))
	default:
		return r.byInterval(kind, batch.Fixed[types.Interval](offset)[0], types.NewWallClock(at.env.Zone))
	}
}

// measure returns the bound at the value to which shift takes a row's own. Where no value can hold that, shift gives
// the nearest one, and the sign of what it falls short by.
func measure[T types.Value](r ruler, compare func(a, b T) int, shift func(T) (limit T, excess int)) bound {
	var loaded *batch.Vector
	var values, scratch []T
	return func(s *stretch, row, least int) int {
		column := s.columns[r.column]
		if column != loaded {
			loaded, values = column, batch.Values(column, &scratch)
		}
		if column.IsNull(row) {
			if r.isEnd {
				return int(s.peers(row).end)
			}
			return int(s.peers(row).start)
		}
		limit, excess := shift(values[row])
		return gallop(least, s.len(), func(other int) bool {
			if column.IsNull(other) {
				return !r.order.NullsFirst
			}
			order := cmp.Or(compare(values[other], limit), -excess)
			if r.order.Descending {
				order = -order
			}
			return order > 0 || order == 0 && !r.isEnd
		})
	}
}

// gallop is a binary search of [from, to) that is quickest when the answer is near the start.
func gallop(from, to int, isPast func(int) bool) int {
	step := 1
	for ; from+step <= to && !isPast(from+step-1); step *= 2 {
		from += step
	}
	return from + sort.Search(min(step-1, to-from), func(i int) bool { return isPast(from + i) })
}

// outward returns the sign of the values that the bound keeps out of the frame.
func (r ruler) outward() int {
	if r.isEnd != r.order.Descending {
		return 1
	}
	return -1
}

func (r ruler) overIntegers(offset int64) (edge, error) {
	if offset < 0 {
		return edge{}, errRangeOffset
	}
	return steady(r.shiftedBy(int64(r.sign) * offset)), nil
}

func (r ruler) shiftedBy(offset int64) bound {
	return measure(r, cmp.Compare[int64], func(value int64) (int64, int) {
		switch sum := value + offset; {
		case offset > 0 && sum < value:
			return math.MaxInt64, 1
		case offset < 0 && sum > value:
			return math.MinInt64, -1
		default:
			return sum, 0
		}
	})
}

// Over floats and numerics, an infinite offset from the opposite infinity keeps out no number.
func (r ruler) overFloats(offset float64) (edge, error) {
	if offset < 0 || math.IsNaN(offset) {
		return edge{}, errRangeOffset
	}
	return steady(measure(r, types.CompareFloat[float64], func(value float64) (float64, int) {
		limit := value + float64(r.sign)*offset
		if math.IsNaN(limit) && !math.IsNaN(value) {
			limit = math.Inf(r.outward())
		}
		return limit, 0
	})), nil
}

func (r ruler) overNumerics(offset types.Numeric) (edge, error) {
	if offset.IsNaN() || offset.Sign() < 0 {
		return edge{}, errRangeOffset
	}
	if r.sign < 0 {
		offset = offset.Neg()
	}
	return steady(measure(r, types.Numeric.Compare, func(value types.Numeric) (types.Numeric, int) {
		switch limit, err := value.Add(offset); {
		case err != nil:
			return types.NumericFromFloat(math.Inf(r.sign)), -r.sign
		case limit.IsNaN() && !value.IsNaN():
			return types.NumericFromFloat(math.Inf(r.outward())), 0
		default:
			return limit, 0
		}
	})), nil
}

func (r ruler) byInterval(kind types.Kind, offset types.Interval, clock *types.WallClock) (_ edge, err error) {
	if offset.Compare(types.Interval{}) < 0 {
		return edge{}, errRangeOffset
	}
	if r.sign < 0 {
		if offset, err = offset.Neg(); err != nil {
			return edge{}, err
		}
	}
	switch kind {
	case types.IntervalKind:
		return steady(r.overIntervals(offset)), nil
	case types.TimestampKind:
		return overCalendar(r, offset, types.Timestamp.Add, 0), nil
	default:
		return overCalendar(r, offset, clock.Add, min(math.Abs(float64(offset.Days)), 1)), nil
	}
}

func (r ruler) overIntervals(offset types.Interval) bound {
	most := int32(r.sign) * math.MaxInt32
	extreme := types.Interval{Months: most, Days: most, Micros: int64(r.sign) * math.MaxInt64}
	return measure(r, types.Interval.Compare, func(value types.Interval) (types.Interval, int) {
		if limit, err := value.Add(offset); err == nil {
			return limit, 0
		}
		return extreme, r.sign
	})
}

// monthSlack is by how many days, at most, adding months or a change of clocks brings two times out of order.
const monthSlack = 4

// overCalendar measures between timestamps. Months differ in length, and so do days in a time zone, by up to slack
// days. A frame's bound can then be the one that a slightly earlier row has found, so the reach is drawn wider, with
// fixed lengths of time.
func overCalendar[T types.Timestamp | types.Timestamptz](
	r ruler, offset types.Interval, add func(T, types.Interval) (T, error), slack float64,
) edge {
	locate := measure(r, cmp.Compare[T], func(value T) (T, int) {
		if limit, err := add(value, offset); err == nil {
			return limit, 0
		}
		return T(int64(r.sign) * (math.MaxInt64 - 1)), 0
	})
	months := float64(offset.Months)
	days := 30*months + float64(offset.Days) + float64(offset.Micros)/types.MicrosPerDay
	if months != 0 {
		slack = monthSlack
	}
	if slack == 0 {
		return edge{locate, []bound{locate}, math.Abs(days) * types.MicrosPerDay}
	}
	daysAway := func(days float64) bound {
		const limit = 1 << 62
		if micros := days * types.MicrosPerDay; math.Abs(micros) < limit {
			return r.shiftedBy(int64(micros))
		}
		return r.shiftedBy(int64(math.Copysign(1, days)) * math.MaxInt64)
	}
	earlier := -slack
	if r.order.Descending {
		earlier = slack
	}
	slack += math.Abs(months)
	// No offset moves an infinite time, whose bounds are those of its peers.
	reach := append(peerBounds(), daysAway(days-slack), daysAway(days+slack), daysAway(earlier))
	return edge{locate, reach, (math.Abs(days) + slack) * types.MicrosPerDay}
}
