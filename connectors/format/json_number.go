package format

import (
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// maxIntegerDigits is the length of the largest bigint.
const maxIntegerDigits = 19

var (
	errFraction = pgerr.New(pgerr.NumericValueOutOfRange, "it is not a whole number").
			Hintf("Declare the column as numeric or double precision.")
	errHugeInteger = pgerr.New(pgerr.NumericValueOutOfRange, "it is out of range for any integer type").
			Hintf("Declare the column as numeric.")
)

// plainNumberEnd reads a positive integer of up to eight digits before a comma or a brace, and nothing else.
func plainNumberEnd(data []byte, i int) int {
	if i+wordSize < len(data) && data[i]-'1' < 9 {
		i += firstMarked(nonDigits(wordAt(data, i)))
		if data[i] == ',' || data[i] == '}' {
			return i
		}
	}
	return invalid
}

// scanNumber reads the JSON number at i, which is within data.
func scanNumber(data []byte, i int) int {
	if data[i] == '-' {
		i++
	}
	end := skipDigits(data, i)
	if end == i || data[i] == '0' && end > i+1 {
		return invalid
	}
	if end < len(data) && data[end] == '.' {
		if i, end = end+1, skipDigits(data, end+1); end == i {
			return invalid
		}
	}
	if end < len(data) && (data[end] == 'e' || data[end] == 'E') {
		if i = end + 1; i < len(data) && (data[i] == '+' || data[i] == '-') {
			i++
		}
		if end = skipDigits(data, i); end == i {
			return invalid
		}
	}
	return end
}

// appendWhole appends a JSON number such as 12.0 or 1e3 as a plain integer. It moves the decimal point among
// the digits, because a float would round those beyond 2⁵³.
func appendWhole(dst []byte, text string) ([]byte, error) {
	var exponent int64
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		// The only possible error is of range, which leaves the nearest exponent: that is as good.
		exponent, _ = strconv.ParseInt(text[e+1:], 10, 32)
		text = text[:e]
	}
	if text[0] == '-' {
		dst, text = append(dst, '-'), text[1:]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	zeros := exponent + int64(len(digits)-len(significant)-len(fraction))
	switch {
	case significant == "":
		return append(dst, '0'), nil
	case zeros < 0:
		return dst, errFraction
	case int64(len(significant))+zeros > maxIntegerDigits:
		return dst, errHugeInteger
	}
	dst = append(dst, significant...)
	for range zeros {
		dst = append(dst, '0')
	}
	return dst, nil
}
