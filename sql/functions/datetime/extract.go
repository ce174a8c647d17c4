package datetime

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var extractFuncs = []kernel.Func{
	{
		Name: "extract", Doc: "EXTRACT(field FROM value): a field such as year, dow or epoch, as a numeric.",
		Examples: []kernel.Example{
			{SQL: "extract(hour FROM TIMESTAMP '2024-05-17 20:38:40')", Result: "20"},
			{SQL: "extract(epoch FROM INTERVAL '1 day 1.5 seconds')", Result: "86401.500000"},
			{SQL: "extract(isodow FROM DATE '2024-05-19')", Result: "7"},
		},
		Overloads: []kernel.Overload{
			extraction(types.DateKind, dateField, field.numeric),
			extraction(types.TimeKind, timeField, field.numeric),
			extraction(types.TimetzKind, timetzField, field.numeric),
			bySecond(extraction(types.TimestampKind, timestampField, field.numeric), 1, isCoarseField),
			bySecond(extraction(types.TimestamptzKind, instantField, field.numeric), 1, isCoarseField),
			extraction(types.IntervalKind, intervalField, field.numeric),
		},
	},
	{
		Name: "date_part", Doc: "Like extract, as a double precision.",
		Examples: []kernel.Example{{SQL: "date_part('second', TIMESTAMP '2024-05-17 20:38:40.5')", Result: "40.5"}},
		Overloads: []kernel.Overload{
			extraction(types.TimestampKind, midnightField, field.float),
			extraction(types.TimeKind, timeField, field.float),
			extraction(types.TimetzKind, timetzField, field.float),
			bySecond(extraction(types.TimestampKind, timestampField, field.float), 1, isCoarseField),
			bySecond(extraction(types.TimestamptzKind, instantField, field.float), 1, isCoarseField),
			extraction(types.IntervalKind, intervalFloat, func(x float64) (float64, error) { return x, nil }),
		},
	},
}

// extraction builds an overload that reads the fields that kind has.
func extraction[A, R types.Value, F any](
	kind types.Kind, read func(*types.WallClock, A, types.TimeUnit) (F, error), as func(F) (R, error),
) kernel.Overload {
	return zoned(func(clock *types.WallClock) kernel.Overload {
		units := remember(func(name string) (types.TimeUnit, error) { return fieldNamed(name, kind) })
		return kernel.Strict2(func(name string, value A) (none R, _ error) {
			unit, err := units.get(name)
			if err != nil {
				return none, err
			}
			f, err := read(clock, value, unit)
			if err != nil {
				return none, err
			}
			return as(f)
		})
	})
}

func fieldNamed(name string, kind types.Kind) (types.TimeUnit, error) {
	unit, ok := types.TimeUnitNamed(name)
	switch {
	case !ok:
		return 0, unknownUnit(name, kind)
	case isZoneField(unit) && kind == types.TimetzKind:
	case isZoneField(unit) && kind != types.TimestamptzKind,
		(kind == types.TimeKind || kind == types.TimetzKind) && unit >= types.UnitDay && unit != types.UnitEpoch,
		kind == types.DateKind && unit < types.UnitDay,
		kind == types.IntervalKind && (unit == types.UnitWeek || unit > types.UnitEpoch):
		return 0, unsupportedUnit(name, kind)
	}
	return unit, nil
}

// isCoarseField reports whether a field stays the same throughout a second.
func isCoarseField(name string) bool {
	unit, _ := types.TimeUnitNamed(name)
	return unit > types.UnitSecond && unit != types.UnitEpoch && unit != types.UnitJulian
}

func isZoneField(unit types.TimeUnit) bool {
	return types.UnitTimezone <= unit && unit <= types.UnitTimezoneMinute
}

// field is an extracted value: whole + part/per, or just whole if per is 0. It is kept in pieces so that it can
// become an exact numeric, or a float that is rounded as PostgreSQL's is.
type field struct {
	whole, part, per int64
	// infinite makes the value an infinity with the sign of whole.
	infinite bool
}

func (f field) float() (float64, error) {
	switch {
	case f.infinite:
		return math.Inf(int(f.whole)), nil
	case f.per == 0:
		return float64(f.whole), nil
	}
	return float64(f.whole) + float64(f.part)/float64(f.per), nil
}

func (f field) numeric() (types.Numeric, error) {
	whole := types.NumericFromInt(f.whole)
	switch {
	case f.infinite:
		return types.NumericFromFloat(math.Inf(int(f.whole))), nil
	case f.per == 0:
		return whole, nil
	case f.per == 1e3:
		return whole.Add(types.NumericFromScaled(f.part, 3))
	case f.per == 1e6:
		return whole.Add(types.NumericFromScaled(f.part, 6))
	}
	fraction, err := types.NumericFromInt(f.part).Div(types.NumericFromInt(f.per))
	if err != nil {
		return fraction, err
	}
	return whole.Add(fraction)
}

// infiniteField is infinite for a field that only grows, and NULL for one that goes round.
func infiniteField(negative bool, unit types.TimeUnit) (field, error) {
	switch {
	case unit < types.UnitYear || unit > types.UnitISOYear || isZoneField(unit):
		return field{}, kernel.ErrNull
	case negative:
		return field{whole: -1, infinite: true}, nil
	}
	return field{whole: 1, infinite: true}, nil
}

func dateField(_ *types.WallClock, d types.Date, unit types.TimeUnit) (field, error) {
	if !d.IsFinite() {
		return infiniteField(d < 0, unit)
	}
	return field{whole: calendarField(d, unit)}, nil
}

