package datetime

import (
	"math"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var truncFuncs = []kernel.Func{
	{
		Name: "date_trunc", Doc: "Drops what is finer than a unit. A third argument names the zone to do it in.",
		Examples: []kernel.Example{
			{SQL: "date_trunc('hour', TIMESTAMP '2024-05-17 20:38:40')", Result: "2024-05-17 20:00:00"},
			{SQL: "date_trunc('day', TIMESTAMPTZ '2024-05-17 20:38Z', 'Asia/Tokyo')", Result: "2024-05-17 15:00:00+00"},
			{SQL: "date_trunc('hour', INTERVAL '2 days 03:40')", Result: "2 days 03:00:00"},
		},
		Overloads: []kernel.Overload{
			kernel.PerCall(truncTimestamp), zoned(truncInstant), kernel.PerCall(truncInstantInZone),
			kernel.PerCall(truncInterval),
		},
	},
	{
		Name: "date_bin", Doc: "The start of the bin that holds a time, given the bins' width and where one starts.",
		Examples: []kernel.Example{{
			SQL:    "date_bin('15 minutes', TIMESTAMP '2024-05-17 20:38:40', TIMESTAMP '2000-01-01')",
			Result: "2024-05-17 20:30:00",
		}},
		Overloads: []kernel.Overload{kernel.Strict3(bin[types.Timestamp]), kernel.Strict3(bin[types.Timestamptz])},
	},
}

func unknownUnit(name string, kind types.Kind) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unit "%s" not recognized for type %s`, strings.ToLower(name), kind)
}

func unsupportedUnit(name string, kind types.Kind) *pgerr.Error {
	return pgerr.New(pgerr.FeatureNotSupported, `unit "%s" not supported for type %s`, strings.ToLower(name), kind)
}

func truncUnits(kind types.Kind) *memo[types.TimeUnit] {
	return remember(func(name string) (types.TimeUnit, error) {
		switch unit, ok := types.TimeUnitNamed(name); {
		case !ok || unit >= types.UnitEpoch:
			return 0, unknownUnit(name, kind)
		case unit > types.UnitMillennium:
			return 0, unsupportedUnit(name, kind)
		case unit == types.UnitWeek && kind == types.IntervalKind:
			return 0, unsupportedUnit(name, kind).Detailf("Months usually have fractional weeks.")
		default:
			return unit, nil
		}
	})
}

func truncTimestamp(kernel.Call) kernel.Overload {
	units := truncUnits(types.TimestampKind)
	return kernel.Strict2(func(name string, t types.Timestamp) (types.Timestamp, error) {
		unit, err := units.get(name)
		if err != nil {
			return 0, err
		}
		return truncate(t, unit)
	})
}

func truncInstant(clock *types.WallClock) kernel.Overload {
	units := truncUnits(types.TimestamptzKind)
	return kernel.Strict2(func(name string, t types.Timestamptz) (types.Timestamptz, error) {
		unit, err := units.get(name)
		if err != nil {
			return 0, err
		}
		return truncateIn(clock, t, unit)
	})
}

func truncInstantInZone(kernel.Call) kernel.Overload {
	units, clocks := truncUnits(types.TimestamptzKind), remember(clockNamed)
	return kernel.Strict3(func(name string, t types.Timestamptz, zone string) (types.Timestamptz, error) {
		clock, err := clocks.get(zone)
		if err != nil {
			return 0, err
		}
		unit, err := units.get(name)
		if err != nil {
			return 0, err
		}
		return truncateIn(clock, t, unit)
	})
}

func truncInterval(kernel.Call) kernel.Overload {
	units := truncUnits(types.IntervalKind)
	return kernel.Strict2(func(name string, v types.Interval) (types.Interval, error) {
		unit, err := units.get(name)
		return v.Truncate(unit), err
	})
}

func truncate(t types.Timestamp, unit types.TimeUnit) (types.Timestamp, error) {
	if !t.IsFinite() {
		return t, nil
	}
	date, micros := t.Split()
	switch {
	case unit < types.UnitDay:
		return t - types.Timestamp(micros%unit.Length().Micros), nil
	case unit == types.UnitDay:
		return t - types.Timestamp(micros), nil
	case unit == types.UnitWeek:
		return types.TimestampAt(int64(date.WeekStart()), 0)
	}
	year, month, _ := date.Civil()
	months := int64(year)*types.MonthsPerYear + int64(month-1)
	origin := int64(0)
	if unit >= types.UnitCentury { // these start in years that end in 1
		origin = types.MonthsPerYear
	}
	_, excess := types.FloorDivide(months-origin, int64(unit.Length().Months))
	years, sinceJanuary := types.FloorDivide(months-excess, types.MonthsPerYear)
	return types.TimestampAt(types.EpochDays(int(years), int(sinceJanuary)+1, 1), 0)
}

// truncateIn keeps the instant's own offset for units below a day, so that an hour that the clock repeats stays
// apart from the one before it.
func truncateIn(clock *types.WallClock, t types.Timestamptz, unit types.TimeUnit) (types.Timestamptz, error) {
	local := clock.Local(t)
	start, err := truncate(local, unit)
	if err != nil || unit < types.UnitDay {
		return t - types.Timestamptz(local-start), err
	}
	return clock.Instant(start)
}

var (
	errBinOrigin = pgerr.New(pgerr.DatetimeFieldOverflow, "origin out of range")
	errBinStride = pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	errBinMonths = pgerr.New(pgerr.FeatureNotSupported,
		"timestamps cannot be binned into intervals containing months or years")
)

func bin[T moment](stride types.Interval, t, origin T) (T, error) {
	const maxDays = math.MaxInt64 / types.MicrosPerDay
	whole := int64(stride.Days) * types.MicrosPerDay
	width, elapsed := whole+stride.Micros, int64(t-origin)
	switch {
	case !types.Timestamp(t).IsFinite():
		return t, nil
	case !types.Timestamp(origin).IsFinite():
		return 0, errBinOrigin
	case stride.Months != 0:
		return 0, errBinMonths
	case stride.Days > maxDays || stride.Days < -maxDays || (width < whole) != (stride.Micros < 0):
		return 0, types.ErrIntervalRange
	case width <= 0:
		return 0, errBinStride
	case (elapsed < 0) != (t < origin):
		return 0, types.ErrIntervalRange
	}
	_, excess := types.FloorDivide(elapsed, width)
	start, err := types.Timestamp(t).Add(types.Interval{Micros: -excess})
	return T(start), err
}
