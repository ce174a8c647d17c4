package types

import (
	"cmp"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Numeric is an exact decimal with a display scale, or NaN or an infinity. Its zero value is 0, and it
// never changes once made.
//
// A finite value is coefficient × 10^−scale. The coefficient lives in two words while it fits, and then
// arithmetic does not allocate. One word would not do: a quotient, and so every average, has up to 20 digits.
type Numeric struct {
	narrow Int128
	// wide holds the coefficient instead, exactly when its magnitude needs more than narrowBits.
	wide *apd.BigInt
	// scale is negative only in the intermediate results of this package.
	scale int32
	class numericClass
}

type numericClass uint8

const (
	numericFinite numericClass = iota
	numericMinusInfinity
	numericPlusInfinity
	numericNaN
)

const (
	// narrowBits leaves a spare bit, so that the sum of two narrow coefficients cannot wrap.
	narrowBits = 126
	// PostgreSQL's limits on the digits before and after the point.
	maxNumericWholeDigits = 131072
	maxNumericScale       = 16383
	// An inexact result gets this many significant digits, unless that needs more than maxInexactScale.
	inexactDigits   = 16
	maxInexactScale = 1000
	// numericGroup is the decimal digits in one of PostgreSQL's base-10000 digits, which show through in
	// the scale of a result and in the protocol.
	numericGroup = 4
)

// ErrDivisionByZero is the error of every kind's division and remainder.
var ErrDivisionByZero = pgerr.New(pgerr.DivisionByZero, "division by zero")

var (
	errNumericOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	errFieldOverflow   = pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
	numericOne         = NumericFromInt(1)
)

// NumericFromInt returns the integer with a scale of 0.
func NumericFromInt(value int64) Numeric { return Numeric{narrow: widenInt(value)} }

// NumericFromScaled returns coefficient × 10^−scale. The scale must be within numeric's limits.
func NumericFromScaled(coefficient int64, scale int32) Numeric {
	n := Numeric{narrow: widenInt(coefficient), scale: scale}
	if scale < 0 {
		return n.rescale(0, towardZero)
	}
	return n
}

// NumericFromInt128 returns coefficient × 10^−scale. The scale must not be negative.
func NumericFromInt128(coefficient Int128, scale int32) Numeric {
	if uint64(coefficient.abs().Hi)>>(narrowBits-64) != 0 {
		return Numeric{wide: coefficient.Big(new(apd.BigInt)), scale: scale}
	}
	return Numeric{narrow: coefficient, scale: scale}
}

func numericFromBig(coefficient *apd.BigInt, scale int32) Numeric {
	if coefficient.BitLen() > narrowBits {
		return Numeric{wide: coefficient, scale: scale}
	}
	return Numeric{narrow: narrowBig(coefficient), scale: scale}
}

// NumericFromFloat keeps the digits that the float's kind guarantees: 6 or 15.
func NumericFromFloat[T Float](value T) Numeric {
	x := float64(value)
	switch {
	case math.IsNaN(x):
		return Numeric{class: numericNaN}
	case math.IsInf(x, 1):
		return Numeric{class: numericPlusInfinity}
	case math.IsInf(x, -1):
		return Numeric{class: numericMinusInfinity}
	}
	var buffer [32]byte
	n, _ := scanNumeric(string(strconv.AppendFloat(buffer[:0], x, 'g', floatFormatOf[T]().safeDigits, 64)))
	return n
}

// NumericToFloat returns the nearest float, and fails if n is too large or too small for one.
func NumericToFloat[T Float](n Numeric) (T, error) {
	if coefficient, scale, ok := n.Scaled(); ok {
		if value, ok := floatFromScaled[T](coefficient, scale); ok {
			return value, nil
		}
	}
	var buffer [64]byte
	text := n.AppendText(buffer[:0])
	if value, err := strconv.ParseFloat(string(text), floatFormatOf[T]().bits); err == nil && value != 0 {
		return T(value), nil
	}
	return parseUnusualFloat[T](string(text))
}

// Float64 is NumericToFloat for double precision.
func (n Numeric) Float64() (float64, error) { return NumericToFloat[float64](n) }

// NumericToInt rounds to an integer, halves away from zero.
func NumericToInt[T Integer](n Numeric) (T, error) {
	switch {
	case n.IsNaN():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", KindFor[T]())
	case !n.IsFinite():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", KindFor[T]())
	}
	value, _, ok := n.rescale(0, halfAwayFromZero).Scaled()
	if !ok {
		return 0, IntegerOutOfRange[T]()
	}
	return NarrowInt[T](value)
}

// Scaled is the inverse of NumericFromScaled. It fails if n is not finite or has too many digits.
func (n Numeric) Scaled() (coefficient int64, scale int32, ok bool) {
	return int64(n.narrow.Lo), n.scale, n.isWord()
}

// isWord reports whether n is finite and its coefficient is an int64, as nearly all are.
func (n Numeric) isWord() bool {
	_, fits := n.narrow.Int64()
	return fits && n.wide == nil && n.class == numericFinite
}

// Scale returns the number of digits shown after the point.
func (n Numeric) Scale() int32 { return n.scale }

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Numeric) IsFinite() bool { return n.class == numericFinite }

