package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var arithmeticFuncs = []kernel.Func{
	{
		Name: "+", Doc: "Adds days to a date, or an interval to a date, timestamp or interval.",
		Examples: []kernel.Example{
			{SQL: "DATE '2024-02-28' + 2", Result: "2024-03-01"},
			{SQL: "TIMESTAMP '2024-01-31 12:00' + INTERVAL '1 month'", Result: "2024-02-29 12:00:00"},
		},
		Overloads: []kernel.Overload{
			kernel.Strict2(addDays), kernel.Strict2(swapped(addDays)),
			kernel.Strict2(addToDate), kernel.Strict2(swapped(addToDate)),
			kernel.Strict2(types.Timestamp.Add).With(shifting[types.Timestamp](1)),
			kernel.Strict2(swapped(types.Timestamp.Add)),
			zoned(func(c *types.WallClock) kernel.Overload { return kernel.Strict2(c.Add) }).
				With(shifting[types.Timestamptz](1)),
			zoned(func(c *types.WallClock) kernel.Overload { return kernel.Strict2(swapped(c.Add)) }),
			kernel.Strict2(types.Interval.Add),
		},
	},
	{
		Name: "-", Doc: "Subtracts days or an interval, gives the time between two values, or negates an interval.",
		Examples: []kernel.Example{
			{SQL: "DATE '2024-03-01' - DATE '2024-02-01'", Result: "29"},
			{SQL: "TIMESTAMP '2024-03-01 06:00' - TIMESTAMP '2024-02-01'", Result: "29 days 06:00:00"},
			{SQL: "-INTERVAL '1 day -2 hours'", Result: "-1 days +02:00:00"},
		},
		Overloads: []kernel.Overload{
			kernel.Strict2(subtractDays), kernel.Strict2(daysBetween),
			kernel.Strict2(subtracting(addToDate)),
			kernel.Strict2(subtracting(types.Timestamp.Add)).With(shifting[types.Timestamp](-1)),
			zoned(func(c *types.WallClock) kernel.Overload { return kernel.Strict2(subtracting(c.Add)) }).
				With(shifting[types.Timestamptz](-1)),
			kernel.Strict2(timeBetween[types.Timestamp]), kernel.Strict2(timeBetween[types.Timestamptz]),
			kernel.Strict2(types.Interval.Sub), kernel.Strict1(types.Interval.Neg),
		},
	},
	{
		Name: "*", Doc: "Multiplies an interval by a number.",
		Examples:  []kernel.Example{{SQL: "INTERVAL '1 month' * 1.5", Result: "1 mon 15 days"}},
		Overloads: []kernel.Overload{kernel.Strict2(types.Interval.Mul), kernel.Strict2(swapped(types.Interval.Mul))},
	},
	{
		Name: "/", Doc: "Divides an interval by a number.",
		Examples:  []kernel.Example{{SQL: "INTERVAL '1 day' / 16", Result: "01:30:00"}},
		Overloads: []kernel.Overload{kernel.Strict2(types.Interval.Div)},
	},
	{
		Name: "isfinite", Doc: "Whether a value is neither infinity nor -infinity.",
		Examples: []kernel.Example{{SQL: "isfinite(DATE 'infinity')", Result: "f"}},
		Overloads: []kernel.Overload{
			kernel.Total1(types.Date.IsFinite), kernel.Total1(types.Timestamp.IsFinite),
			kernel.Total1(types.Timestamptz.IsFinite), kernel.Total1(func(types.Interval) bool { return true }),
		},
	},
}

var (
	errInfiniteDates      = pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	errInfiniteTimestamps = pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite timestamps")
)

// moment is a timestamp with or without a zone.
type moment interface {
	types.Timestamp | types.Timestamptz
}

func swapped[A, B, R any](f func(A, B) (R, error)) func(B, A) (R, error) {
	return func(b B, a A) (R, error) { return f(a, b) }
}

func subtracting[A, R any](add func(A, types.Interval) (R, error)) func(A, types.Interval) (R, error) {
	return func(a A, v types.Interval) (none R, err error) {
		if v, err = v.Neg(); err != nil {
			return none, err
		}
		return add(a, v)
	}
}

func addDays(d types.Date, days int32) (types.Date, error)      { return d.AddDays(int64(days)) }
func subtractDays(d types.Date, days int32) (types.Date, error) { return d.AddDays(-int64(days)) }

func addToDate(d types.Date, v types.Interval) (types.Timestamp, error) {
	midnight, err := d.Midnight()
	if err != nil {
		return 0, err
	}
	return midnight.Add(v)
}

func daysBetween(a, b types.Date) (int32, error) {
	if !a.IsFinite() || !b.IsFinite() {
		return 0, errInfiniteDates
	}
	return int32(a - b), nil
}

func timeBetween[T moment](a, b T) (types.Interval, error) {
	if !types.Timestamp(a).IsFinite() || !types.Timestamp(b).IsFinite() {
		return types.Interval{}, errInfiniteTimestamps
	}
	micros := int64(a - b)
	if (micros < 0) != (a < b) {
		return types.Interval{}, types.ErrIntervalRange
	}
	return types.Interval{Days: int32(micros / types.MicrosPerDay), Micros: micros % types.MicrosPerDay}, nil
}
