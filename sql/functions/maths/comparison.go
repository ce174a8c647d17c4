package maths

import (
	"cmp"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisons = []kernel.Func{
	comparison("=", "Equal. NaN equals itself.", "2.5 = 2.500", "t", "'NaN'::float8 = 'NaN'", "t"),
	comparison("<>", "Not equal.", "1 <> 2", "t"),
	comparison("<", "Less than. NaN is greater than any other number.",
		"1 < 1.5", "t", "'Infinity'::float8 < 'NaN'", "t"),
	comparison("<=", "Less than or equal.", "2 <= 2", "t"),
	comparison(">", "Greater than.", "0.1::real > 0.1::float8", "t"),
	comparison(">=", "Greater than or equal.", "1 >= 2", "f"),
}

func comparison(symbol, doc string, pairs ...string) kernel.Func {
	holds := kernel.Relations[symbol]
	return declare(symbol, doc, examples(pairs...),
		kernel.Ordered(holds, cmp.Compare[int16]), kernel.Ordered(holds, cmp.Compare[int32]),
		kernel.Ordered(holds, cmp.Compare[int64]),
		kernel.Ordered(holds, types.CompareFloat[float32]), kernel.Ordered(holds, types.CompareFloat[float64]),
		kernel.Comparison(holds, compareWidened[float32, float64]),
		kernel.Comparison(holds, compareWidened[float64, float32]),
		kernel.Comparison(holds, types.Numeric.Compare).With(compareDecimals(holds)))
}

func compareWidened[A, B types.Float](a A, b B) int {
	return types.CompareFloat(float64(a), float64(b))
}
