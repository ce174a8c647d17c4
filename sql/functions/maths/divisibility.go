package maths

import (
	"math/big"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var divisibility = []kernel.Func{
	declare("%", "The remainder, which has the sign of the dividend.", examples("-5 % 4", "-1", "5.5 % 2", "1.5"),
		remainders...),
	declare("mod", "The remainder, as with %.", examples("mod(9, 4)", "1"), remainders...),
	declare("div", "The whole part of a quotient.", examples("div(9.5, 4)", "2"),
		kernel.Strict2(types.Numeric.DivTrunc)),
	declare("gcd", "The greatest common divisor.", examples("gcd(1071, 462)", "21", "gcd(1.5, 0.25)", "0.25"),
		kernel.Strict2(gcd[int32]), kernel.Strict2(gcd[int64]), kernel.Total2(types.Numeric.GCD)),
	declare("lcm", "The least common multiple.", examples("lcm(1071, 462)", "23562"),
		kernel.Strict2(lcm[int32]), kernel.Strict2(lcm[int64]), kernel.Strict2(types.Numeric.LCM)),
	declare("factorial", "The product of the integers from 1 to n.", examples("factorial(5)", "120"),
		kernel.Strict1(factorial)),
}

var remainders = []kernel.Overload{
	modulo[int16](), modulo[int32](), modulo[int64](), kernel.Strict2(types.Numeric.Mod),
}

func remainder[T types.Integer](a, b T) (T, error) {
	if b == 0 {
		return 0, types.ErrDivisionByZero
	}
	return a % b, nil
}

func gcd[T types.Integer](a, b T) (T, error) {
	for b != 0 {
		a, b = b, a%b
	}
	return absInt(a)
}

func lcm[T types.Integer](a, b T) (T, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	divisor, err := gcd(a, b)
	if err != nil {
		return 0, err
	}
	multiple, err := multiplyInts(a/divisor, b)
	if err != nil {
		return 0, err
	}
	return absInt(multiple)
}

// maxFactorial is the last whose digits fit in a numeric.
const maxFactorial = 32177

func factorial(n int64) (types.Numeric, error) {
	switch {
	case n < 0:
		return types.Numeric{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > maxFactorial:
		return types.Numeric{}, pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
	}
	return types.ParseNumeric(new(big.Int).MulRange(1, n).String())
}
