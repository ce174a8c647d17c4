package types

import (
	"math"
	"strings"
)

// takeDate takes a whole date whose parts are joined by punctuation. A month's name is taken first, since it
// changes what the numbers mean.
func (f *dateFields) takeDate(s string) error {
	numbers := make([]string, 0, 3)
	for s != "" {
		end := max(skipTimeDigits(s, 0, ""), skipTimeLetters(s, 0))
		switch part := s[:end]; {
		case end == 0 && len(s) == 1:
			return errTimeSyntax
		case end == 0:
		case isTimeDigit(part[0]):
			numbers = append(numbers, part)
		case dateWords[part].role == roleMonth && f.claim(partMonth) == nil:
			f.month, f.namedMonth = dateWords[part].value, true
		default:
			return errTimeSyntax
		}
		s = s[min(end+1, len(s)):]
	}
	for _, number := range numbers {
		if err := f.takeByPosition(number); err != nil {
			return err
		}
	}
	if f.seen&^(partYearDay|partZone) != partsOfDate {
		return errTimeSyntax
	}
	return nil
}

func (f *dateFields) takeNumber(s string) error {
	point, noDate := strings.IndexByte(s, '.'), f.seen&partsOfDate == 0
	switch {
	case point >= 0 && noDate: // 2024.032
		return f.takeDate(s)
	case point > 2, len(s) >= 6 && (noDate || !f.has(partClock)):
		return f.takeRunTogether(s)
	}
	return f.takeByPosition(s)
}

// takeByPosition takes a number as the next part of the date: year first if it has over two digits, else month.
func (f *dateFields) takeByPosition(s string) error {
	number, fraction, err := cutTimeNumber(s, math.MaxInt32)
	if err != nil {
		return err
	}
	if f.has(partsOfDate) {
		return f.takeRunTogether(s)
	}
	if fraction != "" {
		return errTimeSyntax
	}
	n, long := int(number), len(s) > 2
	switch seen := f.seen & partsOfDate; {
	case seen == partYear && len(s) == 3 && 1 <= n && n <= 366:
		f.yearDay = n
		return f.claim(partYearDay | partMonth | partDay)
	case seen == partMonth|partDay, long && (seen == 0 || seen == partMonth && f.namedMonth):
		f.year, f.shortYear = n, !long
		return f.claim(partYear)
	case seen&partMonth == 0:
		f.month, f.monthByPosition = n, seen == 0
		return f.claim(partMonth)
	}
	f.day = n
	return f.claim(partDay)
}

// takeRunTogether takes [YY]YYMMDD or, once there is a date, HHMM[SS][.f].
func (f *dateFields) takeRunTogether(s string) (err error) {
	end := skipTimeDigits(s, 0, "")
	digits, fraction := s[:end], s[end:]
	if fraction == "" && !f.has(partsOfDate) && end >= 6 {
		year, _, err := cutTimeNumber(digits[:end-4], math.MaxInt32)
		if err != nil {
			return err
		}
		f.year, f.month, f.day, f.shortYear = int(year), digitPairAt(s, end-4), digitPairAt(s, end-2), end == 6
		return f.claim(partsOfDate)
	}
	if end != 4 && end != 6 {
		return errTimeSyntax
	}
	f.clock = clockReading{hour: int64(digitPairAt(s, 0)), minute: int64(digitPairAt(s, 2))}
	if end == 6 {
		f.clock.second = int64(digitPairAt(s, 4))
	}
	if f.clock.micro, err = parseMicros(fraction); err != nil {
		return err
	}
	return f.claim(partClock)
}

// takeJulian takes a Julian day, with a fraction or a negative offset if it has one.
func (f *dateFields) takeJulian(token timeToken) error {
	if token.shape != shapeNumber && token.shape != shapeCompound {
		return errTimeSyntax
	}
	day, rest, err := cutTimeNumber(token.text, math.MaxInt32)
	if err != nil {
		return err
	}
	f.year, f.month, f.day = Date(day + JulianEpoch).Civil()
	f.julian = true
	if err := f.claim(partsOfDate); err != nil || rest == "" {
		return err
	}
	if rest[0] == '-' {
		return f.takeOffset(rest[1:], true)
	}
	fraction, err := parseTimeFraction(rest)
	if err != nil {
		return err
	}
	f.clock = clockReading{micro: int64(fraction * MicrosPerDay)}
	return f.claim(partClock)
}
