package datetime

import (
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Layout is a pattern of to_timestamp for reading files. The function ignores text that is left over and makes up what
// is missing, which would misread a whole column unseen. A Layout refuses both. It is safe for concurrent use.
type Layout struct {
	steps []step
	has   [elemZoneMinute + 1]bool
}

// NewLayout compiles a pattern. It refuses those that are surely meant for strftime or Java.
func NewLayout(pattern string) (*Layout, error) {
	steps, err := compilePattern(pattern)
	if err != nil {
		return nil, err
	}
	l := &Layout{steps: steps}
	for _, s := range steps {
		switch {
		case s.name == "%" && !s.quoted:
			return nil, unreadable("%% is not part of a pattern")
		case s.element == elemZoneName, s.element == elemZoneOffset:
			return nil, unreadable("%s cannot be read, but TZH:TZM can", s.name)
		case s.element != elemLiteral && l.has[s.element]:
			return nil, unreadable("%s repeats an earlier field", s.name)
		}
		l.has[s.element] = true
	}
	switch {
	case !l.has[elemYear] && !l.has[elemISOYear] && !l.has[elemCommaYear] && !l.has[elemJulian]:
		return nil, unreadable("the pattern has no year")
	case l.has[elemHour12] && !l.has[elemMeridiem]:
		return nil, unreadable("HH is the 12-hour clock and needs AM")
	}
	return l, nil
}

// Read returns a time as it is written and, if the text has one, its offset in microseconds east.
func (l *Layout) Read(text string) (local types.Timestamp, offset int64, hasOffset bool, _ error) {
	sc := scanner{input: text, rest: text}
	if err := sc.scan(l.steps); err != nil {
		return 0, 0, false, err
	}
	if err := l.checkWhole(&sc); err != nil {
		return 0, 0, false, err
	}
	days, micros, err := sc.assemble()
	if err == nil {
		local, err = types.TimestampAt(days, micros)
	}
	offset = types.JoinClock(int64(sc.values[elemZoneHour]), int64(sc.values[elemZoneMinute]), 0, 0)
	return local, int64(sc.zoneSign) * offset, sc.zoneSign != 0, err
}

// checkWhole lets the text stop short only of a time of day or its finer parts, as spreadsheets drop those when zero.
func (l *Layout) checkWhole(sc *scanner) error {
	v := &sc.values
	hasMonth := l.has[elemMonth] || l.has[elemMonthName] || l.has[elemRomanMonth]
	switch {
	case sc.rest != "":
		return unreadable("text is left over")
	case sc.yearDigits == 0 && v[elemJulian] == 0, hasMonth && v[elemMonth] == 0, l.has[elemDay] && v[elemDay] == 0:
		return unreadable("the date is incomplete")
	case sc.yearDigits == 4 && v[elemYear] < 1000 && !l.has[elemEra]:
		return unreadable("the year does not have four digits")
	case sc.twelveHour && !strings.ContainsAny(sc.input[strings.LastIndexByte(sc.input, ':')+1:], "Mm"):
		return unreadable("AM or PM is missing")
	}
	return nil
}

func unreadable(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidDatetimeFormat, format, args...)
}
