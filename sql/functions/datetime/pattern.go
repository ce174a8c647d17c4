package datetime

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// element is what a keyword of a pattern stands for.
type element uint8

const (
	elemLiteral element = iota
	elemExact           // FX
	elemHour24
	elemHour12
	elemMinute
	elemSecond
	elemFraction
	elemDaySeconds
	elemMeridiem
	elemYear
	elemCommaYear
	elemCentury
	elemQuarter
	elemMonth
	elemRomanMonth
	elemWeek
	elemMonthWeek
	elemYearDay
	elemDay
	elemJulian
	elemISOYear
	elemISOWeek
	elemISOYearDay
	// The elements from here on need a real date, and so cannot format an interval.
	elemEra
	elemMonthName
	elemWeekdayName
	elemWeekday
	elemISOWeekday
	elemZoneName
	elemZoneOffset
	elemZoneHour
	elemZoneMinute
)

// convention is a way to name a day. A pattern that is read may use only one.
type convention uint8

const (
	neutral convention = iota
	gregorian
	isoWeeks
)

type keyword struct {
	name       string
	element    element
	convention convention
	// width is the digits of a number, or the characters to which a word is padded.
	width int
	// words are the values of an element that is not a number, in the letter case of name.
	words []string
}

// keywords has each keyword in each of its letter cases, the longest first.
var keywords = func() []keyword {
	var all []keyword
	for _, k := range baseKeywords() {
		all = append(all, k.inCase(strings.ToUpper), k.inCase(strings.ToLower))
		if k.name != strings.ToUpper(k.name) {
			all = append(all, k)
		}
	}
	slices.SortStableFunc(all, func(a, b keyword) int { return len(b.name) - len(a.name) })
	return all
}()

func baseKeywords() []keyword {
	months, shortMonths := namesOf(time.January, time.December)
	days, shortDays := namesOf(time.Sunday, time.Saturday)
	meridiems, dottedMeridiems := []string{"AM", "PM"}, []string{"A.M.", "P.M."}
	eras, dottedEras := []string{"AD", "BC"}, []string{"A.D.", "B.C."}
	return []keyword{
		{"FX", elemExact, neutral, 0, nil},
		{"HH24", elemHour24, neutral, 2, nil},
		{"HH12", elemHour12, neutral, 2, nil}, {"HH", elemHour12, neutral, 2, nil},
		{"MI", elemMinute, neutral, 2, nil}, {"SS", elemSecond, neutral, 2, nil},
		{"MS", elemFraction, neutral, 3, nil}, {"US", elemFraction, neutral, 6, nil},
		{"FF1", elemFraction, neutral, 1, nil}, {"FF2", elemFraction, neutral, 2, nil},
		{"FF3", elemFraction, neutral, 3, nil}, {"FF4", elemFraction, neutral, 4, nil},
		{"FF5", elemFraction, neutral, 5, nil}, {"FF6", elemFraction, neutral, 6, nil},
		{"SSSS", elemDaySeconds, neutral, 0, nil}, {"SSSSS", elemDaySeconds, neutral, 0, nil},
		{"AM", elemMeridiem, neutral, 0, meridiems}, {"A.M.", elemMeridiem, neutral, 0, dottedMeridiems},
		{"PM", elemMeridiem, neutral, 0, meridiems}, {"P.M.", elemMeridiem, neutral, 0, dottedMeridiems},
		{"AD", elemEra, neutral, 0, eras}, {"A.D.", elemEra, neutral, 0, dottedEras},
		{"BC", elemEra, neutral, 0, eras}, {"B.C.", elemEra, neutral, 0, dottedEras},
		{"YYYY", elemYear, gregorian, 4, nil}, {"YYY", elemYear, gregorian, 3, nil},
		{"YY", elemYear, gregorian, 2, nil}, {"Y", elemYear, gregorian, 1, nil},
		{"Y,YYY", elemCommaYear, gregorian, 0, nil}, {"CC", elemCentury, neutral, 2, nil},
		{"IYYY", elemISOYear, isoWeeks, 4, nil}, {"IYY", elemISOYear, isoWeeks, 3, nil},
		{"IY", elemISOYear, isoWeeks, 2, nil}, {"I", elemISOYear, isoWeeks, 1, nil},
		{"Q", elemQuarter, neutral, 1, nil}, {"MM", elemMonth, gregorian, 2, nil},
		{"Month", elemMonthName, gregorian, 9, months}, {"Mon", elemMonthName, gregorian, 0, shortMonths},
		{"RM", elemRomanMonth, gregorian, 4, strings.Fields("I II III IV V VI VII VIII IX X XI XII")},
		{"WW", elemWeek, gregorian, 2, nil}, {"W", elemMonthWeek, gregorian, 1, nil},
		{"IW", elemISOWeek, isoWeeks, 2, nil},
		{"DDD", elemYearDay, gregorian, 3, nil}, {"IDDD", elemISOYearDay, isoWeeks, 3, nil},
		{"DD", elemDay, gregorian, 2, nil}, {"J", elemJulian, neutral, 1, nil},
		{"D", elemWeekday, gregorian, 1, nil}, {"ID", elemISOWeekday, isoWeeks, 1, nil},
		{"Day", elemWeekdayName, neutral, 9, days}, {"Dy", elemWeekdayName, neutral, 0, shortDays},
		{"TZ", elemZoneName, neutral, 0, nil}, {"OF", elemZoneOffset, neutral, 2, nil},
		{"TZH", elemZoneHour, neutral, 2, nil}, {"TZM", elemZoneMinute, neutral, 2, nil},
	}
}

