package types

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseInterval reads an interval in PostgreSQL's own style, the SQL standard's or that of ISO 8601, and fits it to
// a type. The type's last field is the unit of a number that has none.
func ParseInterval(s string, t Type) (Interval, error) {
	var sum intervalSum
	err := sum.addWords(s, t)
	if errors.Is(err, errTimeSyntax) && len(s) > 1 && s[0] == 'P' {
		sum = intervalSum{}
		err = sum.addISO(s[1:])
	}
	if err == nil && sum.overflow {
		err = errTimeField
	}
	if err != nil {
		return Interval{}, describeTimeFault(err, IntervalKind, s)
	}
	v, err := MakeInterval(sum.years*MonthsPerYear+sum.months, sum.days, sum.micros)
	if err != nil {
		return Interval{}, err
	}
	return v.Fit(t)
}

// intervalSum adds up the quantities in an interval's text.
type intervalSum struct {
	years, months, days, micros int64
	overflow                    bool
	// seen has a bit for each TimeUnit that was used.
	seen uint32
}

// unitCount is a number whose whole part is exact.
type unitCount struct {
	whole    int64
	fraction float64
}

// add adds some of a unit. A fraction of a year becomes whole months; any other spills down to microseconds.
func (s *intervalSum) add(q unitCount, unit TimeUnit) {
	switch length := unit.Length(); {
	case unit >= UnitYear:
		s.addCount(&s.years, q.whole, int64(length.Months/MonthsPerYear))
		s.addCount(&s.months, int64(math.RoundToEven(q.fraction*float64(length.Months))), 1)
	case unit == UnitMonth:
		s.addCount(&s.months, q.whole, 1)
		s.addFractionalDays(q.fraction * DaysPerMonth)
	case length.Days != 0:
		s.addCount(&s.days, q.whole, int64(length.Days))
		s.addFractionalDays(q.fraction * float64(length.Days))
	default:
		s.addProduct(&s.micros, q.whole, length.Micros)
		s.addFractionalMicros(q.fraction * float64(length.Micros))
	}
}

func (s *intervalSum) addFractionalDays(days float64) {
	whole, fraction := math.Modf(days)
	s.addCount(&s.days, int64(whole), 1)
	s.addFractionalMicros(fraction * MicrosPerDay)
}

// addFractionalMicros rounds a half toward zero.
func (s *intervalSum) addFractionalMicros(micros float64) {
	whole, fraction := math.Modf(micros)
	s.addProduct(&s.micros, int64(whole+math.RoundToEven(fraction)), 1)
}

func (s *intervalSum) addProduct(total *int64, n, factor int64) {
	product := n * factor
	sum := *total + product
	s.overflow = s.overflow || product/factor != n || (sum < *total) != (product < 0)
	*total = sum
}

// addCount is addProduct for a total that must fit in 32 bits.
func (s *intervalSum) addCount(total *int64, n, factor int64) {
	s.addProduct(total, n, factor)
	s.overflow = s.overflow || *total != int64(int32(*total))
}

// claim records the units from finest to coarsest, none of which may have been used.
func (s *intervalSum) claim(finest, coarsest TimeUnit) error {
	units := uint32(2<<coarsest - 1<<finest)
	if s.seen&units != 0 {
		return errTimeSyntax
	}
	s.seen |= units
	return nil
}

// addWords reads from the right, so that it meets each unit before its number.
func (s *intervalSum) addWords(text string, t Type) error {
	tokens, err := lexTime(make([]timeToken, 0, maxTimeTokens), text)
	if err != nil {
		return err
	}
	unit, ago := t.finestField(), false
	for _, token := range slices.Backward(tokens) {
		switch {
		case token.text == "ago":
			ago, unit = true, UnitEpoch // no number may come directly before it
		case token.shape == shapeWord:
			var ok bool
			if unit, ok = TimeUnitNamed(token.text); !ok || unit >= UnitEpoch {
				return errTimeSyntax
			}
		case strings.Contains(token.text, ":"):
			unit, err = UnitDay, s.addClock(token, t.Limited && t.Scale == maskMinute|maskSecond)
		default:
			unit, err = s.addNumber(token, unit)
		}
		if err != nil {
			return err
		}
	}
	if s.seen == 0 {
		return errTimeSyntax
	}
	if ago {
		s.overflow = s.overflow || min(s.years, s.months, s.days) == math.MinInt32 || s.micros == math.MinInt64
		s.years, s.months, s.days, s.micros = -s.years, -s.months, -s.days, -s.micros
	}
	return nil
}

func (t timeToken) sign() int64 {
	if t.negative {
		return -1
	}
	return 1
}

