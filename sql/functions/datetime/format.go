package datetime

import (
	"cmp"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var formatFuncs = []kernel.Func{{
	Name: "to_char", Doc: "Formats a timestamp or an interval by one of PostgreSQL's patterns.",
	Examples: []kernel.Example{
		{SQL: "to_char(TIMESTAMP '2024-05-03 20:38:40', 'YYYY-MM-DD HH24:MI')", Result: "2024-05-03 20:38"},
		{SQL: "to_char(TIMESTAMPTZ '2024-05-03', 'FMDay, FMDDth Mon TZ')", Result: "Friday, 3rd May UTC"},
		{SQL: "to_char(INTERVAL '26 hours 5 minutes', 'HH24:MI')", Result: "26:05"},
	},
	Overloads: []kernel.Overload{
		bySecond(formatting((*reading).setTimestamp), 0, isCoarsePattern),
		bySecond(formatting((*reading).setInstant), 0, isCoarsePattern),
		formatting((*reading).setInterval),
	},
}}

var errIntervalPattern = pgerr.New(pgerr.InvalidDatetimeFormat, "invalid format specification for an interval value").
	Hintf("Intervals are not tied to specific calendar dates.")

// formatting builds an overload from the method that takes its argument apart, which reports whether it is finite.
func formatting[T types.Value](set func(*reading, T) bool) kernel.Overload {
	return zoned(func(clock *types.WallClock) kernel.Overload {
		patterns, r := remember(compilePattern), &reading{clock: clock}
		return kernel.Append2(func(dst []byte, value T, pattern string) ([]byte, error) {
			if pattern == "" || !set(r, value) {
				return nil, kernel.ErrNull
			}
			steps, err := patterns.get(pattern)
			if err != nil {
				return nil, err
			}
			return r.format(dst, steps)
		})
	})
}

// isCoarsePattern reports whether a pattern shows no fraction of a second.
func isCoarsePattern(pattern string) bool {
	steps, _ := compilePattern(pattern)
	return !slices.ContainsFunc(steps, func(s step) bool { return s.element == elemFraction })
}

// reading is a value taken apart to be formatted. An interval's parts can be negative, and its hours unbounded.
type reading struct {
	clock                       *types.WallClock
	isInterval                  bool
	date                        types.Date
	year, month, day            int
	hour, minute, second, micro int64
	offset                      int64
	zoneName                    string
}

func (r *reading) setTimestamp(t types.Timestamp) bool {
	date, micros := t.Split()
	r.date = date
	r.year, r.month, r.day = date.Civil()
	r.hour, r.minute, r.second, r.micro = types.SplitClock(micros)
	return t.IsFinite()
}

func (r *reading) setInstant(t types.Timestamptz) bool {
	if !t.IsFinite() {
		return false
	}
	r.offset, r.zoneName = r.clock.Offset(t), r.clock.Abbreviation(t)
	return r.setTimestamp(r.clock.Local(t))
}

func (r *reading) setInterval(v types.Interval) bool {
	r.isInterval = true
	r.year, r.month, r.day = int(v.Months/types.MonthsPerYear), int(v.Months%types.MonthsPerYear), int(v.Days)
	r.date = types.Date(types.EpochDays(r.year, r.month, r.day))
	r.hour, r.minute, r.second, r.micro = types.SplitClock(v.Micros)
	return true
}

func (r *reading) format(dst []byte, steps []step) ([]byte, error) {
	for i := range steps {
		switch s := &steps[i]; {
		case len(s.name) == 1 && s.element == elemLiteral:
			dst = append(dst, s.name[0])
		case s.element == elemLiteral:
			dst = append(dst, s.name...)
		case s.element >= elemEra && r.isInterval:
			return nil, errIntervalPattern
		case s.words != nil:
			dst = r.appendWord(dst, s)
		case s.element >= elemZoneName:
			dst = r.appendZone(dst, s)
		case s.element == elemExact, s.element == elemQuarter && r.month == 0:
		default:
			if dst = r.appendNumber(dst, s); s.ordinal != "" {
				dst = appendOrdinal(dst, r.number(s), s.ordinal == "TH")
			}
		}
	}
	return dst, nil
}

func (r *reading) appendNumber(dst []byte, s *step) []byte {
	n, width := r.number(s), s.width
	switch {
	case s.element == elemCommaYear:
		return types.AppendZeroPadded(append(strconv.AppendInt(dst, n/1000, 10), ','), n%1000, 3)
	case s.element == elemFraction:
	case s.unpadded:
		width = 0
	case n < 0 && s.element != elemDay && s.element != elemYearDay && s.element != elemWeek:
		width++ // PostgreSQL makes room for the sign in all but these
	}
	return types.AppendZeroPadded(dst, n, width)
}

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6}

