package datetime

import (
	"cmp"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// date returns the day that the scanned fields name.
func (sc *scanner) date() (types.Date, error) {
	days, _, err := sc.assemble()
	if err != nil {
		return 0, err
	}
	date, err := types.DateAt(days)
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `date out of range: "%s"`, sc.input)
	}
	return date, nil
}

// instant returns the time that the scanned fields name, in the call's zone unless they have an offset.
func (sc *scanner) instant() (types.Timestamptz, error) {
	days, micros, err := sc.assemble()
	if err != nil {
		return 0, err
	}
	offset := types.JoinClock(int64(sc.values[elemZoneHour]), int64(sc.values[elemZoneMinute]), 0, 0)
	written, err := types.TimestampAt(days, micros-int64(sc.zoneSign)*offset)
	t := types.Timestamptz(written)
	if err == nil && sc.zoneSign == 0 {
		t, err = sc.clock.Instant(written)
	}
	if err != nil {
		return 0, err
	}
	return t.Fit(sc.rounding)
}

func (sc *scanner) assemble() (days, micros int64, err error) {
	if micros, err = sc.timeOfDay(); err != nil {
		return 0, 0, err
	}
	if uint(sc.values[elemZoneHour]) > 15 || uint(sc.values[elemZoneMinute]) > 59 {
		return 0, 0, types.ZoneOffsetError(sc.input)
	}
	days, err = sc.day()
	return days, micros, err
}

func (sc *scanner) timeOfDay() (int64, error) {
	v := &sc.values
	hour := cmp.Or(v[elemHour24], v[elemDaySeconds]/3600)
	minute := cmp.Or(v[elemMinute], v[elemDaySeconds]/60%60)
	second := cmp.Or(v[elemSecond], v[elemDaySeconds]%60)
	if sc.twelveHour {
		if hour < 1 || hour > 12 {
			return 0, pgerr.New(pgerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour).
				Hintf("Use the 24-hour clock, or give an hour between 1 and 12.")
		}
		hour = hour%12 + 12*v[elemMeridiem]
	}
	if uint(hour) > 23 || uint(minute) > 59 || uint(second) > 59 || uint(v[elemFraction]) >= types.MicrosPerSecond {
		return 0, types.TimeFieldError(sc.input)
	}
	return types.JoinClock(int64(hour), int64(minute), int64(second), int64(v[elemFraction])), nil
}

// year combines the year, the century and the era. With none of them it is 1 BC.
func (sc *scanner) year() int {
	year, century := sc.values[elemYear], sc.values[elemCentury]
	switch {
	case century != 0 && year == 0 && (century < 0) != (sc.values[elemEra] == 1):
		year = century * 100
	case century != 0 && (year == 0 || sc.yearDigits <= 2):
		inCentury := 1
		if year != 0 {
			inCentury = cmp.Or(year%100, 100)
		}
		if year = (max(century, -century)-1)*100 + inCentury; century < 0 {
			year = -year
		}
	}
	if sc.values[elemEra] == 1 {
		year = -year
	}
	if year < 0 {
		return year + 1
	}
	return year
}

// day settles the date from the coarsest fields to the finest, each of which overrides what came before.
func (sc *scanner) day() (int64, error) {
	v := &sc.values
	year, month, day, yearDay := sc.year(), 1, 1, v[elemYearDay]
	if v[elemJulian] != 0 {
		year, month, day = types.Date(v[elemJulian] + types.JulianEpoch).Civil()
	}
	if week := v[elemWeek]; week != 0 && sc.convention == isoWeeks {
		sinceMonday := (cmp.Or(v[elemWeekday], 2) + 5) % 7
		year, month, day = (isoYearStart(year) + types.Date(7*(week-1)+sinceMonday)).Civil()
	} else if week != 0 {
		yearDay = 7*(week-1) + 1
	}
	if v[elemMonthWeek] != 0 {
		v[elemDay] = 7*(v[elemMonthWeek]-1) + 1
	}
	month, day = cmp.Or(v[elemMonth], month), cmp.Or(v[elemDay], day)
	if yearDay != 0 && (month <= 1 || day <= 1) {
		return sc.dayInYear(year, month, day, yearDay)
	}
	return sc.calendarDay(year, month, day)
}

// dayInYear takes from a day of the year whichever of the month and day is still the first.
func (sc *scanner) dayInYear(year, month, day, yearDay int) (int64, error) {
	if year == 0 && sc.values[elemEra] == 0 {
		return 0, pgerr.New(pgerr.InvalidDatetimeFormat, "cannot calculate day of year without year information")
	}
	if sc.convention == isoWeeks {
		return int64(isoYearStart(year)) + int64(yearDay-1), nil
	}
	sameYear, itsMonth, itsDay := types.Date(types.EpochDays(year, 1, yearDay)).Civil()
	if sameYear != year {
		return 0, types.TimeFieldError(sc.input)
	}
	if month <= 1 {
		month = itsMonth
	}
	if day <= 1 {
		day = itsDay
	}
	return sc.calendarDay(year, month, day)
}

func (sc *scanner) calendarDay(year, month, day int) (int64, error) {
	if !types.IsCalendarDay(year, month, day) {
		return 0, types.TimeFieldError(sc.input)
	}
	return types.EpochDays(year, month, day), nil
}

// isoYearStart returns the Monday of the week that has January 4.
func isoYearStart(year int) types.Date { return types.Date(types.EpochDays(year, 1, 4)).WeekStart() }