func namesOf[T interface {
	time.Month | time.Weekday
	String() string
}](first, last T) (full, short []string) {
	for i := first; i <= last; i++ {
		full, short = append(full, i.String()), append(short, i.String()[:3])
	}
	return full, short
}

func (k keyword) inCase(convert func(string) string) keyword {
	k.name, k.words = convert(k.name), slices.Clone(k.words)
	for i, word := range k.words {
		k.words[i] = convert(word)
	}
	return k
}

// step is a keyword with its modifiers, or one literal character, which is then the keyword's name.
type step struct {
	keyword
	// unpadded is set by FM. Names are also unpadded after TM, which translates nothing in the C locale.
	unpadded bool
	// ordinal is "TH" or "th" if a number has that suffix.
	ordinal string
	quoted  bool
}

// maxPatternLength bounds the memory of a compiled pattern, which is some 80 times its length.
const maxPatternLength = 4096

// compilePattern splits the pattern of to_char, to_date or to_timestamp into steps.
func compilePattern(pattern string) ([]step, error) {
	if len(pattern) > maxPatternLength {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "format pattern is longer than %d bytes", maxPatternLength)
	}
	var steps []step
	for quoted := false; pattern != ""; {
		if !quoted {
			var s step
			if s, pattern = cutKeyword(pattern); s.element != elemLiteral {
				steps = append(steps, s)
				continue
			}
		}
		switch {
		case pattern == "":
			continue
		case pattern[0] == '"':
			quoted, pattern = !quoted, pattern[1:]
			continue
		case pattern[0] == '\\' && len(pattern) > 1 && (quoted || pattern[1] == '"'):
			pattern = pattern[1:]
		}
		_, size := utf8.DecodeRuneInString(pattern)
		steps, pattern = append(steps, step{keyword: keyword{name: pattern[:size]}, quoted: quoted}), pattern[size:]
	}
	return steps, nil
}

// cutKeyword removes a keyword and its modifiers from the start of a pattern. A prefix goes even if none follows.
func cutKeyword(pattern string) (s step, rest string) {
	prefix, rest := cutAny(pattern, "FM", "fm", "TM", "tm")
	i := slices.IndexFunc(keywords, func(k keyword) bool { return strings.HasPrefix(rest, k.name) })
	if i < 0 {
		return s, rest
	}
	s.keyword = keywords[i]
	isName := s.element == elemMonthName || s.element == elemWeekdayName
	s.unpadded = strings.EqualFold(prefix, "FM") || prefix != "" && isName
	if s.ordinal, rest = cutAny(rest[len(s.name):], "TH", "th"); s.ordinal == "" {
		rest = strings.TrimPrefix(rest, "SP") // reserved for spelling out, which PostgreSQL does not do either
	}
	return s, rest
}

func cutAny(s string, prefixes ...string) (prefix, rest string) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(s, prefix); ok {
			return prefix, rest
		}
	}
	return "", s
}
