package maths

import (
	"math"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Casts lists the conversions among numbers, and between integer and boolean. The one from numeric to
// numeric applies the result's modifier, which the others ignore.
var Casts = slices.Concat(
	castsOfInteger[int16](), castsOfInteger[int32](), castsOfInteger[int64](),
	castsOfFloat[float32](), castsOfFloat[float64](),
	in(kernel.Implicit,
		conversion[int16, int32](), conversion[int16, int64](),
		conversion[int32, int64](), conversion[float32, float64](), kernel.PerCall(fitNumeric)),
	in(kernel.Assignment,
		kernel.Strict1(narrowInt[int32, int16]), kernel.Strict1(narrowInt[int64, int16]),
		kernel.Strict1(narrowInt[int64, int32]), kernel.Strict1(narrowFloat)),
	in(kernel.Explicit, kernel.Total1(func(x int32) bool { return x != 0 }), kernel.Total1(boolToInt)),
)

// castsOfInteger lists the casts between one kind of integer and the kinds that have a fraction.
func castsOfInteger[T types.Integer]() []kernel.Cast {
	return slices.Concat(
		in(kernel.Implicit, conversion[T, float32](), conversion[T, float64](),
			kernel.Total1(func(x T) types.Numeric { return types.NumericFromInt(int64(x)) }).
				With(kernel.Sweep1(intsToDecimals[T]))),
		in(kernel.Assignment, kernel.Strict1(floatToInt[float32, T]), kernel.Strict1(floatToInt[float64, T]),
			kernel.Strict1(types.NumericToInt[T])),
	)
}

// castsOfFloat lists the casts between one kind of float and numeric.
func castsOfFloat[T types.Float]() []kernel.Cast {
	return slices.Concat(
		in(kernel.Implicit, kernel.Strict1(types.NumericToFloat[T])),
		in(kernel.Assignment, kernel.Total1(types.NumericFromFloat[T])),
	)
}

func in(context kernel.Context, overloads ...kernel.Overload) []kernel.Cast {
	casts := make([]kernel.Cast, len(overloads))
	for i, overload := range overloads {
		casts[i] = kernel.Cast{Context: context, Overload: overload}
	}
	return casts
}

func narrowInt[From, To types.Integer](x From) (To, error) { return types.NarrowInt[To](int64(x)) }

func narrowFloat(x float64) (float32, error) { return checkFloat(float32(x), isInf(x), x == 0) }

func floatToInt[From types.Float, To types.Integer](x From) (To, error) {
	if whole := math.RoundToEven(float64(x)); whole >= math.MinInt64 && whole < -math.MinInt64 {
		return types.NarrowInt[To](int64(whole))
	}
	return 0, types.IntegerOutOfRange[To]()
}

func boolToInt(x bool) int32 {
	if x {
		return 1
	}
	return 0
}

func fitNumeric(call kernel.Call) kernel.Overload {
	return kernel.Strict1(func(x types.Numeric) (types.Numeric, error) { return x.Fit(call.Result) })
}
