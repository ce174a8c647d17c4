package text

import "github.com/millrace-db/millrace/sql/functions/kernel"

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal.", "f"),
	comparison("<>", "Not equal.", "t"),
	comparison("<", "Less than. Strings compare byte by byte, and false comes before true.", "t"),
	comparison("<=", "Less than or equal.", "t"),
	comparison(">", "Greater than.", "f"),
	comparison(">=", "Greater than or equal.", "f"),
}

// comparison declares an operator that gives ascending when its left operand is the lesser.
func comparison(symbol, doc, ascending string) kernel.Func {
	holds := kernel.Relations[symbol]
	return kernel.Func{
		Name: symbol, Doc: doc,
		Examples: []kernel.Example{
			{SQL: "'Z' " + symbol + " 'a'", Result: ascending},
			{SQL: "false " + symbol + " true", Result: ascending},
		},
		Overloads: []kernel.Overload{kernel.TextComparison(holds), kernel.Comparison(holds, compareBools)},
	}
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
