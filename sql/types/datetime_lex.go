package types

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The faults that the parsers of dates and intervals find. They become a user's error once the input is at hand.
var (
	errTimeSyntax   = errors.New("syntax")
	errTimeField    = errors.New("field out of range")
	errMonthOrDay   = errors.New("month or day out of range")
	errOffsetRange  = errors.New("offset out of range")
	errRelativeTime = errors.New("relative to the clock")
)

func describeTimeFault(fault error, kind Kind, input string) error {
	switch {
	case errors.Is(fault, errTimeSyntax):
		name := kind.String()
		if kind == TimestampKind || kind == TimeKind {
			name = kind.Name()
		}
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, name, input)
	case errors.Is(fault, errTimeField) && kind == IntervalKind:
		return pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, input)
	case errors.Is(fault, errTimeField):
		return TimeFieldError(input)
	case errors.Is(fault, errMonthOrDay):
		return TimeFieldError(input).Hintf("Write the date as year-month-day or month/day/year.")
	case errors.Is(fault, errOffsetRange):
		return ZoneOffsetError(input)
	case errors.Is(fault, errRelativeTime):
		return pgerr.Unsupported(`the clock-dependent date/time value "%s"`, input).Hintf("Use now() or current_date.")
	case errors.Is(fault, errDateRange), errors.Is(fault, ErrTimestampRange):
		return pgerr.New(pgerr.DatetimeFieldOverflow, `%v: "%s"`, fault, input)
	}
	return fault
}

// TimeFieldError reports input with a field, such as the day or the hour, that is out of its range.
func TimeFieldError(input string) *pgerr.Error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, input)
}

// ZoneOffsetError reports input whose offset from Greenwich is too great.
func ZoneOffsetError(input string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTimeZoneDisplacement, `time zone displacement out of range: "%s"`, input)
}

// timeShape is what a token looks like. What it means depends on those around it.
type timeShape uint8

const (
	shapeNumber   timeShape = iota // 12, 1.5, 20240102
	shapeClock                     // 12:30:15.5
	shapeCompound                  // 2024-01-02, 2/jan/24, europe/paris, gmt+2
	shapeSigned                    // +05:30, -1.5, -1-2
	shapeWord                      // january, pm, -infinity
)

type timeToken struct {
	shape timeShape
	// text is in lower case, and has no sign if the shape is shapeSigned.
	text     string
	negative bool
}

const (
	maxTimeTokens      = 25
	maxTimeTokenLength = 128
)

// lexTime appends the tokens of a date, time or interval.
func lexTime(tokens []timeToken, s string) ([]timeToken, error) {
	for s = strings.ToLower(s); s != ""; {
		var token timeToken
		var end int
		switch c := s[0]; {
		case isTimeDigit(c):
			token.shape, end = lexTimeNumber(s)
		case c == '.':
			end = skipTimeDigits(s, 1, "")
		case isTimeLetter(c):
			token.shape, end = lexTimeWord(s)
		case c == '+' || c == '-':
			token.negative, s = c == '-', strings.TrimLeft(s[1:], timeSpaces)
			if s != "" && isTimeDigit(s[0]) {
				token.shape, end = shapeSigned, skipTimeDigits(s, 0, ":.-")
			} else if token.shape, end = shapeWord, skipTimeLetters(s, 0); c != '-' || s[:end] != "infinity" {
				return nil, errTimeSyntax
			}
		case ' ' < c && c <= '~', strings.IndexByte(timeSpaces, c) >= 0:
			s = s[1:]
			continue
		default:
			return nil, errTimeSyntax
		}
		if len(tokens) == maxTimeTokens || end > maxTimeTokenLength {
			return nil, errTimeSyntax
		}
		token.text, s = s[:end], s[end:]
		tokens = append(tokens, token)
	}
	return tokens, nil
}

func lexTimeNumber(s string) (_ timeShape, end int) {
	end = skipTimeDigits(s, 0, "")
	if end == len(s) {
		return shapeNumber, end
	}
	separator := s[end : end+1]
	switch separator {
	case ":":
		return shapeClock, skipTimeDigits(s, end, ":.")
	case "-", "/", ".":
	default:
		return shapeNumber, end
	}
	switch second := skipTimeDigits(s, end+1, ""); {
	case second == end+1:
		return shapeCompound, skipTimeAlphanumerics(s, second, separator)
	case strings.HasPrefix(s[second:], separator):
		return shapeCompound, skipTimeDigits(s, second, separator)
	case separator == ".":
		return shapeNumber, second
	default:
		return shapeCompound, second
	}
}

