package types

import (
	"math"

	"github.com/cockroachdb/apd/v3"
)

// decimalRounding says what becomes of the digits that a result has no room for.
type decimalRounding bool

const (
	towardZero       decimalRounding = false
	halfAwayFromZero decimalRounding = true
)

// Neg returns −n.
func (n Numeric) Neg() Numeric {
	switch {
	case !n.IsFinite():
		return NumericFromFloat(-n.standIn())
	case n.wide != nil:
		return Numeric{wide: new(apd.BigInt).Neg(n.wide), scale: n.scale}
	}
	return Numeric{narrow: n.narrow.negatedIf(true), scale: n.scale}
}

// Abs returns n without its sign.
func (n Numeric) Abs() Numeric {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Add returns n + m, with the greater of their scales.
func (n Numeric) Add(m Numeric) (Numeric, error) {
	if n.isWord() && m.isWord() && n.scale == m.scale {
		return Numeric{narrow: n.narrow.Add(m.narrow), scale: n.scale}, nil
	}
	if n.class|m.class != numericFinite {
		return NumericFromFloat(n.standIn() + m.standIn()), nil
	}
	return n.plus(m).checked()
}

// Sub returns n − m, with the greater of their scales.
func (n Numeric) Sub(m Numeric) (Numeric, error) { return n.Add(m.Neg()) }

// Accumulate returns n + m × weight for finite values. It never overflows, because a running sum may
// pass the type's limit and come back; Round checks the total.
func (n Numeric) Accumulate(m Numeric, weight int64) Numeric {
	return n.plus(m.times(NumericFromInt(weight)))
}

// Mul returns n × m, with the sum of their scales.
func (n Numeric) Mul(m Numeric) (Numeric, error) {
	if scale := n.scale + m.scale; n.isWord() && m.isWord() && scale <= maxNumericScale {
		return NumericFromInt128(Product(int64(n.narrow.Lo), int64(m.narrow.Lo)), scale), nil
	}
	if n.class|m.class != numericFinite {
		return NumericFromFloat(n.standIn() * m.standIn()), nil
	}
	product := n.times(m)
	if product.scale > maxNumericScale {
		product = product.rescale(maxNumericScale, halfAwayFromZero)
	}
	return product.checked()
}

// Div returns n / m, with at least 16 significant digits and no fewer decimals than either has.
func (n Numeric) Div(m Numeric) (Numeric, error) {
	if n.class|m.class != numericFinite || m.Sign() == 0 {
		return n.unusualQuotient(m)
	}
	nWeight, nFirst := n.firstGroup()
	mWeight, mFirst := m.firstGroup()
	weight := nWeight - mWeight
	if nFirst <= mFirst {
		weight--
	}
	return n.quotient(m, inexactScale(weight*numericGroup, max(n.scale, m.scale)), halfAwayFromZero).checked()
}

// DivTrunc returns the whole part of n / m.
func (n Numeric) DivTrunc(m Numeric) (Numeric, error) {
	if n.class|m.class != numericFinite || m.Sign() == 0 {
		return n.unusualQuotient(m)
	}
	return n.quotient(m, 0, towardZero).checked()
}

func (n Numeric) unusualQuotient(m Numeric) (Numeric, error) {
	if m.Sign() == 0 && !n.IsNaN() {
		return Numeric{}, ErrDivisionByZero
	}
	return NumericFromFloat(n.standIn() / m.standIn()), nil
}

// Mod returns what DivTrunc leaves over, which has the sign of n.
func (n Numeric) Mod(m Numeric) (Numeric, error) {
	switch {
	case m.Sign() == 0:
		return n.unusualQuotient(m)
	case !n.IsFinite() || m.IsNaN():
		return Numeric{class: numericNaN}, nil
	case !m.IsFinite():
		return n, nil
	}
	return n.minus(n.quotient(m, 0, towardZero).times(m)), nil
}

// GCD returns the greatest value that divides both n and m a whole number of times.
func (n Numeric) GCD(m Numeric) Numeric {
	if n.class|m.class != numericFinite {
		return Numeric{class: numericNaN}
	}
	n, m = alignScales(n, m)
	return numericFromBig(new(apd.BigInt).GCD(nil, nil, n.big(), m.big()), n.scale)
}

// LCM returns the least positive value that both n and m divide a whole number of times, or 0.
func (n Numeric) LCM(m Numeric) (Numeric, error) {
	divisor := n.GCD(m)
	if divisor.IsNaN() || divisor.Sign() == 0 {
		return divisor, nil
	}
	return n.times(m).Abs().quotient(divisor, divisor.scale, towardZero).checked()
}

// Round rounds to that many decimals, halves away from zero. A negative scale rounds whole digits.
func (n Numeric) Round(scale int32) (Numeric, error) {
	return n.toScale(scale, halfAwayFromZero).checked()
}

// Trunc is Round toward zero.
func (n Numeric) Trunc(scale int32) Numeric { return n.toScale(scale, towardZero) }

func (n Numeric) toScale(scale int32, rounding decimalRounding) Numeric {
	if !n.IsFinite() {
		return n
	}
	scale = min(max(scale, -maxNumericWholeDigits-1), maxNumericScale)
	return n.rescale(scale, rounding).rescale(max(scale, 0), rounding)
}

// Floor returns the greatest integer that is not above n.
func (n Numeric) Floor() (Numeric, error) {
	whole := n.Trunc(0)
	if whole.Compare(n) > 0 {
		return whole.Sub(numericOne)
	}
	return whole, nil
}

// Ceil returns the least integer that is not below n.
func (n Numeric) Ceil() (Numeric, error) {
	floor, err := n.Neg().Floor()
	return floor.Neg(), err
}

// TrimScale drops the zeros that end the fraction.
func (n Numeric) TrimScale() Numeric {
	if n.Sign() == 0 {
		return Numeric{}
	}
	var buffer [int128Digits]byte
	digits, scale := n.appendDigits(buffer[:0]), n.scale
	for i := len(digits) - 1; scale > 0 && digits[i] == '0'; i-- {
		scale--
	}
	return n.rescale(scale, towardZero)
}

// inexactScale chooses the scale of a result that is near 10^exponent and shows at least some decimals.
func inexactScale(exponent int, least int32) int32 {
	return min(max(int32(inexactDigits-exponent), least), maxInexactScale)
}

// firstGroup returns the place and value of the first base-10000 digit.
func (n Numeric) firstGroup() (weight int, value uint64) {
	weight = n.exponent() >> 2
	if below := int(n.scale) + weight*numericGroup; below >= 0 && n.isWord() {
		return weight, n.narrow.abs().Lo / wordPowers[min(below, int64Digits)]
	}
	return weight, n.rescale(int32(-weight*numericGroup), towardZero).narrow.abs().Lo
}

// log10 estimates the logarithm of a magnitude, which may be far outside a float's range.
func (n Numeric) log10() float64 {
	exponent := n.exponent()
	leading := n.rescale(int32(int64Digits-1-exponent), towardZero).narrow.abs().Lo
	return math.Log10(float64(leading)/float64(wordPowers[int64Digits-1])) + float64(exponent)
}

// The operations below take finite values and apply no limits.

func alignScales(n, m Numeric) (Numeric, Numeric) {
	if n.scale < m.scale {
		return n.rescale(m.scale, towardZero), m
	}
	return n, m.rescale(n.scale, towardZero)
}

func (n Numeric) plus(m Numeric) Numeric {
	if n.scale != m.scale {
		n, m = alignScales(n, m)
	}
	if n.wide == nil && m.wide == nil {
		return NumericFromInt128(n.narrow.Add(m.narrow), n.scale)
	}
	return numericFromBig(new(apd.BigInt).Add(n.big(), m.big()), n.scale)
}

func (n Numeric) minus(m Numeric) Numeric { return n.plus(m.Neg()) }

func (n Numeric) times(m Numeric) Numeric {
	long, short := n.narrow.abs(), m.narrow.abs()
	if short.Hi != 0 {
		long, short = short, long
	}
	if product, fits := long.timesWord(short.Lo); fits && short.Hi == 0 && n.wide == nil && m.wide == nil {
		return NumericFromInt128(product.negatedIf(n.narrow.Hi^m.narrow.Hi < 0), n.scale+m.scale)
	}
	return numericFromBig(new(apd.BigInt).Mul(n.big(), m.big()), n.scale+m.scale)
}

func (n Numeric) rescale(scale int32, rounding decimalRounding) Numeric {
	if scale == n.scale {
		return n
	}
	return n.quotient(Numeric{narrow: Int128{Lo: 1}}, scale, rounding)
}

// quotient returns n / m at the given scale.
func (n Numeric) quotient(m Numeric, scale int32, rounding decimalRounding) Numeric {
	shift := int(scale - n.scale + m.scale)
	dividend, dividendFits := n.narrow.abs().shiftedLeft(shift)
	divisor, divisorFits := m.narrow.abs().shiftedLeft(-shift)
	if !dividendFits || !divisorFits || divisor.Hi != 0 || n.wide != nil || m.wide != nil {
		return numericFromBig(wideQuotient(n.big(), m.big(), shift, rounding), scale)
	}
	if divisor.Lo != 1 {
		var remainder uint64
		dividend, remainder = dividend.dividedByWord(divisor.Lo)
		if rounding == halfAwayFromZero && remainder >= divisor.Lo-remainder {
			dividend = dividend.Add(Int128{Lo: 1})
		}
	}
	return NumericFromInt128(dividend.negatedIf(n.narrow.Hi^m.narrow.Hi < 0), scale)
}

// wideQuotient returns dividend × 10^shift / divisor.
func wideQuotient(dividend, divisor *apd.BigInt, shift int, rounding decimalRounding) *apd.BigInt {
	sign := apd.NewBigInt(int64(dividend.Sign() * divisor.Sign()))
	dividend, divisor = bigShiftedLeft(dividend, shift), bigShiftedLeft(divisor, -shift)
	quotient, remainder := new(apd.BigInt).QuoRem(dividend, divisor, new(apd.BigInt))
	if rounding == halfAwayFromZero && remainder.Lsh(remainder, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, sign)
	}
	return quotient
}

// bigShiftedLeft appends decimal zeros, if places is positive.
func bigShiftedLeft(x *apd.BigInt, places int) *apd.BigInt {
	if places <= 0 || x.Sign() == 0 {
		return x
	}
	power := new(apd.BigInt)
	if places <= int128Digits {
		int128Powers[places].Big(power)
	} else {
		power.Exp(apd.NewBigInt(10), apd.NewBigInt(int64(places)), nil)
	}
	return power.Mul(power, x)
}