func (r *reading) number(s *step) int64 {
	switch s.element {
	case elemYear, elemCommaYear:
		return r.writtenYear(r.year, s.width)
	case elemMonth:
		return int64(r.month)
	case elemDay:
		return int64(r.day)
	case elemHour24:
		return r.hour
	case elemHour12:
		return cmp.Or(r.hour%12, 12)
	case elemMinute:
		return r.minute
	case elemSecond:
		return r.second
	case elemFraction:
		return r.micro / powersOfTen[6-s.width]
	case elemDaySeconds:
		return (r.hour*60+r.minute)*60 + r.second
	default:
		return r.derivedNumber(s)
	}
}

func (r *reading) derivedNumber(s *step) int64 {
	switch s.element {
	case elemCentury:
		if r.isInterval {
			return int64(r.year / 100)
		}
		return ordinalPeriod(r.year, 100)
	case elemQuarter:
		return int64(r.month-1)/3 + 1
	case elemYearDay:
		return r.yearDay()
	case elemWeek:
		return (r.yearDay()-1)/7 + 1
	case elemMonthWeek:
		return int64(r.day-1)/7 + 1
	case elemWeekday:
		return int64(r.date.Weekday()) + 1
	case elemISOWeekday:
		return int64(r.date.ISOWeekday())
	case elemISOYear:
		year, _ := r.date.ISOWeek()
		return r.writtenYear(year, s.width)
	case elemISOWeek:
		return calendarField(r.date, types.UnitWeek)
	case elemISOYearDay:
		return 7*(calendarField(r.date, types.UnitWeek)-1) + int64(r.date.ISOWeekday())
	default:
		return calendarField(r.date, types.UnitJulian)
	}
}

// writtenYear returns the last digits of a year if a pattern asks for one to three, and otherwise all of it.
func (r *reading) writtenYear(year, digits int) int64 {
	if !r.isInterval {
		year = types.EraYear(year)
	}
	if 0 < digits && digits < 4 {
		return int64(year) % powersOfTen[digits]
	}
	return int64(year)
}

func (r *reading) yearDay() int64 {
	if r.isInterval {
		return int64(r.year*types.MonthsPerYear+r.month)*types.DaysPerMonth + int64(r.day)
	}
	return int64(r.date.YearDay())
}

func appendOrdinal(dst []byte, n int64, upper bool) []byte {
	suffixes := "thstndrd"
	if upper {
		suffixes = "THSTNDRD"
	}
	n = max(n, -n)
	if n%10 > 3 || n/10%10 == 1 {
		n = 0
	}
	return append(dst, suffixes[2*(n%10):][:2]...)
}

func (r *reading) appendWord(dst []byte, s *step) []byte {
	index := 0
	switch {
	case s.element == elemMeridiem && r.hour%24 >= 12, s.element == elemEra && r.year <= 0:
		index = 1
	case s.element == elemWeekdayName:
		index = int(r.date.Weekday())
	case s.element != elemMonthName && s.element != elemRomanMonth:
	case r.month > 0:
		index = r.month - 1
	case r.month < 0: // an interval's negative months count back from the end of a year
		index = types.MonthsPerYear + r.month
	case r.year > 0:
		index = types.MonthsPerYear - 1
	case r.year == 0:
		return dst
	}
	dst = append(dst, s.words[index]...)
	for i := len(s.words[index]); i < s.width && !s.unpadded; i++ {
		dst = append(dst, ' ')
	}
	return dst
}

func (r *reading) appendZone(dst []byte, s *step) []byte {
	sign, seconds := byte('+'), r.offset
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	switch {
	case s.name == "TZ":
		return append(dst, r.zoneName...)
	case s.name == "tz":
		for _, c := range r.zoneName {
			dst = utf8.AppendRune(dst, unicode.ToLower(c))
		}
		return dst
	case s.element == elemZoneMinute:
		return types.AppendZeroPadded(dst, seconds/60%60, 2)
	case s.element == elemZoneOffset && s.unpadded:
		dst = strconv.AppendInt(append(dst, sign), seconds/3600, 10)
	default:
		dst = types.AppendZeroPadded(append(dst, sign), seconds/3600, 2)
	}
	if s.element == elemZoneOffset && seconds%3600 != 0 {
		dst = types.AppendZeroPadded(append(dst, ':'), seconds/60%60, 2)
	}
	return dst
}
