package format

import (
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// PatternHint ends the message of a date or time whose spelling is not known.
const PatternHint = "Give its pattern in the option date_format or timestamp_format."

var (
	errAmbiguousDate = pgerr.New(pgerr.InvalidDatetimeFormat, "the date could be day-first or month-first").
				Hintf("Add the option date_order = 'dmy' or 'mdy'.")
	errShortYear = pgerr.New(pgerr.InvalidDatetimeFormat, "the year has no century").
			Hintf("Add the option date_order = 'dmy', 'mdy' or 'ymd' to read it as one of 1970 to 2069.")
	errUnclearDate = pgerr.New(pgerr.InvalidDatetimeFormat, "the date could be read in more than one way").
			Hintf(PatternHint)
	errDateOrder = pgerr.New(pgerr.DatetimeFieldOverflow, "it is not a date in the order that date_order gives")
)

// dateOrder is "dmy", "mdy" or "ymd". If it is empty, a date is read only if just one day can be meant.
type dateOrder string

// respell puts a date such as 31/12/2024 or 1-Mar-24 in ISO order, and keeps what follows it.
func (o dateOrder) respell(buffer *[]byte, text string) (string, error) {
	parts, rest, ok := cutDate(text)
	switch {
	case !ok && (types.AmbiguousDate(text) || types.LacksCentury(text)):
		return "", errUnclearDate
	case !ok:
		return text, nil
	}
	year, month, day, err := o.arrange(parts[0], parts[1], parts[2])
	if err != nil {
		return "", err
	}
	iso := (*buffer)[:0]
	switch {
	case len(year) == 2 && year < "70":
		iso = append(iso, "20"...)
	case len(year) == 2:
		iso = append(iso, "19"...)
	}
	iso = append(append(iso, year...), '-')
	iso = append(append(iso, month...), '-')
	*buffer = append(append(iso, day...), rest...)
	return borrow(*buffer), nil
}

func (o dateOrder) arrange(a, b, c string) (year, month, day string, err error) {
	named := !isDigit(b[0])
	switch {
	case len(a) == 4, o == "ymd" && len(a) == 2 && len(c) <= 2:
		year, month, day = a, b, c
	case o == "" && len(c) <= 2:
		return "", "", "", errShortYear
	case len(c) < 2, o == "ymd" && !named:
		return "", "", "", errDateOrder
	case named, o == "dmy", o == "" && !isMonth(a):
		year, month, day = c, b, a
	case o == "" && isMonth(b) && strings.TrimLeft(a, "0") != strings.TrimLeft(b, "0"):
		return "", "", "", errAmbiguousDate
	default:
		year, month, day = c, a, b
	}
	if o != "" && !named && !isMonth(month) {
		err = errDateOrder
	}
	return year, month, day, err
}

func isMonth(digits string) bool {
	n, _ := strconv.Atoi(digits)
	return 1 <= n && n <= types.MonthsPerYear
}

// cutDate splits off a date of three parts, of which the second may be a month's name and one may be a full year.
func cutDate(text string) (parts [3]string, rest string, ok bool) {
	parts[0], rest = cutDigits(text)
	if rest == "" || !strings.ContainsRune("/-. ", rune(rest[0])) {
		return parts, "", false
	}
	separator := rest[:1]
	parts[1], rest, _ = strings.Cut(rest[1:], separator)
	parts[1] = strings.TrimPrefix(parts[1], " ")
	parts[2], rest = cutDigits(strings.TrimPrefix(rest, " "))
	short := func(part string) bool { return len(part) == 1 || len(part) == 2 }
	digits, other := cutDigits(parts[1])
	month := short(digits) && other == "" || digits == "" && isWord(other)
	ends := short(parts[0]) && (short(parts[2]) || len(parts[2]) == 4) || len(parts[0]) == 4 && short(parts[2])
	return parts, rest, month && ends && (rest == "" || strings.ContainsRune(" ,T", rune(rest[0])))
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' })
}
