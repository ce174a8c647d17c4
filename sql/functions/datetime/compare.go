package datetime

import (
	"cmp"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal.", "INTERVAL '1 month' = INTERVAL '30 days'"),
	comparison("<>", "Not equal.", "DATE '2024-01-01' <> DATE '2024-01-02'"),
	comparison("<", "Earlier or shorter.", "DATE '2024-01-01' < DATE 'infinity'"),
	comparison("<=", "Not later or longer.", "INTERVAL '1 day' <= INTERVAL '24:00'"),
	comparison(">", "Later or longer.", "TIMESTAMP '2024-01-01' > TIMESTAMP 'epoch'"),
	comparison(">=", "Not earlier or shorter.", "TIMESTAMPTZ '2024-01-01 00:00-01' >= TIMESTAMPTZ '2024-01-01'"),
}

func comparison(symbol, doc, truth string) kernel.Func {
	holds := kernel.Relations[symbol]
	return kernel.Func{
		Name: symbol, Doc: doc,
		Examples: []kernel.Example{{SQL: truth, Result: "t"}},
		Overloads: []kernel.Overload{
			kernel.Ordered(holds, cmp.Compare[types.Date]), kernel.Ordered(holds, cmp.Compare[types.Time]),
			kernel.Ordered(holds, cmp.Compare[types.Timestamp]), kernel.Ordered(holds, cmp.Compare[types.Timestamptz]),
			kernel.Comparison(holds, types.Interval.Compare), kernel.Ordered(holds, cmp.Compare[types.Timetz]),
		},
	}
}
