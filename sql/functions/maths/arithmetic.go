package maths

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var arithmetic = []kernel.Func{
	declare("+", "Addition, or with one argument that argument.",
		examples("2 + 3", "5", "1.5 + 1.25", "2.75", "+ 3.5", "3.5"),
		addition[int16](), addition[int32](), addition[int64](),
		kernel.Strict2(addFloats[float32]),
		kernel.Strict2(addFloats[float64]).With(kernel.Sweep2(addFloat8s)),
		kernel.Strict2(types.Numeric.Add).With(kernel.Sweep2(addDecimals)),
		widenLeft(addFloats[float64]), widenRight(addFloats[float64]),
		kernel.Total1(identity[int16]), kernel.Total1(identity[int32]), kernel.Total1(identity[int64]),
		kernel.Total1(identity[float32]), kernel.Total1(identity[float64]), kernel.Total1(identity[types.Numeric])),
	declare("-", "Subtraction, or with one argument negation.", examples("2 - 3", "-1", "- (1.5 - 4)", "2.5"),
		subtraction[int16](), subtraction[int32](), subtraction[int64](),
		kernel.Strict2(subtractFloats[float32]),
		kernel.Strict2(subtractFloats[float64]).With(kernel.Sweep2(subtractFloat8s)),
		kernel.Strict2(types.Numeric.Sub).With(kernel.Sweep2(subtractDecimals)),
		widenLeft(subtractFloats[float64]), widenRight(subtractFloats[float64]),
		kernel.Strict1(negateInt[int16]), kernel.Strict1(negateInt[int32]), kernel.Strict1(negateInt[int64]),
		kernel.Total1(negateFloat[float32]), kernel.Total1(negateFloat[float64]), kernel.Total1(types.Numeric.Neg)),
	declare("*", "Multiplication.",
		examples("2 * 3", "6", "0.908 * 1500", "1362.000", "0.1::real * 2", "0.20000000298023224"),
		multiplication[int16](), multiplication[int32](), multiplication[int64](),
		kernel.Strict2(multiplyFloats[float32]),
		kernel.Strict2(multiplyFloats[float64]).With(kernel.Sweep2(multiplyFloat8s)),
		kernel.Strict2(types.Numeric.Mul).With(kernel.Sweep2(multiplyDecimals)),
		widenLeft(multiplyFloats[float64]), widenRight(multiplyFloats[float64])),
	declare("/", "Division. For integers it drops the fraction.",
		examples("-5 / 2", "-2", "5.0 / 2", "2.5000000000000000"),
		division[int16](), division[int32](), division[int64](),
		kernel.Strict2(divideFloats[float32]), kernel.Strict2(divideFloats[float64]), kernel.Strict2(types.Numeric.Div),
		widenLeft(divideFloats[float64]), widenRight(divideFloats[float64])),
	declare("@", "Absolute value.", examples("@ -5.0", "5.0"), absolutes...),
	declare("abs", "Absolute value.", examples("abs(-17.4)", "17.4", "abs(-7)", "7"), absolutes...),
	declare("sign", "-1, 0 or 1, as the argument is negative, zero or positive.", examples("sign(-8.4)", "-1"),
		kernel.Total1(signOfFloat), kernel.Total1(signOfNumeric)),
}

var absolutes = []kernel.Overload{
	kernel.Strict1(absInt[int16]), kernel.Strict1(absInt[int32]), kernel.Strict1(absInt[int64]),
	kernel.Total1(absFloat[float32]), kernel.Total1(math.Abs), kernel.Total1(types.Numeric.Abs),
}

func widenLeft[R types.Value](body func(a, b float64) (R, error)) kernel.Overload {
	return kernel.Strict2(func(a float32, b float64) (R, error) { return body(float64(a), b) })
}

func widenRight[R types.Value](body func(a, b float64) (R, error)) kernel.Overload {
	return kernel.Strict2(func(a float64, b float32) (R, error) { return body(a, float64(b)) })
}

func identity[T types.Value](x T) T { return x }

func addInts[T types.Integer](a, b T) (T, error) {
	sum := a + b
	if (sum^a)&(sum^b) < 0 {
		return 0, types.IntegerOutOfRange[T]()
	}
	return sum, nil
}

func subtractInts[T types.Integer](a, b T) (T, error) {
	difference := a - b
	if (a^b)&(a^difference) < 0 {
		return 0, types.IntegerOutOfRange[T]()
	}
	return difference, nil
}

func multiplyInts[T types.Integer](a, b T) (T, error) {
	product, fits := types.Product(int64(a), int64(b)).Int64()
	if !fits || int64(T(product)) != product {
		return 0, types.IntegerOutOfRange[T]()
	}
	return T(product), nil
}

func divideInts[T types.Integer](a, b T) (T, error) {
	switch b {
	case 0:
		return 0, types.ErrDivisionByZero
	case -1:
		return negateInt(a)
	}
	return a / b, nil
}

func negateInt[T types.Integer](x T) (T, error) { return subtractInts(0, x) }

func absInt[T types.Integer](x T) (T, error) {
	if x < 0 {
		return negateInt(x)
	}
	return x, nil
}

func isInf[T types.Float](x T) bool { return math.Abs(float64(x)) > math.MaxFloat64 }

// checkFloat fails a result that is infinite or zero only because the kind cannot hold it.
func checkFloat[T types.Float](result T, mayBeInfinite, mayBeZero bool) (T, error) {
	switch {
	case isInf(result) && !mayBeInfinite:
		return 0, types.ErrFloatOverflow
	case result == 0 && !mayBeZero:
		return 0, types.ErrFloatUnderflow
	}
	return result, nil
}

func addFloats[T types.Float](a, b T) (T, error) { return checkFloat(a+b, isInf(a) || isInf(b), true) }

func subtractFloats[T types.Float](a, b T) (T, error) {
	return checkFloat(a-b, isInf(a) || isInf(b), true)
}

func multiplyFloats[T types.Float](a, b T) (T, error) {
	return checkFloat(a*b, isInf(a) || isInf(b), a == 0 || b == 0)
}

func divideFloats[T types.Float](a, b T) (T, error) {
	if b == 0 && !math.IsNaN(float64(a)) {
		return 0, types.ErrDivisionByZero
	}
	return checkFloat(a/b, isInf(a), a == 0 || isInf(b))
}

func negateFloat[T types.Float](x T) T { return -x }

func absFloat[T types.Float](x T) T { return T(math.Abs(float64(x))) }

func signOfFloat(x float64) float64 {
	if x == 0 || math.IsNaN(x) {
		return 0
	}
	return math.Copysign(1, x)
}

func signOfNumeric(x types.Numeric) types.Numeric {
	if x.IsNaN() {
		return x
	}
	return types.NumericFromInt(int64(x.Sign()))
}
