package datetime

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal.", "INTERVAL '1 month' = INTERVAL '30 days'",
		equal, equal, equal, equal, equal),
	comparison("<>", "Not equal.", "DATE '2024-01-01' <> DATE '2024-01-02'",
		unequal, unequal, unequal, unequal, unequal),
	comparison("<", "Earlier or shorter.", "DATE '2024-01-01' < DATE 'infinity'",
		less, less, less, less, less),
	comparison("<=", "Not later or longer.", "INTERVAL '1 day' <= INTERVAL '24:00'",
		atMost, atMost, atMost, atMost, atMost),
	comparison(">", "Later or longer.", "TIMESTAMP '2024-01-01' > TIMESTAMP 'epoch'",
		more, more, more, more, more),
	comparison(">=", "Not earlier or shorter.", "TIMESTAMPTZ '2024-01-01 00:00-01' >= TIMESTAMPTZ '2024-01-01'",
		atLeast, atLeast, atLeast, atLeast, atLeast),
}

// comparison declares an operator from its instance for each type. That for int judges Interval.Compare.
func comparison(
	symbol, doc, truth string,
	dates func(a, b types.Date) bool,
	times func(a, b types.Time) bool,
	timestamps func(a, b types.Timestamp) bool,
	instants func(a, b types.Timestamptz) bool,
	orders func(a, b int) bool,
) kernel.Func {
	return kernel.Func{
		Name: symbol, Doc: doc,
		Examples: []kernel.Example{{SQL: truth, Result: "t"}},
		Overloads: []kernel.Overload{
			kernel.Total2(dates), kernel.Total2(times), kernel.Total2(timestamps), kernel.Total2(instants),
			kernel.Total2(func(a, b types.Interval) bool { return orders(a.Compare(b), 0) }),
		},
	}
}

type ordinal interface{ ~int | ~int32 | ~int64 }

func equal[T ordinal](a, b T) bool   { return a == b }
func unequal[T ordinal](a, b T) bool { return a != b }
func less[T ordinal](a, b T) bool    { return a < b }
func atMost[T ordinal](a, b T) bool  { return a <= b }
func more[T ordinal](a, b T) bool    { return a > b }
func atLeast[T ordinal](a, b T) bool { return a >= b }
