package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var timetzFuncs = []kernel.Func{
	{
		Name: "+", Doc: "The same for a time of day with an offset.",
		Examples: []kernel.Example{{SQL: "DATE '2024-02-29' + TIMETZ '08:15+01'", Result: "2024-02-29 07:15:00+00"}},
		Overloads: []kernel.Overload{
			kernel.Strict2(atTimetz), kernel.Strict2(swapped(atTimetz)), kernel.Total2(types.Timetz.Add),
			kernel.Total2(func(v types.Interval, t types.Timetz) types.Timetz { return t.Add(v) }),
		},
	},
	{
		Name: "-", Doc: "Subtracts an interval from a time of day with an offset.",
		Examples: []kernel.Example{{SQL: "TIMETZ '01:00+02' - INTERVAL '2 hours'", Result: "23:00:00+02"}},
		Overloads: []kernel.Overload{kernel.Total2(func(t types.Timetz, v types.Interval) types.Timetz {
			return t.Add(types.Interval{Micros: -(v.Micros % types.MicrosPerDay)})
		})},
	},
}

func atTimetz(d types.Date, t types.Timetz) (types.Timestamptz, error) {
	utc, err := addToDate(d, types.Interval{Micros: utcMicros(t)})
	return types.Timestamptz(utc), err
}

func utcMicros(t types.Timetz) int64 { return int64(t.Time()) - t.Offset()*types.MicrosPerSecond }

func timetzIn(clock *types.WallClock, t types.Timestamptz) (types.Timetz, error) {
	local, err := timeOfDayIn(clock, t)
	if err != nil {
		return 0, err
	}
	return local.At(clock.Offset(t))
}

func withSessionOffset(call kernel.Call) kernel.Overload {
	return kernel.Strict1(func(t types.Time) (types.Timetz, error) { return t.In(call.Zone) })
}

func timetzField(_ *types.WallClock, t types.Timetz, unit types.TimeUnit) (field, error) {
	switch unit {
	case types.UnitEpoch:
		return field{part: utcMicros(t), per: types.MicrosPerSecond}, nil
	case types.UnitTimezone:
		return field{whole: t.Offset()}, nil
	case types.UnitTimezoneHour:
		return field{whole: t.Offset() / 3600}, nil
	case types.UnitTimezoneMinute:
		return field{whole: t.Offset() / 60 % 60}, nil
	}
	return clockField(int64(t.Time()), unit), nil
}
