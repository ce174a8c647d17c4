package types

import (
	"strings"
	"time"
)

// ParseDate reads a date in any form that ParseTimestamptz takes, and drops the time and zone.
func ParseDate(s string) (Date, error) {
	if len(s) == isoDateLength {
		if days, ok := scanISODate(s); ok {
			return Date(days), nil
		}
	}
	var f dateFields
	var date Date
	err := f.parse(s)
	if err == nil {
		date, err = f.date()
	}
	if err != nil {
		return 0, describeTimeFault(err, DateKind, s)
	}
	return date, nil
}

// ParseTimestamp reads a timestamp in any form that ParseTimestamptz takes, and drops the zone.
func ParseTimestamp(s string) (Timestamp, error) {
	if local, _, ok := scanISOTimestamp(s); ok {
		return local, nil
	}
	t, err := parseAnyTimestamp(s, TimestampKind, nil)
	return Timestamp(t), err
}

// ParseTimestamptz reads what PostgreSQL does with DateStyle MDY, except for words such as "now" whose meaning
// changes. A time that names no zone of its own is in the one given.
func ParseTimestamptz(s string, zone *time.Location) (Timestamptz, error) {
	switch local, offset, ok := scanISOTimestamp(s); {
	case !ok:
		return parseAnyTimestamp(s, TimestamptzKind, zone)
	case offset != noOffset:
		return Timestamptz(int64(local) - offset*MicrosPerSecond), nil
	case zone == time.UTC:
		return Timestamptz(local), nil
	default:
		return NewWallClock(zone).Instant(local)
	}
}

func parseAnyTimestamp(s string, kind Kind, zone *time.Location) (t Timestamptz, err error) {
	var f dateFields
	if err = f.parse(s); err == nil {
		if kind == TimestampKind {
			f.setOffset(0)
		}
		t, err = f.instant(zone)
	}
	if err != nil {
		return 0, describeTimeFault(err, kind, s)
	}
	return t, nil
}

// AmbiguousDate reports whether s starts with a date in numbers, such as 01/02/2024, that is valid both day first
// and month first, and is not the same day in both.
func AmbiguousDate(s string) bool {
	if len(s) > 4 && skipTimeDigits(s[:3], 0, "") == 3 { // the year is first
		return false
	}
	var f dateFields
	return f.parse(s) == nil && f.monthByPosition && !f.namedMonth && f.day <= MonthsPerYear && f.day != f.month
}

// AmbiguousZone reports whether s has a zone such as GMT+2, which POSIX puts west of Greenwich and most people east.
func AmbiguousZone(s string) bool {
	signedWord := false
	for i := 1; i < len(s) && !signedWord; i++ {
		signedWord = (s[i] == '+' || s[i] == '-') && s[i-1] >= 'A'
	}
	var f dateFields
	if !signedWord || f.parse(s) != nil || !strings.ContainsAny(f.zoneName, "+-") {
		return false
	}
	_, offset := time.Unix(0, 0).In(f.zone).Zone()
	return offset != 0 && ianaZone(strings.ToLower(f.zoneName)) == nil
}

// datePart is a set of the things that a date and time can state, each at most once.
type datePart uint16

const (
	partYear datePart = 1 << iota
	partMonth
	partDay
	partYearDay
	partClock
	partZone
	partSummer
	partMeridiem
	partEra
	partWeekday
	partSpecial
	partsOfDate = partYear | partMonth | partDay
)

// dateFields gathers what the tokens of a date and time say. A number's meaning depends on what came before it.
type dateFields struct {
	seen                      datePart
	year, month, day, yearDay int
	clock                     clockReading
	// zone is nil if the zone was given as an offset.
	zone   *time.Location
	offset int64
	// zoneName is the zone's name, if that is more than a word.
	zoneName string
	// special is the value of a word such as "epoch".
	special Timestamp
	// pending is a word that says what the next number is.
	pending wordRole

	afternoon, beforeChrist     bool
	shortYear, julian           bool
	namedMonth, monthByPosition bool
}

func (f *dateFields) has(parts datePart) bool { return f.seen&parts == parts }

// claim records parts, none of which may have been seen.
func (f *dateFields) claim(parts datePart) error {
	if f.seen&parts != 0 {
		return errTimeSyntax
	}
	f.seen |= parts
	return nil
}

func (f *dateFields) setOffset(offset int64) {
	f.seen, f.zone, f.offset = f.seen|partZone, nil, offset
}

