package types

import (
	"errors"
	"strconv"
	"strings"
	"unsafe"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Integer is a value of one of the integer kinds.
type Integer interface{ int16 | int32 | int64 }

// int64Digits is how many decimal digits always fit in an int64.
const int64Digits = 18

// ParseInt reads an integer's text form. It does not retain text.
func ParseInt[T Integer](text string) (T, error) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) == 0 || len(digits) > int64Digits {
		return parseUnusualInt[T](text)
	}
	var value int64
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return parseUnusualInt[T](text)
		}
		value = value*10 + int64(digit)
	}
	if negative {
		value = -value
	}
	if int64(T(value)) != value {
		return parseUnusualInt[T](text)
	}
	return T(value), nil
}

// parseUnusualInt deals with spaces, a plus sign, the longest values and every error.
func parseUnusualInt[T Integer](text string) (T, error) {
	kind := KindFor[T]()
	value, err := strconv.ParseInt(trimNumber(text), 10, 8*kind.Width())
	switch {
	case err == nil:
		return T(value), nil
	case errors.Is(err, strconv.ErrRange):
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, kind)
	}
	return 0, malformedNumber(kind, text)
}

func trimNumber(text string) string { return strings.Trim(text, " \t\n\v\f\r") }

// cutNumberSign removes a leading plus or minus.
func cutNumberSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func malformedNumber(kind Kind, text string) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, kind, text)
}

// NarrowInt converts an integer to a kind that may be too small for it.
func NarrowInt[T Integer](value int64) (T, error) {
	if int64(T(value)) != value {
		return 0, IntegerOutOfRange[T]()
	}
	return T(value), nil
}

// IntegerOutOfRange returns the error for a result that a T cannot hold.
func IntegerOutOfRange[T Integer]() error { return integerRangeErrors[unsafe.Sizeof(T(0))] }

// integerRangeErrors are by width. Making one on the spot would keep arithmetic from being inlined.
var integerRangeErrors = [...]error{
	2: pgerr.New(pgerr.NumericValueOutOfRange, "smallint out of range"),
	4: pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range"),
	8: pgerr.New(pgerr.NumericValueOutOfRange, "bigint out of range"),
}
