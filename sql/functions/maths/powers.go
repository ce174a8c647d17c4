package maths

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var powers = []kernel.Func{
	declare("^", "Raises to a power.", examples("2 ^ 10", "1024", "1.5 ^ 2", "2.2500000000000000"), raisers...),
	declare("power", "Raises to a power.", examples("power(9, 0.5)", "3.0000000000000000"), raisers...),
	declare("pow", "Another name for power.", examples("pow(10, -5)", "1e-05"), raisers...),
	declare("|/", "Square root.", examples("|/ 25.0", "5"), kernel.Strict1(sqrt)),
	declare("sqrt", "Square root.", examples("sqrt(2)", "1.4142135623730951", "sqrt(2.0)", "1.414213562373095"),
		kernel.Strict1(sqrt), kernel.Strict1(types.Numeric.Sqrt)),
	declare("||/", "Cube root.", examples("||/ 64.0", "4"), kernel.Total1(math.Cbrt)),
	declare("cbrt", "Cube root.", examples("cbrt(-8)", "-2"), kernel.Total1(math.Cbrt)),
	declare("exp", "Raises e to a power.", examples("exp(1)", "2.718281828459045", "exp(1.0)", "2.7182818284590452"),
		kernel.Strict1(exp), kernel.Strict1(types.Numeric.Exp)),
	declare("ln", "Natural logarithm.", examples("ln(2)", "0.6931471805599453", "ln(2.0)", "0.6931471805599453"),
		logarithm(one), kernel.Strict1(types.Numeric.Ln)),
	declare("log", "Logarithm to base 10 or, as log(b, x), to base b.",
		examples("log(100)", "2", "log(2.0, 64.0)", "6.0000000000000000"),
		logarithm(log10e), kernel.Strict1(ten.Log), kernel.Strict2(types.Numeric.Log)),
	declare("log10", "Logarithm to base 10.", examples("log10(1000)", "3"), logarithm(log10e), kernel.Strict1(ten.Log)),
}

var (
	raisers = []kernel.Overload{kernel.Strict2(power), kernel.Strict2(types.Numeric.Pow)}
	ten     = types.NumericFromInt(10)
)

// maxLog is beyond the logarithm of any float but zero and infinity.
const maxLog = 750

func sqrt(x float64) (float64, error) {
	if x < 0 {
		return 0, types.ErrNegativeRoot
	}
	return math.Sqrt(x), nil
}

func exp(x float64) (float64, error) {
	if !isFinite(x) {
		return math.Exp(x), nil
	}
	return checkFloat(precise{hi: min(max(x, -maxLog), maxLog)}.exp(), false, false)
}

// logarithm returns the logarithm to the base in which that of e is factor.
func logarithm(factor precise) kernel.Overload {
	return kernel.Strict1(func(x float64) (float64, error) {
		switch {
		case x == 0:
			return 0, types.ErrLogOfZero
		case x < 0:
			return 0, types.ErrLogOfNegative
		case !isFinite(x):
			return x, nil
		}
		return preciseLn(x).mul(factor).hi, nil
	})
}

func power(base, exponent float64) (float64, error) {
	switch {
	case base == 0 && exponent < 0:
		return 0, types.ErrZeroToNegative
	case base < 0 && isFinite(exponent) && exponent != math.Floor(exponent):
		return 0, types.ErrComplexPower
	case base == 0 || !isFinite(base) || !isFinite(exponent):
		return math.Pow(base, exponent), nil
	case exponent == 2:
		return multiplyFloats(base, base)
	}
	log := preciseLn(math.Abs(base))
	if estimate := log.hi * exponent; math.Abs(estimate) > maxLog {
		return exp(math.Copysign(maxLog, estimate))
	}
	result := log.mul(precise{hi: exponent}).exp()
	if base < 0 && math.Mod(exponent, 2) != 0 {
		result = -result
	}
	return checkFloat(result, false, false)
}
