package types

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Float is a value of one of the floating-point kinds.
type Float interface{ float32 | float64 }

// The errors of a floating-point result that is too large or too small to hold.
var (
	ErrFloatOverflow  = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	ErrFloatUnderflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
)

// floatFormat describes a floating-point kind.
type floatFormat struct {
	bits, mantissaBits int
	// safeDigits is how many decimal digits always survive a round trip.
	safeDigits int
	// exactPower is the greatest power of ten that the kind holds exactly, up to those in wordPowers.
	exactPower int32
}

func floatFormatOf[T Float]() floatFormat {
	if unsafe.Sizeof(T(0)) == 4 {
		return floatFormat{bits: 32, mantissaBits: 24, safeDigits: 6, exactPower: 10}
	}
	return floatFormat{bits: 64, mantissaBits: 53, safeDigits: 15, exactPower: int64Digits}
}

// CompareFloat orders floats as SQL does: NaN is greatest and equal to itself, and −0 equals 0.
func CompareFloat[T Float](a, b T) int {
	switch {
	case a < b:
		return -1
	case a > b:
		return 1
	case a == b:
		return 0
	case !math.IsNaN(float64(a)):
		return -1
	case !math.IsNaN(float64(b)):
		return 1
	}
	return 0
}

// ParseFloat reads a float's text form. It does not retain text.
func ParseFloat[T Float](text string) (T, error) {
	// A zero is left to the slow path if it may have a sign, which an integer coefficient loses.
	if coefficient, scale, ok := scanPlainDecimal(text); ok && (coefficient != 0 || text[0] != '-') {
		if value, ok := floatFromScaled[T](coefficient, scale); ok {
			return value, nil
		}
	}
	return parseUnusualFloat[T](text)
}

// floatFromScaled converts a decimal if one division of exact operands, and so one rounding, can do it.
func floatFromScaled[T Float](coefficient int64, scale int32) (T, bool) {
	format := floatFormatOf[T]()
	limit := int64(1) << format.mantissaBits
	if coefficient > limit || coefficient < -limit || scale > format.exactPower {
		return 0, false
	}
	return T(coefficient) / T(int64(wordPowers[scale])), true
}

// parseUnusualFloat accepts what C's strtod does, which differs from Go's syntax in a few corners.
func parseUnusualFloat[T Float](text string) (T, error) {
	number, exponentMarks := trimNumber(text), "eE"
	switch unsigned, _ := cutNumberSign(number); {
	case strings.Contains(unsigned, "_"):
		return 0, malformedNumber(KindFor[T](), text)
	case strings.EqualFold(unsigned, "nan"):
		return T(math.NaN()), nil
	case strings.HasPrefix(unsigned, "0x") || strings.HasPrefix(unsigned, "0X"):
		if exponentMarks = "pP"; !strings.ContainsAny(number, exponentMarks) {
			number += "p0"
		}
	}
	value, err := strconv.ParseFloat(number, floatFormatOf[T]().bits)
	switch {
	case err == nil && (value != 0 || hasZeroMantissa(number, exponentMarks)):
		return T(value), nil
	case err == nil || errors.Is(err, strconv.ErrRange):
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, number, KindFor[T]())
	}
	return 0, malformedNumber(KindFor[T](), text)
}

func hasZeroMantissa(number, exponentMarks string) bool {
	rest := strings.TrimLeft(number, "+-0xX.")
	return rest == "" || strings.Contains(exponentMarks, rest[:1])
}

// AppendFloat appends the shortest text that reads back as the value.
func AppendFloat[T Float](dst []byte, value T) []byte {
	format, x := floatFormatOf[T](), float64(value)
	switch magnitude := max(value, -value); {
	case math.IsNaN(x):
		return append(dst, "NaN"...)
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case magnitude == 0 || magnitude >= 1e-4 && magnitude < T(wordPowers[format.safeDigits]):
		return strconv.AppendFloat(dst, x, 'f', -1, format.bits)
	}
	return format.appendScientific(dst, x)
}

// appendScientific adds digits to a shortest form that lies midway between two floats, such as 1e+23.
// PostgreSQL avoids those, since they read back correctly only if the reader rounds ties to even.
func (f floatFormat) appendScientific(dst []byte, x float64) []byte {
	for decimals := -1; ; {
		extended := strconv.AppendFloat(dst, x, 'e', decimals, f.bits)
		mantissa, exponent, _ := bytes.Cut(extended[len(dst):], []byte("e"))
		coefficient, scale, _ := scanPlainDecimal(string(bytes.TrimPrefix(mantissa, []byte("-"))))
		power, _ := strconv.Atoi(string(exponent))
		if !f.isMidway(uint64(coefficient), power-int(scale)) {
			return extended
		}
		decimals = int(scale) + 1
	}
}

// isMidway reports whether coefficient × 10^power needs exactly one bit more than the mantissa has.
func (f floatFormat) isMidway(coefficient uint64, power int) bool {
	odd := coefficient >> bits.TrailingZeros64(coefficient)
	for ; power > 0 && bits.Len64(odd) <= f.mantissaBits+1; power-- {
		odd *= 5
	}
	return power == 0 && bits.Len64(odd) == f.mantissaBits+1
}

// FloatRank returns an integer that orders floats as CompareFloat does.
func FloatRank(x float64) int64 {
	switch bits := int64(math.Float64bits(x)); {
	case math.IsNaN(x):
		return math.MaxInt64
	case x > 0:
		return bits
	case x < 0:
		return bits ^ math.MaxInt64
	}
	return 0
}
