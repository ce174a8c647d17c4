package binary

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// comparisons declares the six comparison operators of a type from its order. Doc says what that order is, and the
// examples compare lesser with greater, which are SQL.
func comparisons[T types.Value](compare func(a, b T) int, doc, lesser, greater string) []kernel.Func {
	operator := func(symbol, meaning, result string, holds func(a, b T) bool) kernel.Func {
		return declare(symbol, meaning, lesser+" "+symbol+" "+greater, result, kernel.Total2(holds))
	}
	return []kernel.Func{
		operator("=", "Equal.", "f", func(a, b T) bool { return compare(a, b) == 0 }),
		operator("<>", "Not equal.", "t", func(a, b T) bool { return compare(a, b) != 0 }),
		operator("<", "Less than. "+doc, "t", func(a, b T) bool { return compare(a, b) < 0 }),
		operator("<=", "Less than or equal.", "t", func(a, b T) bool { return compare(a, b) <= 0 }),
		operator(">", "Greater than.", "f", func(a, b T) bool { return compare(a, b) > 0 }),
		operator(">=", "Greater than or equal.", "f", func(a, b T) bool { return compare(a, b) >= 0 }),
	}
}
