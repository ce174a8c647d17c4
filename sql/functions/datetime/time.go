package datetime

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var timeFuncs = []kernel.Func{
	{
		Name: "+", Doc: "Adds a time of day to a date, or an interval to a time of day, going round the clock.",
		Examples: []kernel.Example{
			{SQL: "DATE '2024-02-29' + TIME '08:15'", Result: "2024-02-29 08:15:00"},
			{SQL: "TIME '23:00' + INTERVAL '2 hours'", Result: "01:00:00"},
		},
		Overloads: []kernel.Overload{
			kernel.Strict2(atTime), kernel.Strict2(swapped(atTime)), kernel.Total2(types.Time.Add),
			kernel.Total2(func(v types.Interval, t types.Time) types.Time { return t.Add(v) }),
		},
	},
	{
		Name: "-", Doc: "Subtracts an interval from a time of day, or gives the interval between two.",
		Examples: []kernel.Example{{SQL: "TIME '05:00' - TIME '07:30'", Result: "-02:30:00"}},
		Overloads: []kernel.Overload{
			kernel.Total2(func(a, b types.Time) types.Interval { return sinceMidnight(a - b) }),
			kernel.Total2(func(t types.Time, v types.Interval) types.Time {
				return t.Add(types.Interval{Micros: -(v.Micros % types.MicrosPerDay)})
			}),
		},
	},
	{
		Name: "make_time", Doc: "The time of day with an hour, minute and second.",
		Examples:  []kernel.Example{{SQL: "make_time(8, 15, 23.5)", Result: "08:15:23.5"}},
		Overloads: []kernel.Overload{kernel.Strict3(makeTime)},
	},
}

func atTime(d types.Date, t types.Time) (types.Timestamp, error) {
	return addToDate(d, sinceMidnight(t))
}

func sinceMidnight(t types.Time) types.Interval { return types.Interval{Micros: int64(t)} }

func afterMidnight(v types.Interval) types.Time { return types.Time(0).Add(v) }

func timeOfDay(t types.Timestamp) (types.Time, error) {
	if !t.IsFinite() {
		return 0, kernel.ErrNull
	}
	_, micros := t.Split()
	return types.Time(micros), nil
}

func timeOfDayIn(clock *types.WallClock, t types.Timestamptz) (types.Time, error) {
	return timeOfDay(clock.Local(t))
}

func timeField(_ *types.WallClock, t types.Time, unit types.TimeUnit) (field, error) {
	if unit == types.UnitEpoch {
		return field{part: int64(t), per: types.MicrosPerSecond}, nil
	}
	return clockField(int64(t), unit), nil
}

func makeTime(hour, minute int32, second float64) (types.Time, error) {
	fraction := math.RoundToEven(second * types.MicrosPerSecond)
	micros := types.JoinClock(int64(hour), int64(minute), 0, int64(fraction))
	valid := uint32(hour) <= 24 && uint32(minute) < 60 && 0 <= fraction && fraction <= types.MicrosPerMinute
	if !valid || micros > types.MicrosPerDay {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow,
			"time field value out of range: %d:%02d:%02g", hour, minute, second)
	}
	return types.Time(micros), nil
}
