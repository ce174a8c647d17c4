package types

import "time"

// The lengths of the units of time. Where a month must have one length, it is DaysPerMonth.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	DaysPerMonth    = 30
	MonthsPerYear   = 12
)

// The calendar is Gregorian throughout, and year 0 is 1 BC. Its arithmetic starts each year in March, which
// puts the leap day last, and counts from a year so early that every division is unsigned.
const (
	daysPerEra = 146097 // the calendar repeats every 400 years
	shiftEras  = 1 << 24
	shiftYears = 400 * shiftEras
	shiftDays  = daysPerEra*shiftEras + 719468 // 0000-03-01 is this long before 1970-01-01
)

// EpochDays returns the days from 1970-01-01 to a day of the calendar, without checking that there is one.
func EpochDays(year, month, day int) int64 {
	y, m := uint64(int64(year)+shiftYears), uint32(month)
	if month <= 2 {
		y, m = y-1, m+MonthsPerYear
	}
	century := y / 100
	return int64(y*1461/4-century+century/4) + int64((979*m-2919)/32) + int64(day) - 1 - shiftDays
}

// Civil returns the year, month and day of a finite date.
func (d Date) Civil() (year, month, day int) {
	quarterDays := 4*uint64(int64(d)+shiftDays) + 3
	century, inCentury := quarterDays/daysPerEra, uint32(quarterDays%daysPerEra)|3
	sinceMarch := inCentury % 1461 / 4
	monthAndDay := 2141*sinceMarch + 197913 // a month is 1<<16, so a day is about 2141
	year = int(int64(100*century) + int64(inCentury/1461) - shiftYears)
	month, day = int(monthAndDay>>16), int(monthAndDay&0xffff/2141)+1
	if month > MonthsPerYear {
		return year + 1, month - MonthsPerYear, day
	}
	return year, month, day
}

// DaysInMonth returns the length of a month, which must be from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// IsCalendarDay reports whether the year has such a month and day.
func IsCalendarDay(year, month, day int) bool {
	return uint(month-1) < MonthsPerYear && uint(day-1) < uint(DaysInMonth(year, month))
}

// EraYear returns a year as it is written, with BC if it is not positive.
func EraYear(year int) int {
	if year <= 0 {
		return 1 - year
	}
	return year
}

// Weekday returns the day of the week.
func (d Date) Weekday() time.Weekday { return time.Weekday(d.ISOWeekday() % 7) }

// ISOWeekday returns the day of the week, from 1 for Monday to 7 for Sunday.
func (d Date) ISOWeekday() int {
	_, sinceMonday := FloorDivide(int64(d)+3, 7)
	return int(sinceMonday) + 1
}

// WeekStart returns the Monday on or before the date.
func (d Date) WeekStart() Date { return d - Date(d.ISOWeekday()-1) }

// YearDay returns the day of the year, from 1.
func (d Date) YearDay() int {
	year, _, _ := d.Civil()
	return int(int64(d)-EpochDays(year, 1, 1)) + 1
}

// ISOWeek returns the year and week of ISO 8601, where a week belongs to the year that has its Thursday.
func (d Date) ISOWeek() (year, week int) {
	thursday := d.WeekStart() + 3
	year, _, _ = thursday.Civil()
	return year, (thursday.YearDay()-1)/7 + 1
}

// FloorDivide divides by a positive number, leaving a remainder that is never negative.
func FloorDivide(n, by int64) (quotient, remainder int64) {
	quotient, remainder = n/by, n%by
	if remainder < 0 {
		return quotient - 1, remainder + by
	}
	return quotient, remainder
}

// SplitClock divides microseconds into the parts of a clock's reading, each with the sign of the whole.
func SplitClock(micros int64) (hour, minute, second, micro int64) {
	seconds := micros / MicrosPerSecond
	return seconds / 3600, seconds / 60 % 60, seconds % 60, micros % MicrosPerSecond
}

// JoinClock is the inverse of SplitClock.
func JoinClock(hour, minute, second, micro int64) int64 {
	return ((hour*60+minute)*60+second)*MicrosPerSecond + micro
}
