package types

import (
	"strings"
	"time"
)

// wordRole is what a keyword does in a date and time.
type wordRole uint8

const (
	roleNone wordRole = iota
	roleMonth
	roleWeekday
	roleMeridiem
	roleEra
	roleSummer   // "dst" after an abbreviation
	roleClock    // the T of ISO 8601
	roleJulian   // the J before a Julian day
	roleMidnight // "allballs"
	roleEpoch
	roleInfinity
	roleRelative
	roleNoise
	roleUnit // a letter that may be followed directly by the next number of an interval
)

type dateWord struct {
	role  wordRole
	value int
}

var dateWords = func() map[string]dateWord {
	words := map[string]dateWord{"sept": {roleMonth, 9}}
	for role, names := range map[wordRole]string{
		roleWeekday: "tues weds thur thurs", roleMeridiem: "am pm", roleEra: "ad bc", roleSummer: "dst",
		roleClock: "t", roleJulian: "j jd julian", roleMidnight: "allballs", roleEpoch: "epoch",
		roleInfinity: "infinity", roleRelative: "now today tomorrow yesterday", roleNoise: "at on",
		roleUnit: "y m d h s",
	} {
		for name := range strings.FieldsSeq(names) {
			words[name] = dateWord{role: role}
		}
	}
	addName := func(name string, word dateWord) {
		name = strings.ToLower(name)
		words[name], words[name[:3]] = word, word
	}
	for month := time.January; month <= time.December; month++ {
		addName(month.String(), dateWord{roleMonth, int(month)})
	}
	for day := time.Sunday; day <= time.Saturday; day++ {
		addName(day.String(), dateWord{role: roleWeekday})
	}
	return words
}()

func (f *dateFields) takeWord(token timeToken) error {
	switch word := dateWords[token.text]; word.role {
	case roleMonth:
		return f.takeMonthName(word.value)
	case roleWeekday:
		return f.claim(partWeekday)
	case roleMeridiem:
		f.afternoon = token.text == "pm"
		return f.claim(partMeridiem)
	case roleEra:
		f.beforeChrist = token.text == "bc"
		return f.claim(partEra)
	case roleSummer:
		f.offset += 3600
		return f.claim(partSummer)
	case roleClock, roleJulian:
		if f.pending = word.role; word.role == roleClock && !f.has(partsOfDate) {
			return errTimeSyntax
		}
		return nil
	case roleMidnight:
		return f.claim(partClock | partZone)
	case roleInfinity:
		if f.special = TimestampInfinity; token.negative {
			f.special = TimestampMinusInfinity
		}
		return f.claim(partSpecial)
	case roleEpoch:
		return f.claim(partSpecial)
	case roleRelative:
		return errRelativeTime
	case roleNoise:
		return nil
	default:
		return f.takeZoneName(token.text)
	}
}

// takeMonthName makes a day of a number that was taken for the month, as in 2 January.
func (f *dateFields) takeMonthName(month int) error {
	part := partMonth
	if f.has(partMonth) && !f.namedMonth && !f.has(partDay) && 1 <= f.month && f.month <= 31 {
		f.day, part = f.month, partDay
	}
	f.month, f.namedMonth = month, true
	return f.claim(part)
}

func (f *dateFields) takeZoneName(name string) error {
	if offset, ok := zoneAbbreviations[name]; ok {
		f.offset = offset
	} else if f.zone = ianaZone(name); f.zone == nil {
		return errTimeSyntax
	}
	return f.claim(partZone)
}
