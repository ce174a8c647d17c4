package maths

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// The commonest operations have a loop of their own, into which the compiler copies their body.

func addition[T types.Integer]() kernel.Overload {
	return kernel.Strict2(addInts[T]).With(kernel.Sweep2(func(results, as, bs []T) error {
		return kernel.Each2(results, as, bs, func(a, b T) (T, error) { return addInts(a, b) })
	}))
}

func subtraction[T types.Integer]() kernel.Overload {
	return kernel.Strict2(subtractInts[T]).With(kernel.Sweep2(func(results, as, bs []T) error {
		return kernel.Each2(results, as, bs, func(a, b T) (T, error) { return subtractInts(a, b) })
	}))
}

func multiplication[T types.Integer]() kernel.Overload {
	return kernel.Strict2(multiplyInts[T]).With(kernel.Sweep2(func(results, as, bs []T) error {
		return kernel.Each2(results, as, bs, func(a, b T) (T, error) { return multiplyInts(a, b) })
	}))
}

func division[T types.Integer]() kernel.Overload {
	return kernel.Strict2(divideInts[T]).With(kernel.Sweep2(func(results, as, bs []T) error {
		return kernel.Each2(results, as, bs, func(a, b T) (T, error) { return divideInts(a, b) })
	}))
}

func modulo[T types.Integer]() kernel.Overload {
	return kernel.Strict2(remainder[T]).With(kernel.Sweep2(func(results, as, bs []T) error {
		return kernel.Each2(results, as, bs, func(a, b T) (T, error) { return remainder(a, b) })
	}))
}

func conversion[From, To types.Integer | types.Float]() kernel.Overload {
	return kernel.Total1(func(x From) To { return To(x) }).With(kernel.Sweep1(func(results []To, xs []From) error {
		for i, x := range xs {
			results[i] = To(x)
		}
		return nil
	}))
}

func addFloat8s(results, as, bs []float64) error {
	return kernel.Each2(results, as, bs, func(a, b float64) (float64, error) { return checkFloat(a+b, false, true) })
}

func subtractFloat8s(results, as, bs []float64) error {
	return kernel.Each2(results, as, bs, func(a, b float64) (float64, error) { return checkFloat(a-b, false, true) })
}

func multiplyFloat8s(results, as, bs []float64) error {
	return kernel.Each2(results, as, bs, func(a, b float64) (float64, error) {
		return checkFloat(a*b, false, a == 0 || b == 0)
	})
}

func addDecimals(results, as, bs []types.Decimal) error {
	return kernel.Each2(results, as, bs, types.Decimal.Add)
}

func subtractDecimals(results, as, bs []types.Decimal) error {
	return kernel.Each2(results, as, bs, types.Decimal.Sub)
}

func multiplyDecimals(results, as, bs []types.Decimal) error {
	return kernel.Each2(results, as, bs, types.Decimal.Mul)
}

func compareDecimals(holds kernel.Relation) kernel.Shortcut {
	return kernel.Sweep2(func(results []bool, as, bs []types.Decimal) error {
		for i := range results {
			results[i] = holds[1+as[i].Compare(bs[i])]
		}
		return nil
	})
}

func intsToDecimals[T types.Integer](results []types.Decimal, xs []T) error {
	for i, x := range xs {
		results[i] = types.DecimalFromInt(int64(x))
	}
	return nil
}
