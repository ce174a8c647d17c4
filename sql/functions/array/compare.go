package array

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal. Within an array or a stored row, NULL equals NULL.",
		func(order int) bool { return order == 0 }),
	comparison("<>", "Not equal.", func(order int) bool { return order != 0 }),
	comparison("<", "Less than, by the first element or field that differs. NULL is the greatest.",
		func(order int) bool { return order < 0 }),
	comparison("<=", "Less than or equal.", func(order int) bool { return order <= 0 }),
	comparison(">", "Greater than.", func(order int) bool { return order > 0 }),
	comparison(">=", "Greater than or equal.", func(order int) bool { return order >= 0 }),
	{
		Name: "@>", Doc: "Whether the first array has every element of the second. NULL matches nothing.",
		Examples:  []kernel.Example{{SQL: "ARRAY[1, 2, 3] @> ARRAY[3, 1, 3]", Result: "t"}},
		Overloads: []kernel.Overload{relation(contains)},
	},
	{
		Name: "<@", Doc: "Whether the second array has every element of the first.",
		Examples:  []kernel.Example{{SQL: "ARRAY[1, NULL] <@ ARRAY[1, NULL]", Result: "f"}},
		Overloads: []kernel.Overload{relation(func(a, b types.Array) bool { return contains(b, a) })},
	},
	{
		Name: "&&", Doc: "Whether two arrays have an element in common.",
		Examples:  []kernel.Example{{SQL: "ARRAY[1, 2] && ARRAY[2, 3]", Result: "t"}},
		Overloads: []kernel.Overload{relation(overlaps)},
	},
}

func comparison(symbol, doc string, accepts func(order int) bool) kernel.Func {
	example := kernel.Example{SQL: "ARRAY[1, 2] " + symbol + " ARRAY[1, NULL]", Result: "f"}
	if accepts(-1) {
		example.Result = "t"
	}
	return kernel.Func{
		Name: symbol, Doc: doc, Examples: []kernel.Example{example},
		Overloads: []kernel.Overload{
			relation(func(a, b types.Array) bool { return accepts(a.Compare(b)) }),
			kernel.Strict2(func(a, b types.Record) (bool, error) {
				order, err := compareRecords(a, b)
				return accepts(order), err
			}),
		},
	}
}

func relation(body func(a, b types.Array) bool) kernel.Overload {
	return kernel.Total2(body).Taking(kernel.AnyArray, kernel.AnyArray)
}

var errUnequalRecords = pgerr.New(pgerr.DatatypeMismatch,
	"cannot compare record types with different numbers of columns")

// compareRecords fails where Record.Compare would order unlike fields.
func compareRecords(a, b types.Record) (int, error) {
	var x, y types.Datum
	for column := 1; a != "" && b != ""; column++ {
		_, x, a = a.Cut()
		_, y, b = b.Cut()
		if x.Kind != y.Kind {
			return 0, pgerr.New(pgerr.DatatypeMismatch,
				"cannot compare dissimilar column types %s and %s at record column %d", x.Kind, y.Kind, column)
		}
		if order := x.Compare(y); order != 0 {
			return order, nil
		}
	}
	if a != b {
		return 0, errUnequalRecords
	}
	return 0, nil
}

// holds reports whether some element is not distinct from a value.
func holds(a types.Array, value types.Datum) bool {
	for element := range a.Elements() {
		if element.Compare(value) == 0 {
			return true
		}
	}
	return false
}

func contains(a, b types.Array) bool {
	for element := range b.Elements() {
		if element.Null || !holds(a, element) {
			return false
		}
	}
	return true
}

func overlaps(a, b types.Array) bool {
	for element := range b.Elements() {
		if !element.Null && holds(a, element) {
			return true
		}
	}
	return false
}