func (f *dateFields) parse(s string) error {
	tokens, err := lexTime(make([]timeToken, 0, maxTimeTokens), s)
	if err != nil {
		return err
	}
	if err := f.takeAll(tokens); err != nil {
		return err
	}
	if !f.has(partsOfDate) && !f.has(partSpecial) {
		return errTimeSyntax
	}
	return nil
}

func (f *dateFields) takeAll(tokens []timeToken) error {
	for _, token := range tokens {
		if err := f.take(token); err != nil {
			return err
		}
	}
	if f.pending != roleNone || f.has(partSummer) && (!f.has(partZone) || f.zone != nil) {
		return errTimeSyntax
	}
	if err := f.settleDate(); err != nil {
		return err
	}
	if f.has(partMeridiem) {
		if f.clock.hour > 12 {
			return errTimeField
		}
		if f.clock.hour %= 12; f.afternoon {
			f.clock.hour += 12
		}
	}
	return nil
}

func (f *dateFields) take(token timeToken) error {
	pending := f.pending
	f.pending = roleNone
	switch {
	case pending == roleJulian:
		return f.takeJulian(token)
	case token.shape == shapeClock:
		return f.takeClock(token.text)
	case token.shape == shapeCompound:
		return f.takeCompound(token.text, pending == roleClock)
	case token.shape == shapeNumber && pending == roleClock:
		return f.takeRunTogether(token.text)
	case pending == roleClock:
		return errTimeSyntax
	case token.shape == shapeNumber:
		return f.takeNumber(token.text)
	case token.shape == shapeSigned:
		return f.takeOffset(token.text, token.negative)
	}
	return f.takeWord(token)
}

func (f *dateFields) takeClock(s string) (err error) {
	if f.clock, err = parseClock(s, false); err != nil {
		return err
	}
	if !f.clock.isTimeOfDay() {
		return errTimeField
	}
	return f.claim(partClock)
}

func (f *dateFields) takeOffset(s string, negative bool) error {
	offset, err := parseZoneOffset(s, negative)
	if err != nil {
		return err
	}
	f.offset = offset
	return f.claim(partZone)
}

// takeCompound takes a date or, once there is one, a zone's name or a time with a negative offset: 040506-08.
func (f *dateFields) takeCompound(s string, isClock bool) (err error) {
	if !isClock && !f.has(partMonth|partDay) {
		return f.takeDate(s)
	}
	if !isClock && !isTimeDigit(s[0]) {
		if f.zone, err = ZoneNamed(s); err != nil {
			return err
		}
		f.zoneName = s
		return f.claim(partZone)
	}
	clock, offset, ok := strings.Cut(s, "-")
	if !ok || f.has(partClock) {
		return errTimeSyntax
	}
	if err := f.takeOffset(offset, true); err != nil {
		return err
	}
	return f.takeRunTogether(clock)
}

// settleDate applies the era and the century, and checks as much of a date as was given.
func (f *dateFields) settleDate() error {
	switch {
	case !f.has(partYear) || f.julian:
	case f.shortYear && !f.beforeChrist:
		if f.year += 1900; f.year < 1970 {
			f.year += 100
		}
	case f.year == 0:
		return errTimeField
	case f.beforeChrist:
		f.year = 1 - f.year
	}
	if f.has(partYearDay) {
		date, err := DateAt(EpochDays(f.year, 1, f.yearDay))
		f.year, f.month, f.day = date.Civil()
		return err
	}
	switch {
	case f.has(partMonth) && (f.month < 1 || f.month > MonthsPerYear), f.has(partDay) && (f.day < 1 || f.day > 31):
		return errMonthOrDay
	case f.has(partsOfDate) && !IsCalendarDay(f.year, f.month, f.day):
		return errTimeField
	}
	return nil
}

func (f *dateFields) date() (Date, error) {
	if f.has(partSpecial) {
		return f.special.Date(), nil
	}
	return DateAt(EpochDays(f.year, f.month, f.day))
}

func (f *dateFields) instant(zone *time.Location) (Timestamptz, error) {
	if f.has(partSpecial) {
		return Timestamptz(f.special), nil
	}
	days, micros := EpochDays(f.year, f.month, f.day), f.clock.micros()
	if f.zone != nil {
		zone = f.zone
	} else if f.has(partZone) {
		t, err := TimestampAt(days, micros-f.offset*MicrosPerSecond)
		return Timestamptz(t), err
	}
	local, err := TimestampAt(days, micros)
	if err != nil {
		return 0, err
	}
	return NewWallClock(zone).Instant(local)
}
