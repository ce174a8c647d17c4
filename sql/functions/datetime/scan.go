package datetime

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var scanFuncs = []kernel.Func{
	{
		Name: "to_timestamp", Doc: "With two arguments, reads text by a pattern like that of to_char.",
		Examples: []kernel.Example{
			{SQL: "to_timestamp('03/May/2024:20:38 +02', 'DD/Mon/YYYY:HH24:MI TZH')", Result: "2024-05-03 18:38:00+00"},
		},
		Overloads: []kernel.Overload{scanning((*scanner).instant)},
	},
	{
		Name: "to_date", Doc: "Reads a date by a pattern like that of to_char.",
		Examples:  []kernel.Example{{SQL: "to_date('03.05.2024', 'DD.MM.YYYY')", Result: "2024-05-03"}},
		Overloads: []kernel.Overload{scanning((*scanner).date)},
	},
}

func scanning[R types.Value](result func(*scanner) (R, error)) kernel.Overload {
	return zoned(func(clock *types.WallClock) kernel.Overload {
		patterns, sc := remember(compilePattern), new(scanner)
		return kernel.Strict2(func(text, pattern string) (none R, _ error) {
			steps, err := patterns.get(pattern)
			if err != nil {
				return none, err
			}
			*sc = scanner{clock: clock, input: text, rest: text}
			if err := sc.scan(steps); err != nil {
				return none, err
			}
			return result(sc)
		})
	})
}

// scanner reads text by a pattern. Unless the pattern has FX it is lenient: spaces are free around any field, and
// a separator in the pattern matches any separator or none.
type scanner struct {
	clock       *types.WallClock
	input, rest string
	exact       bool
	// slack is how many more characters have been skipped since the last field than the pattern called for.
	slack int

	convention convention
	// values holds what was read for each element, or zero. Elements that say the same thing share a slot.
	values     [elemZoneMinute + 1]int
	twelveHour bool
	yearDigits int
	// zoneSign is zero if the text has no offset.
	zoneSign int
	// rounding is the type whose precision an FF field asks for.
	rounding types.Type
}

func (sc *scanner) scan(steps []step) error {
	for i := 0; i < len(steps) && sc.rest != ""; i++ {
		s := &steps[i]
		sc.exact = sc.exact || s.element == elemExact
		if s.element != elemLiteral || i == 0 {
			sc.skipFreeSpaces()
		}
		if s.element == elemLiteral {
			sc.skipLiteral(s)
			continue
		}
		if err := sc.adopt(s.convention); err != nil {
			return err
		}
		if err := sc.field(s, s.unpadded || s.ordinal != "" || !startsWithDigit(steps[i+1:])); err != nil {
			return err
		}
		if s.ordinal != "" && s.words == nil {
			sc.skipCharacter()
			sc.skipCharacter()
		}
		sc.slack = 0
		sc.skipFreeSpaces()
	}
	return nil
}

// startsWithDigit reports whether what the steps match could be mistaken for more of a number before them.
func startsWithDigit(steps []step) bool {
	if len(steps) == 0 {
		return false
	}
	switch s := &steps[0]; s.element {
	case elemLiteral:
		return isDigit(s.name[0])
	case elemExact, elemZoneName, elemZoneOffset, elemZoneHour:
		return false
	default:
		return s.words == nil
	}
}

