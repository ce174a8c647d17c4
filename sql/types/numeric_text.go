package types

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// maxWrittenExponent is where PostgreSQL refuses an exponent, even on zero.
const maxWrittenExponent = math.MaxInt32 / 2

var errNotNumeric = errors.New("the text is not a number")

// ParseNumeric reads a numeric's text form. It does not retain text.
func ParseNumeric(text string) (Numeric, error) {
	if coefficient, scale, ok := scanPlainDecimal(text); ok {
		return Numeric{narrow: widenInt(coefficient), scale: scale}, nil
	}
	number := trimNumber(text)
	n, err := scanNumeric(number)
	if !errors.Is(err, errNotNumeric) {
		return n, err
	}
	switch strings.ToLower(number) {
	case "nan":
		return Numeric{class: numericNaN}, nil
	case "inf", "+inf", "infinity", "+infinity":
		return Numeric{class: numericPlusInfinity}, nil
	case "-inf", "-infinity":
		return Numeric{class: numericMinusInfinity}, nil
	}
	return Numeric{}, malformedNumber(NumericKind, text)
}

// scanPlainDecimal reads the usual number: perhaps a minus, then a few digits and at most one point.
func scanPlainDecimal(text string) (coefficient int64, scale int32, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if len(digits) == 0 || len(digits) > int64Digits {
		return 0, 0, false
	}
	pointSeen := false
	for i := range len(digits) {
		switch digit := digits[i] - '0'; {
		case digit <= 9:
			coefficient = coefficient*10 + int64(digit)
		case digits[i] == '.' && !pointSeen && len(digits) > 1:
			pointSeen, scale = true, int32(len(digits)-1-i)
		default:
			return 0, 0, false
		}
	}
	if negative {
		coefficient = -coefficient
	}
	return coefficient, scale, true
}

// scanNumeric reads any finite number. It checks the limits first, so that no text costs much to refuse.
func scanNumeric(text string) (Numeric, error) {
	text, negative := cutNumberSign(text)
	var exponent int64
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(text[at+1:], 10, 32); errors.Is(err, strconv.ErrSyntax) {
			return Numeric{}, errNotNumeric
		}
		text = text[:at]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if digits == "" || strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return Numeric{}, errNotNumeric
	}
	digits = strings.TrimLeft(digits, "0")
	scale := int64(len(fraction)) - exponent
	tooLarge := digits != "" && int64(len(digits))-scale > maxNumericWholeDigits
	if tooLarge || scale > maxNumericScale || exponent >= maxWrittenExponent {
		return Numeric{}, errNumericOverflow
	}
	return numericFromDigits(digits, int32(scale), negative).rescale(int32(max(scale, 0)), towardZero), nil
}

func numericFromDigits(digits string, scale int32, negative bool) Numeric {
	if len(digits) > int128Digits {
		coefficient, _ := new(apd.BigInt).SetString(strings.Clone(digits), 10)
		if negative {
			coefficient.Neg(coefficient)
		}
		return numericFromBig(coefficient, scale)
	}
	var coefficient Int128
	for i := range len(digits) {
		coefficient, _ = coefficient.timesWord(10)
		coefficient = coefficient.Add(Int128{Lo: uint64(digits[i] - '0')})
	}
	return NumericFromInt128(coefficient.negatedIf(negative), scale)
}

func (n Numeric) String() string { return string(n.AppendText(nil)) }

// AppendText appends the text form, which has no exponent and as many decimals as the scale.
func (n Numeric) AppendText(dst []byte) []byte {
	if !n.IsFinite() {
		return AppendFloat(dst, n.standIn())
	}
	if n.Sign() < 0 {
		dst = append(dst, '-')
	}
	var buffer [int128Digits]byte
	digits := n.appendDigits(buffer[:0])
	whole := len(digits) - int(n.scale)
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if n.scale > 0 {
		dst = append(dst, '.')
	}
	for range -whole {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendDigits appends the magnitude of the coefficient.
func (n Numeric) appendDigits(dst []byte) []byte {
	if n.wide != nil {
		return append(dst, strings.TrimPrefix(n.wide.String(), "-")...)
	}
	magnitude := n.narrow.abs()
	if magnitude.Hi == 0 {
		return strconv.AppendUint(dst, magnitude.Lo, 10)
	}
	const lowDigits = len(wordPowers) - 1
	high, low := magnitude.dividedByWord(wordPowers[lowDigits])
	dst = strconv.AppendUint(dst, high.Lo, 10)
	for range lowDigits - max(Int128{Lo: low}.digits(), 1) {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, low, 10)
}
