package text

import "github.com/millrace-db/millrace/sql/functions/kernel"

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal.", "f",
		func(a, b string) bool { return a == b }, func(a, b bool) bool { return a == b }),
	comparison("<>", "Not equal.", "t",
		func(a, b string) bool { return a != b }, func(a, b bool) bool { return a != b }),
	comparison("<", "Less than. Strings compare byte by byte, and false comes before true.", "t",
		func(a, b string) bool { return a < b }, func(a, b bool) bool { return !a && b }),
	comparison("<=", "Less than or equal.", "t",
		func(a, b string) bool { return a <= b }, func(a, b bool) bool { return !a || b }),
	comparison(">", "Greater than.", "f",
		func(a, b string) bool { return a > b }, func(a, b bool) bool { return a && !b }),
	comparison(">=", "Greater than or equal.", "f",
		func(a, b string) bool { return a >= b }, func(a, b bool) bool { return a || !b }),
}

// comparison declares an operator that gives ascending when its left operand is the lesser.
func comparison(symbol, doc, ascending string, texts func(a, b string) bool, bools func(a, b bool) bool) kernel.Func {
	return kernel.Func{
		Name: symbol, Doc: doc,
		Examples: []kernel.Example{
			{SQL: "'Z' " + symbol + " 'a'", Result: ascending},
			{SQL: "false " + symbol + " true", Result: ascending},
		},
		Overloads: []kernel.Overload{kernel.Total2(texts), kernel.Total2(bools)},
	}
}