func isDigit(c byte) bool { return c-'0' <= 9 }
func isSpace(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func isSeparator(c byte) bool {
	return isSpace(c) || ' ' < c && c <= '~' && !isDigit(c) && (c|0x20)-'a' >= 26
}

func (sc *scanner) skipSpaces() (skipped int) {
	for skipped < len(sc.rest) && isSpace(sc.rest[skipped]) {
		skipped++
	}
	sc.rest = sc.rest[skipped:]
	return skipped
}

func (sc *scanner) skipFreeSpaces() {
	if !sc.exact {
		sc.slack += sc.skipSpaces()
	}
}

func (sc *scanner) skipCharacter() {
	_, size := utf8.DecodeRuneInString(sc.rest)
	sc.rest = sc.rest[size:]
}

func (sc *scanner) skipLiteral(s *step) {
	separator := !s.quoted && isSeparator(s.name[0])
	switch {
	case sc.exact, separator && sc.rest != "" && isSeparator(sc.rest[0]), !separator && sc.slack <= 0:
		sc.skipCharacter()
	default:
		sc.slack--
	}
}

func (sc *scanner) adopt(c convention) error {
	if sc.convention == neutral {
		sc.convention = c
	}
	if c != neutral && c != sc.convention {
		return pgerr.New(pgerr.InvalidDatetimeFormat, "invalid combination of date conventions").
			Hintf("Do not mix Gregorian and ISO week date conventions in a formatting template.")
	}
	return nil
}

// field reads one keyword's value. A number that is delimited may have any length; another must have its width.
func (sc *scanner) field(s *step, delimited bool) error {
	switch {
	case s.words != nil:
		return sc.word(s)
	case s.element == elemExact:
		return nil
	case s.element == elemZoneName, s.element == elemZoneOffset:
		return pgerr.New(pgerr.FeatureNotSupported, `formatting field "%s" is only supported in to_char`, s.name)
	case s.element == elemCommaYear:
		return sc.commaYear(s)
	case s.element == elemZoneHour:
		sc.readZoneSign()
	}
	n, length, err := sc.integer(s, delimited)
	if err != nil {
		return err
	}
	return sc.storeNumber(s, n, length)
}

func (sc *scanner) storeNumber(s *step, n, length int) error {
	slot := s.element
	switch s.element {
	case elemQuarter:
		return nil
	case elemHour12:
		slot, sc.twelveHour = elemHour24, true
	case elemFraction:
		if length <= s.width || length < 6 && s.width != 3 {
			n *= int(powersOfTen[6-length])
		} else if s.width == 3 {
			n *= 1000
		}
		if isDigit(s.name[len(s.name)-1]) {
			sc.rounding = types.Type{Kind: types.TimestamptzKind, Limited: true, Precision: int32(s.width)}
		}
	case elemYear, elemISOYear:
		if slot, sc.yearDigits = elemYear, s.width; s.width < 4 && length < 4 {
			n = yearNear2020(n)
		}
	case elemISOWeek:
		slot = elemWeek
	case elemISOYearDay:
		slot = elemYearDay
	case elemISOWeekday:
		slot, n = elemWeekday, n%7+1
	case elemZoneMinute:
		sc.zoneSign = cmp.Or(sc.zoneSign, 1)
	default:
	}
	return sc.store(s, slot, n)
}

func yearNear2020(n int) int {
	switch {
	case n < 70, 100 <= n && n < 520:
		return n + 2000
	case n < 100:
		return n + 1900
	}
	return n + 1000
}

func (sc *scanner) store(s *step, slot element, n int) error {
	if old := sc.values[slot]; old != 0 && old != n {
		return pgerr.New(pgerr.InvalidDatetimeFormat, `conflicting values for "%s" field in formatting string`, s.name).
			Detailf("This value contradicts a previous setting for the same field type.")
	}
	sc.values[slot] = n
	return nil
}

// readZoneSign takes back a minus sign that was skipped as a separator too many.
func (sc *scanner) readZoneSign() {
	sc.zoneSign = 1
	sign, rest := cutAny(sc.rest, "+", "-", " ")
	if sign == "-" || sign == "" && sc.slack > 0 && sc.input[len(sc.input)-len(rest)-1] == '-' {
		sc.zoneSign = -1
	}
	sc.rest = rest
}

const fixedWidthHint = `If your source string is not fixed-width, try using the "FM" modifier.`

// integer reads a number, and returns it with the characters it took.
func (sc *scanner) integer(s *step, delimited bool) (n, length int, err error) {
	spaces, width := sc.skipSpaces(), cmp.Or(s.width, len(s.name))
	text, nominal := sc.rest, sc.rest[:min(width, len(sc.rest))]
	if !delimited {
		if text = nominal; len(text) < width {
			return 0, 0, pgerr.New(pgerr.InvalidDatetimeFormat,
				`source string too short for "%s" formatting field`, s.name).
				Detailf("Field requires %d characters, but only %d remain.", width, len(text)).Hintf(fixedWidthHint)
		}
	}
	length = integerLength(text)
	if length == 0 {
		return 0, 0, invalidValue(nominal, s).Detailf("Value must be an integer.")
	}
	if !delimited && length < width {
		return 0, 0, invalidValue(nominal, s).Hintf(fixedWidthHint).
			Detailf("Field requires %d characters, but only %d could be parsed.", width, length)
	}
	value, err := strconv.ParseInt(text[:length], 10, 32)
	if err != nil {
		return 0, 0, pgerr.New(pgerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, s.name).
			Detailf("Value must be in the range %d to %d.", math.MinInt32, math.MaxInt32)
	}
	sc.rest = sc.rest[length:]
	return int(value), spaces + length, nil
}

// integerLength measures the digits at the start of s, with their sign.
func integerLength(s string) int {
	sign, digits := cutAny(s, "+", "-")
	n := 0
	for n < len(digits) && isDigit(digits[n]) {
		n++
	}
	if n == 0 {
		return 0
	}
	return len(sign) + n
}

func invalidValue(text string, s *step) *pgerr.Error {
	return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, strings.ToValidUTF8(text, ""), s.name)
}

func (sc *scanner) commaYear(s *step) error {
	high, rest, _ := strings.Cut(sc.rest, ",")
	length := min(integerLength(rest), 3)
	thousands, highErr := strconv.ParseInt(high, 10, 16)
	low, lowErr := strconv.Atoi(rest[:length])
	if highErr != nil || lowErr != nil {
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input string for "Y,YYY"`)
	}
	sc.rest, sc.yearDigits = rest[length:], 4
	return sc.store(s, elemYear, 1000*int(thousands)+low)
}

// word tries the words from the last, so that no Roman numeral is taken for a shorter one that starts it.
func (sc *scanner) word(s *step) error {
	for i, word := range slices.Backward(s.words) {
		if len(sc.rest) < len(word) || !strings.EqualFold(sc.rest[:len(word)], word) {
			continue
		}
		sc.rest = sc.rest[len(word):]
		switch s.element {
		case elemMonthName, elemRomanMonth:
			return sc.store(s, elemMonth, i+1)
		case elemWeekdayName:
			return sc.store(s, elemWeekday, i+1)
		default:
			sc.twelveHour = sc.twelveHour || s.element == elemMeridiem
			return sc.store(s, s.element, i)
		}
	}
	found, _, _ := strings.Cut(sc.rest, " ")
	return invalidValue(found, s).Detailf("The given value did not match any of the allowed values for this field.")
}