func midnightField(clock *types.WallClock, d types.Date, unit types.TimeUnit) (field, error) {
	midnight, err := d.Midnight()
	if err != nil {
		return field{}, err
	}
	return timestampField(clock, midnight, unit)
}

func timestampField(_ *types.WallClock, t types.Timestamp, unit types.TimeUnit) (field, error) {
	if !t.IsFinite() {
		return infiniteField(t < 0, unit)
	}
	switch date, micros := t.Split(); {
	case unit < types.UnitDay:
		return clockField(micros, unit), nil
	case unit == types.UnitEpoch:
		return field{part: int64(t), per: types.MicrosPerSecond}, nil
	case unit == types.UnitJulian:
		return field{whole: calendarField(date, unit), part: micros, per: types.MicrosPerDay}, nil
	default:
		return field{whole: calendarField(date, unit)}, nil
	}
}

func instantField(clock *types.WallClock, t types.Timestamptz, unit types.TimeUnit) (field, error) {
	switch {
	case unit == types.UnitEpoch || !t.IsFinite():
		return timestampField(clock, types.Timestamp(t), unit)
	case unit == types.UnitTimezone:
		return field{whole: clock.Offset(t)}, nil
	case unit == types.UnitTimezoneHour:
		return field{whole: clock.Offset(t) / 3600}, nil
	case unit == types.UnitTimezoneMinute:
		return field{whole: clock.Offset(t) / 60 % 60}, nil
	}
	return timestampField(clock, clock.Local(t), unit)
}

func intervalField(_ *types.WallClock, v types.Interval, unit types.TimeUnit) (field, error) {
	months := int64(v.Months % types.MonthsPerYear)
	switch {
	case unit < types.UnitDay:
		return clockField(v.Micros, unit), nil
	case unit == types.UnitDay:
		return field{whole: int64(v.Days)}, nil
	case unit == types.UnitMonth:
		return field{whole: months}, nil
	case unit == types.UnitQuarter:
		return field{whole: months/3 + 1}, nil
	case unit == types.UnitEpoch:
		ofYears, ofMonths, ofDays := calendarSeconds(v)
		return field{whole: ofYears + ofMonths + ofDays, part: v.Micros, per: types.MicrosPerSecond}, nil
	}
	return field{whole: int64(v.Months / unit.Length().Months)}, nil
}

// intervalFloat adds up an epoch in PostgreSQL's order, which decides the last bit.
func intervalFloat(clock *types.WallClock, v types.Interval, unit types.TimeUnit) (float64, error) {
	if unit == types.UnitEpoch {
		ofYears, ofMonths, ofDays := calendarSeconds(v)
		return float64(v.Micros)/types.MicrosPerSecond + float64(ofYears) + float64(ofMonths) + float64(ofDays), nil
	}
	f, err := intervalField(clock, v, unit)
	if err != nil {
		return 0, err
	}
	return f.float()
}

// calendarSeconds returns the seconds in an interval's years, in its other months, and in its days.
func calendarSeconds(v types.Interval) (ofYears, ofMonths, ofDays int64) {
	const perYear, perMonth = 365.25 * secondsPerDay, types.DaysPerMonth * secondsPerDay
	years, months := int64(v.Months/types.MonthsPerYear), int64(v.Months%types.MonthsPerYear)
	return years * perYear, months * perMonth, int64(v.Days) * secondsPerDay
}

func clockField(micros int64, unit types.TimeUnit) field {
	switch hour, minute, second, micro := types.SplitClock(micros); unit {
	case types.UnitHour:
		return field{whole: hour}
	case types.UnitMinute:
		return field{whole: minute}
	case types.UnitSecond:
		return field{whole: second, part: micro, per: 1e6}
	case types.UnitMillisecond:
		return field{whole: second * 1e3, part: micro, per: 1e3}
	default:
		return field{whole: second*1e6 + micro}
	}
}

func calendarField(d types.Date, unit types.TimeUnit) int64 {
	switch unit {
	case types.UnitEpoch:
		return int64(d) * secondsPerDay
	case types.UnitJulian:
		return int64(d) - types.JulianEpoch
	case types.UnitDayOfWeek:
		return int64(d.Weekday())
	case types.UnitISODayOfWeek:
		return int64(d.ISOWeekday())
	case types.UnitDayOfYear:
		return int64(d.YearDay())
	case types.UnitWeek:
		_, week := d.ISOWeek()
		return int64(week)
	case types.UnitISOYear:
		year, _ := d.ISOWeek()
		return ordinalPeriod(year, 1)
	default:
		return civilField(d, unit)
	}
}

func civilField(d types.Date, unit types.TimeUnit) int64 {
	switch year, month, day := d.Civil(); unit {
	case types.UnitDay:
		return int64(day)
	case types.UnitMonth:
		return int64(month)
	case types.UnitQuarter:
		return int64(month+2) / 3
	case types.UnitDecade:
		decade, _ := types.FloorDivide(int64(year), 10)
		return decade
	default:
		return ordinalPeriod(year, int(unit.Length().Months/types.MonthsPerYear))
	}
}

// ordinalPeriod numbers the period of so many years that holds a year: up from 1 in AD, down from -1 in BC.
func ordinalPeriod(year, years int) int64 {
	period := int64((types.EraYear(year) + years - 1) / years)
	if year <= 0 {
		return -period
	}
	return period
}