func (s *intervalSum) addClock(token timeToken, minutesFirst bool) error {
	clock, err := parseClock(token.text, minutesFirst)
	if err != nil {
		if token.shape != shapeClock {
			return errTimeSyntax
		}
		return err
	}
	s.addProduct(&s.micros, token.sign()*clock.hour, MicrosPerHour)
	clock.hour = 0
	s.addProduct(&s.micros, token.sign()*clock.micros(), 1)
	return s.claim(UnitMicrosecond, UnitHour)
}

// addNumber adds a number of a unit, or years-months. It returns the unit of a bare number to its left.
func (s *intervalSum) addNumber(token timeToken, unit TimeUnit) (next TimeUnit, err error) {
	whole, rest, err := cutTimeNumber(token.text, math.MaxInt64)
	if err != nil {
		return 0, err
	}
	if digits, ok := strings.CutPrefix(rest, "-"); ok {
		return UnitMonth, s.addYearsAndMonths(token.sign(), whole, digits)
	}
	fraction, err := parseTimeFraction(rest)
	if err != nil || unit == UnitQuarter || unit > UnitMillennium {
		return 0, errTimeSyntax
	}
	s.add(unitCount{token.sign() * whole, float64(token.sign()) * fraction}, unit)
	switch {
	case unit == UnitHour:
		return UnitDay, s.claim(unit, unit)
	case unit == UnitSecond && fraction != 0:
		return unit, s.claim(UnitMicrosecond, unit)
	}
	return unit, s.claim(unit, unit)
}

func (s *intervalSum) addYearsAndMonths(sign, years int64, digits string) error {
	months, rest, err := cutTimeNumber(digits, math.MaxInt32)
	if err != nil || months >= MonthsPerYear {
		return errTimeField
	}
	if rest != "" {
		return errTimeSyntax
	}
	s.addCount(&s.months, sign*years, MonthsPerYear)
	s.addCount(&s.months, sign*months, 1)
	return s.claim(UnitMonth, UnitMonth)
}

// isoHalf describes one side of the T in an ISO 8601 duration.
type isoHalf struct {
	// designators has the letter of each of units. The first three are also those of the positional forms.
	designators string
	units       []TimeUnit
	separator   string
	// compactLength counts the digits of the positional form that has no separators.
	compactLength int
}

var (
	isoDateHalf = isoHalf{"YMDW", []TimeUnit{UnitYear, UnitMonth, UnitDay, UnitWeek}, "-", len("YYYYMMDD")}
	isoTimeHalf = isoHalf{"HMS", []TimeUnit{UnitHour, UnitMinute, UnitSecond}, ":", len("HHMMSS")}
)

// addISO reads what follows the P of 1Y2M3DT4H5M6S, 0001-02-03T04:05:06 or 00010203T040506.
func (s *intervalSum) addISO(text string) error {
	date, clock, _ := strings.Cut(text, "T")
	if err := s.addISOHalf(date, isoDateHalf); err != nil {
		return err
	}
	return s.addISOHalf(clock, isoTimeHalf)
}

func (s *intervalSum) addISOHalf(text string, half isoHalf) error {
	if text != "" && !strings.ContainsAny(text, half.designators) {
		return s.addISOPositions(text, half)
	}
	for text != "" {
		q, rest, err := cutISOCount(text)
		if err != nil {
			return err
		}
		if rest == "" || !strings.Contains(half.designators, rest[:1]) {
			return errTimeSyntax
		}
		s.add(q, half.units[strings.IndexByte(half.designators, rest[0])])
		text = rest[1:]
	}
	return nil
}

func (s *intervalSum) addISOPositions(text string, half isoHalf) error {
	for i, unit := range half.units[:3] {
		q, rest, err := cutISOCount(text)
		if err != nil {
			return err
		}
		if i == 0 && rest == "" && skipTimeDigits(strings.TrimPrefix(text, "-"), 0, "") == half.compactLength {
			s.add(unitCount{whole: q.whole / 10000}, half.units[0])
			s.add(unitCount{whole: q.whole / 100 % 100}, half.units[1])
			s.add(unitCount{q.whole % 100, q.fraction}, half.units[2])
			return nil
		}
		if s.add(q, unit); rest == "" {
			return nil
		}
		var ok bool
		if text, ok = strings.CutPrefix(rest, half.separator); !ok {
			break
		}
	}
	return errTimeSyntax
}

func cutISOCount(s string) (q unitCount, rest string, err error) {
	end := skipTimeDigits(s, len(s)-len(strings.TrimPrefix(s, "-")), ".")
	n, err := strconv.ParseFloat(s[:end], 64)
	if err != nil {
		return q, "", errTimeSyntax
	}
	if math.Abs(n) > 1e15 { // beyond this the whole part is not exact
		return q, "", errTimeField
	}
	whole, fraction := math.Modf(n)
	return unitCount{int64(whole), fraction}, s[end:], nil
}
