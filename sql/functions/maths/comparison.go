package maths

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisons = []kernel.Func{
	declare("=", "Equal. NaN equals itself.",
		examples("2.5 = 2.500", "t", "'NaN'::float8 = 'NaN'", "t"),
		comparison(equal[int16], equal[int32], equal[int64])...),
	declare("<>", "Not equal.",
		examples("1 <> 2", "t"),
		comparison(unequal[int16], unequal[int32], unequal[int64])...),
	declare("<", "Less than. NaN is greater than any other number.",
		examples("1 < 1.5", "t", "'Infinity'::float8 < 'NaN'", "t"),
		comparison(less[int16], less[int32], less[int64])...),
	declare("<=", "Less than or equal.",
		examples("2 <= 2", "t"),
		comparison(atMost[int16], atMost[int32], atMost[int64])...),
	declare(">", "Greater than.",
		examples("0.1::real > 0.1::float8", "t"),
		comparison(greater[int16], greater[int32], greater[int64])...),
	declare(">=", "Greater than or equal.",
		examples("1 >= 2", "f"),
		comparison(atLeast[int16], atLeast[int32], atLeast[int64])...),
}

func equal[T types.Integer](a, b T) bool   { return a == b }
func unequal[T types.Integer](a, b T) bool { return a != b }
func less[T types.Integer](a, b T) bool    { return a < b }
func atMost[T types.Integer](a, b T) bool  { return a <= b }
func greater[T types.Integer](a, b T) bool { return a > b }
func atLeast[T types.Integer](a, b T) bool { return a >= b }

// comparison extends a relation on integers to the other kinds, through their three-way comparisons.
func comparison(of16 func(a, b int16) bool, of32 func(a, b int32) bool, of64 func(a, b int64) bool) []kernel.Overload {
	holds := [...]bool{of64(-1, 0), of64(0, 0), of64(1, 0)}
	return []kernel.Overload{
		kernel.Total2(of16), kernel.Total2(of32), kernel.Total2(of64),
		floatComparison[float32, float32](holds), floatComparison[float64, float64](holds),
		floatComparison[float32, float64](holds), floatComparison[float64, float32](holds),
		kernel.Total2(func(a, b types.Numeric) bool { return holds[1+a.Compare(b)] }),
	}
}

func floatComparison[A, B types.Float](holds [3]bool) kernel.Overload {
	return kernel.Total2(func(a A, b B) bool { return holds[1+types.CompareFloat(float64(a), float64(b))] })
}