// IsNaN reports whether n is NaN.
func (n Numeric) IsNaN() bool { return n.class == numericNaN }

// Sign returns −1, 0 or 1 as n sorts against zero, so 1 for NaN.
func (n Numeric) Sign() int {
	switch {
	case n.class == numericMinusInfinity:
		return -1
	case n.class != numericFinite:
		return 1
	case n.wide != nil:
		return n.wide.Sign()
	}
	return n.narrow.compare(Int128{})
}

// Compare orders values whatever their scales. NaN is greatest and equal to itself.
func (n Numeric) Compare(m Numeric) int {
	if n.class|m.class != numericFinite {
		return CompareFloat(n.standIn(), m.standIn())
	}
	if n.scale != m.scale {
		if a, b := n.Sign(), m.Sign(); a != b {
			return cmp.Compare(a, b)
		}
		n, m = alignScales(n, m)
	}
	if n.wide == nil && m.wide == nil {
		return n.narrow.compare(m.narrow)
	}
	return n.big().Cmp(m.big())
}

// Fit applies the modifier of numeric(precision, scale), if the type has one.
func (n Numeric) Fit(t Type) (Numeric, error) {
	if !t.Limited || n.IsNaN() {
		return n, nil
	}
	const field = "A field with precision %d, scale %d "
	if !n.IsFinite() {
		return Numeric{}, errFieldOverflow.Detailf(field+"cannot hold an infinite value.", t.Precision, t.Scale)
	}
	n = n.rescale(t.Scale, halfAwayFromZero)
	if n.digits() <= int(t.Precision) {
		return n.rescale(max(t.Scale, 0), towardZero), nil
	}
	limit := "1"
	if t.Precision != t.Scale {
		limit = "10^" + strconv.Itoa(int(t.Precision-t.Scale))
	}
	return Numeric{}, errFieldOverflow.Detailf(
		field+"must round to an absolute value less than %s.", t.Precision, t.Scale, limit)
}

// standIn returns a float of the same class and sign. Floats have the same rules for NaN and the
// infinities, so an operation that meets one asks them for the answer.
func (n Numeric) standIn() float64 {
	switch n.class {
	case numericFinite:
		return float64(n.Sign())
	case numericNaN:
		return math.NaN()
	}
	return math.Inf(n.Sign())
}

// big returns the coefficient, which the caller must not change.
func (n Numeric) big() *apd.BigInt {
	if n.wide != nil {
		return n.wide
	}
	return n.narrow.Big(new(apd.BigInt))
}

// digits counts the digits of the coefficient. Zero has none.
func (n Numeric) digits() int {
	if n.wide != nil {
		return int(apd.NumDigits(new(apd.BigInt).Abs(n.wide)))
	}
	return n.narrow.abs().digits()
}

// exponent returns the power of ten of the first digit, or 0 for zero.
func (n Numeric) exponent() int {
	if digits := n.digits(); digits > 0 {
		return digits - 1 - int(n.scale)
	}
	return 0
}

// checked fails if n has more whole digits than the type allows.
func (n Numeric) checked() (Numeric, error) {
	// A digit takes more than three bits, which spares most wide values the count.
	if n.wide != nil && n.wide.BitLen() > 3*maxNumericWholeDigits && n.exponent() >= maxNumericWholeDigits {
		return Numeric{}, errNumericOverflow
	}
	return n, nil
}
