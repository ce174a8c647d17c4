package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var justifyFuncs = []kernel.Func{
	{
		Name: "age", Doc: "The time from the second argument to the first, in years, months and days.",
		Examples: []kernel.Example{
			{SQL: "age(TIMESTAMP '2024-03-10', TIMESTAMP '1990-06-15')", Result: "33 years 8 mons 25 days"},
		},
		Overloads: []kernel.Overload{
			kernel.Strict2(age),
			zoned(func(clock *types.WallClock) kernel.Overload {
				return kernel.Strict2(func(a, b types.Timestamptz) (types.Interval, error) {
					return ageInOrder(clock.Local(a), clock.Local(b), a < b)
				})
			}),
		},
	},
	{
		Name: "justify_days", Doc: "Turns each 30 days into a month.",
		Examples:  []kernel.Example{{SQL: "justify_days(INTERVAL '65 days')", Result: "2 mons 5 days"}},
		Overloads: []kernel.Overload{kernel.Strict1(justifyDays)},
	},
	{
		Name: "justify_hours", Doc: "Turns each 24 hours into a day.",
		Examples:  []kernel.Example{{SQL: "justify_hours(INTERVAL '50 hours')", Result: "2 days 02:00:00"}},
		Overloads: []kernel.Overload{kernel.Strict1(justifyHours)},
	},
	{
		Name: "justify_interval", Doc: "Turns hours into days and days into months, and gives all parts one sign.",
		Examples:  []kernel.Example{{SQL: "justify_interval(INTERVAL '1 month -1 hour')", Result: "29 days 23:00:00"}},
		Overloads: []kernel.Overload{kernel.Strict1(justifyInterval)},
	},
}

func age(a, b types.Timestamp) (types.Interval, error) { return ageInOrder(a, b, a < b) }

// ageInOrder subtracts field by field, borrowing a month as long as the one that the earlier time is in. It is
// told whether a is the earlier, because a clock that is set back can show otherwise.
func ageInOrder(a, b types.Timestamp, reversed bool) (types.Interval, error) {
	if !a.IsFinite() || !b.IsFinite() {
		return types.Interval{}, types.ErrTimestampRange
	}
	sign := int64(1)
	if reversed {
		a, b, sign = b, a, -1
	}
	toDate, toMicros := a.Split()
	fromDate, fromMicros := b.Split()
	toYear, toMonth, toDay := toDate.Civil()
	fromYear, fromMonth, fromDay := fromDate.Civil()
	borrowed, micros := types.FloorDivide(toMicros-fromMicros, types.MicrosPerDay)
	months, days := (toYear-fromYear)*types.MonthsPerYear+toMonth-fromMonth, toDay-fromDay+int(borrowed)
	if days < 0 {
		months, days = months-1, days+types.DaysInMonth(fromYear, fromMonth)
	}
	return types.MakeInterval(sign*int64(months), sign*int64(days), sign*micros)
}

// carry moves whole units from small to large, and leaves the two with the same sign.
func carry(large, small, perLarge int64) (int64, int64) {
	large, small = large+small/perLarge, small%perLarge
	switch {
	case large > 0 && small < 0:
		return large - 1, small + perLarge
	case large < 0 && small > 0:
		return large + 1, small - perLarge
	}
	return large, small
}

func justifyDays(v types.Interval) (types.Interval, error) {
	months, days := carry(int64(v.Months), int64(v.Days), types.DaysPerMonth)
	return types.MakeInterval(months, days, v.Micros)
}

func justifyHours(v types.Interval) (types.Interval, error) {
	days, micros := carry(int64(v.Days), v.Micros, types.MicrosPerDay)
	return types.MakeInterval(int64(v.Months), days, micros)
}

func justifyInterval(v types.Interval) (types.Interval, error) {
	days, micros := carry(int64(v.Months)*types.DaysPerMonth+int64(v.Days), v.Micros, types.MicrosPerDay)
	return types.MakeInterval(days/types.DaysPerMonth, days%types.DaysPerMonth, micros)
}
