package aggregate

import (
	"math"
	"math/big"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// A float64 is a 53-bit integer times 2^(exponent − exponentBias). An int64 has room to shift that integer
// by up to 10 places, so unitSpan exponents share a unit, which is worth 2^(unit × unitSpan − exponentBias).
const (
	fractionBits      = 52
	exponentBias      = 1023 + fractionBits
	nonFiniteExponent = 0x7ff
	unitSpan          = 11
)

// floatSums is sum and avg of floats. The ledger is exact, and only the result is rounded.
type floatSums[T, R types.Float] struct {
	ledger
	finish func(*floatTotal) (R, error)
}

func overFloats[T, R types.Float](finish func(*floatTotal) (R, error)) Overload {
	return overload[T, R](func() Accumulator { return &floatSums[T, R]{finish: finish} })
}

func (s *floatSums[T, R]) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if valid.Has(int(row)) {
			amount, unit := splitFloat(float64(values[row]))
			s.account(groups[row], unit).add(amount, weights[row])
		}
	}
}

func splitFloat(value float64) (amount int64, unit int32) {
	raw := math.Float64bits(value)
	exponent, mantissa := uint32(raw>>fractionBits)&nonFiniteExponent, int64(raw&(1<<fractionBits-1))
	switch {
	case exponent == nonFiniteExponent:
		return 0, unitOfNonFinite(value)
	case exponent != 0:
		mantissa |= 1 << fractionBits
	case raw == 1<<63:
		return 0, unitMinusZero
	default:
		exponent = 1 // Subnormals are spaced like the least normal values.
	}
	sign := int64(raw) >> 63
	return (mantissa<<(exponent%unitSpan) ^ sign) - sign, int32(exponent / unitSpan)
}

func (s *floatSums[T, R]) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	var total floatTotal
	return collect(groups, failures, func(group int32) (R, error) {
		switch total.census = s.audit(group, &total.accounts); {
		case total.rows == 0:
			return 0, kernel.ErrNull
		case total.nonFinite != 0:
			return R(total.nonFinite), nil
		}
		return s.finish(&total)
	})
}

// floatTotal is one group's finite values, and room to add them up that serves group after group.
type floatTotal struct {
	census
	accounts  []account
	sum, term big.Int
	low       big.Int
}

// leadingBits returns the sum as mantissa × 2^exponent. The mantissa's last bit is set if any bit was cut
// off, so that it rounds to a float as the exact sum would.
func (t *floatTotal) leadingBits() (mantissa int64, exponent int) {
	least := int32(nonFiniteExponent)
	for _, a := range t.accounts {
		if a.sum != (types.Int128{}) {
			least = min(least, a.unit)
		}
	}
	t.sum.SetInt64(0)
	for _, a := range t.accounts {
		t.term.Add(t.term.Lsh(t.term.SetInt64(a.sum.Hi), 64), t.low.SetUint64(a.sum.Lo))
		t.sum.Add(&t.sum, t.term.Lsh(&t.term, uint(max(a.unit-least, 0))*unitSpan))
	}
	cut := uint(max(t.sum.BitLen()-63, 0))
	mantissa = t.term.Rsh(&t.sum, cut).Int64()
	if t.sum.TrailingZeroBits() < cut {
		mantissa |= 1
	}
	return mantissa, int(least)*unitSpan + int(cut) - exponentBias
}

// rounded rounds only once. A sum in the subnormal range, where scaling could round again, is exact there.
func rounded[R types.Float](t *floatTotal) (R, error) {
	mantissa, exponent := t.leadingBits()
	sum := R(math.Ldexp(float64(R(mantissa)), exponent))
	if math.IsInf(float64(sum), 0) {
		return 0, types.ErrFloatOverflow
	}
	return sum, nil
}

func floatSum[R types.Float](t *floatTotal) (R, error) {
	if t.minusZeros == t.rows {
		return R(math.Copysign(0, -1)), nil
	}
	return rounded[R](t)
}

func floatMean(t *floatTotal) (float64, error) {
	sum, err := rounded[float64](t)
	return sum / float64(t.rows), err
}
