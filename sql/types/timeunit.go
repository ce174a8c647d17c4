package types

import "strings"

// TimeUnit is a unit of an interval, or a field of a date or time.
type TimeUnit uint8

// The units up to UnitMillennium have a length and are in its order. The rest are only fields.
const (
	UnitMicrosecond TimeUnit = iota
	UnitMillisecond
	UnitSecond
	UnitMinute
	UnitHour
	UnitDay
	UnitWeek
	UnitMonth
	UnitQuarter
	UnitYear
	UnitDecade
	UnitCentury
	UnitMillennium
	UnitTimezone
	UnitTimezoneHour
	UnitTimezoneMinute
	UnitEpoch
	UnitJulian
	UnitISOYear
	UnitDayOfYear
	UnitDayOfWeek
	UnitISODayOfWeek
)

// significantLetters is how much of a unit's name PostgreSQL reads.
const significantLetters = 10

var timeUnits = [...]struct {
	names  string
	length Interval
}{
	UnitMicrosecond:    {"microsecond us usec usecs usecond useconds", Interval{Micros: 1}},
	UnitMillisecond:    {"millisecond ms msec msecs msecond mseconds", Interval{Micros: 1000}},
	UnitSecond:         {"second seconds s sec secs", Interval{Micros: MicrosPerSecond}},
	UnitMinute:         {"minute minutes m min mins", Interval{Micros: MicrosPerMinute}},
	UnitHour:           {"hour hours h hr hrs", Interval{Micros: MicrosPerHour}},
	UnitDay:            {"day days d", Interval{Days: 1}},
	UnitWeek:           {"week weeks w", Interval{Days: 7}},
	UnitMonth:          {"month months mon mons", Interval{Months: 1}},
	UnitQuarter:        {"quarter qtr", Interval{Months: 3}},
	UnitYear:           {"year years y yr yrs", Interval{Months: 12}},
	UnitDecade:         {"decade decades dec decs", Interval{Months: 120}},
	UnitCentury:        {"century centuries c cent", Interval{Months: 1200}},
	UnitMillennium:     {"millennium millennia mil mils", Interval{Months: 12000}},
	UnitTimezone:       {names: "timezone"},
	UnitTimezoneHour:   {names: "timezone_hour"},
	UnitTimezoneMinute: {names: "timezone_minute"},
	UnitEpoch:          {names: "epoch"},
	UnitJulian:         {names: "julian j jd"},
	UnitISOYear:        {names: "isoyear"},
	UnitDayOfYear:      {names: "doy"},
	UnitDayOfWeek:      {names: "dow"},
	UnitISODayOfWeek:   {names: "isodow"},
}

var timeUnitsByName = func() map[string]TimeUnit {
	units := map[string]TimeUnit{}
	for i, unit := range timeUnits {
		for name := range strings.FieldsSeq(unit.names) {
			units[name[:min(len(name), significantLetters)]] = TimeUnit(i)
		}
	}
	return units
}()

// TimeUnitNamed returns the unit with a name or abbreviation in any letter case.
func TimeUnitNamed(name string) (TimeUnit, bool) {
	unit, ok := timeUnitsByName[strings.ToLower(name[:min(len(name), significantLetters)])]
	return unit, ok
}

// Length returns one of the unit, or zero if it is only a field.
func (u TimeUnit) Length() Interval { return timeUnits[u].length }
