package types

import (
	"cmp"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Roots, logarithms and powers take their scale from an estimate of the result's size, as PostgreSQL's do,
// and are computed with guardDigits to spare. They do not use apd's own functions, whose range of exponents
// is narrower than numeric's.
const (
	guardDigits = 24
	// maxExpArgument is where e^x is taken to overflow, or for a negative x to vanish.
	maxExpArgument = 6000
	// maxPowerLog is the same for the logarithm of a power, which is only estimated.
	maxPowerLog = 6020
)

// The errors of arguments outside a function's domain, which floats share.
var (
	ErrNegativeRoot   = pgerr.New(pgerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	ErrLogOfZero      = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	ErrLogOfNegative  = pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	ErrZeroToNegative = pgerr.New(pgerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	ErrComplexPower   = pgerr.New(pgerr.InvalidArgumentForPower,
		"a negative number raised to a non-integer power yields a complex result")
)

// Sqrt returns the square root.
func (n Numeric) Sqrt() (Numeric, error) {
	switch {
	case n.Sign() < 0:
		return Numeric{}, ErrNegativeRoot
	case !n.IsFinite():
		return n, nil
	}
	weight, _ := n.firstGroup()
	scale := inexactScale((weight+1)*numericGroup/2-1, n.scale)
	return n.root(scale+1).rescale(scale, halfAwayFromZero), nil
}

// Exp returns e^n.
func (n Numeric) Exp() (Numeric, error) {
	if !n.IsFinite() {
		return NumericFromFloat(math.Exp(n.standIn())), nil
	}
	exponent := min(max(n.estimate(), -maxExpArgument), maxExpArgument) * math.Log10E
	return n.exp(inexactScale(int(exponent), n.scale))
}

// Ln returns the natural logarithm.
func (n Numeric) Ln() (Numeric, error) {
	if err := checkLogDomain(n.Sign()); err != nil || !n.IsFinite() {
		return n, err
	}
	scale := inexactScale(n.lnExponent(), n.scale)
	return n.ln(scale).rescale(scale, halfAwayFromZero), nil
}

// Log returns the logarithm of m to the base n.
func (n Numeric) Log(m Numeric) (Numeric, error) {
	if n.IsNaN() || m.IsNaN() {
		return Numeric{class: numericNaN}, nil
	}
	switch err := cmp.Or(checkLogDomain(n.Sign()), checkLogDomain(m.Sign())); {
	case err != nil:
		return Numeric{}, err
	case n.class|m.class != numericFinite:
		return NumericFromFloat(math.Log(m.standIn()) / (1 + math.Log(n.standIn()))), nil
	case n.Compare(numericOne) == 0:
		return Numeric{}, ErrDivisionByZero
	}
	baseExponent := n.lnExponent()
	exponent := m.lnExponent() - baseExponent
	scale := inexactScale(exponent, max(n.scale, m.scale))
	working := scale + int32(max(exponent, 0)-min(baseExponent, 0))
	return m.ln(working).quotient(n.ln(working), scale, halfAwayFromZero), nil
}

func checkLogDomain(sign int) error {
	switch sign {
	case -1:
		return ErrLogOfNegative
	case 0:
		return ErrLogOfZero
	}
	return nil
}

// Pow returns n^m.
func (n Numeric) Pow(m Numeric) (Numeric, error) {
	whole := m.Trunc(0)
	integral := whole.Compare(m) == 0
	switch {
	case n.Sign() == 0 && m.Sign() < 0:
		return Numeric{}, ErrZeroToNegative
	case n.Sign() < 0 && !integral:
		return Numeric{}, ErrComplexPower
	}
	var power Numeric
	var err error
	switch times, _, fits := whole.Scaled(); {
	case n.class|m.class != numericFinite:
		power = n.Abs().unusualPower(m)
	case integral && fits && times == int64(int32(times)):
		power, err = n.Abs().wholePower(times)
	default:
		power, err = n.Abs().realPower(m)
	}
	if n.Sign() < 0 && whole.big().Bit(0) == 1 {
		power = power.Neg()
	}
	return power, err
}

// unusualPower deals with NaN and the infinities, beside which it matters only how the base compares with 1.
func (n Numeric) unusualPower(m Numeric) Numeric {
	base := n.standIn()
	if n.IsFinite() {
		base = float64(1 + n.Compare(numericOne))
	}
	return NumericFromFloat(math.Pow(base, m.standIn()))
}

// wholePower raises a magnitude by repeated squaring, keeping only the digits that can reach the result.
func (n Numeric) wholePower(times int64) (Numeric, error) {
	scale := inexactScale(0, n.scale)
	if times == 0 {
		return numericOne.rescale(scale, towardZero), nil
	}
	exponent := float64(times) * n.log10()
	switch {
	case exponent > maxNumericWholeDigits+1:
		return Numeric{}, errNumericOverflow
	case exponent < float64(-scale-2):
		return Numeric{scale: scale}, nil
	}
	digits, power := int(exponent)+int(scale)+guardDigits, numericOne
	for rest := max(times, -times); rest > 0; rest >>= 1 {
		if rest&1 == 1 {
			power = power.times(n).significant(digits)
		}
		if rest > 1 {
			n = n.times(n).significant(digits)
		}
	}
	if times < 0 {
		return numericOne.quotient(power, scale, halfAwayFromZero).checked()
	}
	return power.rescale(scale, halfAwayFromZero).checked()
}

// realPower raises a magnitude as e^(m × ln n).
func (n Numeric) realPower(m Numeric) (Numeric, error) {
	if n.Sign() == 0 {
		return Numeric{scale: inexactDigits}, nil
	}
	// Eight digits are what PostgreSQL estimates with, and they decide the scale near a power of ten.
	rough := int32(max(8-n.lnExponent(), 0))
	log := n.ln(rough).rescale(rough, halfAwayFromZero).times(m).rescale(rough, halfAwayFromZero).estimate()
	switch {
	case log > maxPowerLog:
		return Numeric{}, errNumericOverflow
	case log < -maxPowerLog:
		return Numeric{scale: maxInexactScale}, nil
	}
	exponent := int(log * math.Log10E)
	scale := inexactScale(exponent, max(n.scale, m.scale))
	return n.ln(max(scale+int32(exponent+m.exponent()), 0)).times(m).exp(scale)
}

// estimate returns the nearest float, which may be infinite or zero.
func (n Numeric) estimate() float64 {
	value, _ := strconv.ParseFloat(n.String(), 64)
	return value
}

// significant rounds away all but that many digits.
func (n Numeric) significant(digits int) Numeric {
	return n.rescale(n.scale-int32(max(n.digits()-digits, 0)), halfAwayFromZero)
}

// root returns the square root, cut off at the scale.
func (n Numeric) root(scale int32) Numeric {
	return numericFromBig(new(apd.BigInt).Sqrt(n.rescale(2*scale, towardZero).big()), scale)
}

func (n Numeric) isNearOne() bool {
	return n.minus(numericOne).Abs().Compare(NumericFromScaled(1, 1)) <= 0
}

// lnExponent estimates the power of ten of the natural logarithm.
func (n Numeric) lnExponent() int {
	if n.isNearOne() {
		return n.minus(numericOne).exponent()
	}
	return int(math.Log10(math.Abs(n.log10() * math.Ln10)))
}

// ln returns the natural logarithm with more decimals than the scale. Square roots bring n near 1, where
// ln n = 2 (z + z³/3 + z⁵/5 + …) for z = (n−1)/(n+1) converges quickly.
func (n Numeric) ln(scale int32) Numeric {
	scale += guardDigits
	factor := int64(2)
	for ; !n.isNearOne(); factor *= 2 {
		n = n.root(scale - int32(n.exponent()/2))
	}
	power := n.minus(numericOne).quotient(n.plus(numericOne), scale, towardZero)
	square := power.times(power).rescale(scale, towardZero)
	var sum Numeric
	for i := int64(1); power.Sign() != 0; i += 2 {
		sum = sum.plus(power.quotient(NumericFromInt(i), scale, towardZero))
		power = power.times(square).rescale(scale, towardZero)
	}
	return sum.times(NumericFromInt(factor))
}

// exp returns e^n at the scale. It halves n until the Taylor series converges quickly, and then squares
// the sum as many times.
func (n Numeric) exp(scale int32) (Numeric, error) {
	x := n.estimate()
	switch {
	case x >= maxExpArgument:
		return Numeric{}, errNumericOverflow
	case x <= -maxExpArgument:
		return Numeric{scale: scale}, nil
	}
	working := max(scale+int32(x*math.Log10E), 0) + guardDigits
	_, halvings := math.Frexp(max(math.Abs(x)*100, 1))
	n = n.quotient(NumericFromInt(1<<halvings), working, towardZero)
	sum := numericOne
	for i, term := int64(2), n; term.Sign() != 0; i++ {
		sum = sum.plus(term)
		term = term.times(n).quotient(NumericFromInt(i), working, towardZero)
	}
	for range halvings {
		sum = sum.times(sum).significant(int(working))
	}
	return sum.rescale(scale, halfAwayFromZero), nil
}