// lexTimeWord lets a keyword end at a digit, as in 10jan2024 and 1h30m. Any other word goes on, as in est5edt.
func lexTimeWord(s string) (_ timeShape, end int) {
	end = skipTimeLetters(s, 0)
	if end == len(s) {
		return shapeWord, end
	}
	c := s[end]
	if c == '-' || c == '/' || c == '.' || (c == '+' || isTimeDigit(c)) && dateWords[s[:end]].role == roleNone {
		return shapeCompound, skipTimeAlphanumerics(s, end, "+-/_.:")
	}
	return shapeWord, end
}

const timeSpaces = " \t\n\v\f\r"

func isTimeDigit(c byte) bool  { return c-'0' <= 9 }
func isTimeLetter(c byte) bool { return c-'a' < 26 }

func skipTimeDigits(s string, i int, also string) int {
	for i < len(s) && (isTimeDigit(s[i]) || strings.IndexByte(also, s[i]) >= 0) {
		i++
	}
	return i
}

func skipTimeLetters(s string, i int) int {
	for i < len(s) && isTimeLetter(s[i]) {
		i++
	}
	return i
}

func skipTimeAlphanumerics(s string, i int, also string) int {
	for i < len(s) && (isTimeDigit(s[i]) || isTimeLetter(s[i]) || strings.IndexByte(also, s[i]) >= 0) {
		i++
	}
	return i
}

// cutTimeNumber reads the digits at the start of s, if any, as a number of no more than limit.
func cutTimeNumber(s string, limit int64) (n int64, rest string, err error) {
	for ; s != "" && isTimeDigit(s[0]); s = s[1:] {
		digit := int64(s[0] - '0')
		if n > (limit-digit)/10 {
			return 0, "", errTimeField
		}
		n = n*10 + digit
	}
	return n, s, nil
}

// parseTimeFraction reads all of s, which is empty or a point and any digits.
func parseTimeFraction(s string) (float64, error) {
	if s == "" || s == "." {
		return 0, nil
	}
	if s[0] != '.' || skipTimeDigits(s, 1, "") != len(s) {
		return 0, errTimeSyntax
	}
	return strconv.ParseFloat(s, 64)
}

func parseMicros(fraction string) (int64, error) {
	seconds, err := parseTimeFraction(fraction)
	return int64(math.RoundToEven(seconds * MicrosPerSecond)), err
}

// clockReading is a time of day, or the time in an interval.
type clockReading struct{ hour, minute, second, micro int64 }

func (c clockReading) micros() int64 { return JoinClock(c.hour, c.minute, c.second, c.micro) }

// parseClock reads h:m:s.f, h:m, or m:s.f. With minutesFirst, two numbers are m:s even without a fraction.
func parseClock(s string, minutesFirst bool) (c clockReading, err error) {
	var parts [3]int64
	count := 0
	for more := true; more; count++ {
		if count == len(parts) {
			return c, errTimeSyntax
		}
		if parts[count], s, err = cutTimeNumber(s, math.MaxInt64); err != nil {
			return c, err
		}
		s, more = strings.CutPrefix(s, ":")
	}
	if count == 1 {
		return c, errTimeSyntax
	}
	if count == 2 && (s != "" || minutesFirst) {
		parts = [3]int64{0, parts[0], parts[1]}
	}
	c.hour, c.minute, c.second = parts[0], parts[1], parts[2]
	if c.micro, err = parseMicros(s); err == nil && (c.minute > 59 || c.second > 60) {
		err = errTimeField
	}
	return c, err
}

// parseZoneOffset reads h, hmm, h:m or h:m:s as seconds east of Greenwich.
func parseZoneOffset(s string, negative bool) (offset int64, err error) {
	var parts [3]int64
	rest := s
	for i, more := 0, true; more && i < len(parts); i++ {
		if parts[i], rest, err = cutTimeNumber(rest, math.MaxInt32); err != nil {
			return 0, errOffsetRange
		}
		rest, more = strings.CutPrefix(rest, ":")
	}
	if len(s) > 2 && skipTimeDigits(s, 0, "") == len(s) {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	offset = (parts[0]*60+parts[1])*60 + parts[2]
	switch {
	case parts[0] > maxOffsetHours || parts[1] > 59 || parts[2] > 59:
		return 0, errOffsetRange
	case rest != "":
		return 0, errTimeSyntax
	case negative:
		return -offset, nil
	}
	return offset, nil
}
