package jsonb

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var comparisonFuncs = []kernel.Func{
	comparison("=", "Equal, whatever the order of keys or the scale of numbers.", "f",
		func(order int) bool { return order == 0 }),
	comparison("<>", "Not equal.", "t", func(order int) bool { return order != 0 }),
	comparison("<", "Less than: null, string, number, boolean, array, object; then by size; then part by part.", "t",
		func(order int) bool { return order < 0 }),
	comparison("<=", "Less than or equal.", "t", func(order int) bool { return order <= 0 }),
	comparison(">", "Greater than.", "f", func(order int) bool { return order > 0 }),
	comparison(">=", "Greater than or equal.", "f", func(order int) bool { return order >= 0 }),
	{
		Name: "?", Doc: "Whether a string is a key of an object, an element of an array, or the value itself.",
		Examples: []kernel.Example{
			{SQL: `'{"a": "b"}'::jsonb ? 'b'`, Result: "f"},
			{SQL: `'["a", "b"]'::jsonb ? 'b'`, Result: "t"},
		},
		Overloads: []kernel.Overload{kernel.Total2(exists)},
	},
	{
		Name: "?|", Doc: "Whether `?` holds for any of the strings.",
		Examples:  []kernel.Example{{SQL: `'{"a": 1}'::jsonb ?| '{a,b}'`, Result: "t"}},
		Overloads: []kernel.Overload{kernel.Total2(existsAny)},
	},
	{
		Name: "?&", Doc: "Whether `?` holds for all of the strings.",
		Examples:  []kernel.Example{{SQL: `'{"a": 1}'::jsonb ?& '{a,b}'`, Result: "f"}},
		Overloads: []kernel.Overload{kernel.Total2(existsAll)},
	},
	{
		Name: "@>", Doc: "Whether the first document has all that the second has, arrays counting as sets.",
		Examples:  []kernel.Example{{SQL: `'{"a": [1, 2], "b": 3}'::jsonb @> '{"a": [2.0]}'`, Result: "t"}},
		Overloads: []kernel.Overload{kernel.Total2(contains)},
	},
	{
		Name: "<@", Doc: "`@>` with its operands exchanged.",
		Examples:  []kernel.Example{{SQL: `'[1]'::jsonb <@ '[[1], 2]'`, Result: "f"}},
		Overloads: []kernel.Overload{kernel.Total2(func(a, b types.JSONB) bool { return contains(b, a) })},
	},
}

// comparison declares an operator that gives ascending when its left operand is the lesser.
func comparison(symbol, doc, ascending string, holds func(order int) bool) kernel.Func {
	return kernel.Func{
		Name: symbol, Doc: doc,
		Examples:  []kernel.Example{{SQL: "'[9]'::jsonb " + symbol + " '[1, 2]'", Result: ascending}},
		Overloads: []kernel.Overload{kernel.Total2(func(a, b types.JSONB) bool { return holds(a.Compare(b)) })},
	}
}

func exists(j types.JSONB, s string) bool {
	if j.Type() != types.JSONArray {
		return j.Spells(s) || field(j, s) != missing
	}
	for value := range j.Elements() {
		if value.Spells(s) {
			return true
		}
	}
	return false
}

func existsAny(j types.JSONB, keys types.Array) bool {
	for key := range keys.Elements() {
		if !key.Null && exists(j, key.Stored) {
			return true
		}
	}
	return false
}

func existsAll(j types.JSONB, keys types.Array) bool {
	for key := range keys.Elements() {
		if !key.Null && !exists(j, key.Stored) {
			return false
		}
	}
	return true
}

// contains is covers, except that an outermost array also contains a bare scalar.
func contains(whole, part types.JSONB) bool {
	if whole.Type() == types.JSONArray && part.IsScalar() {
		return anyElementCovers(whole, part)
	}
	return covers(whole, part)
}

func covers(whole, part types.JSONB) bool {
	if whole.Type() != part.Type() {
		return false
	}
	switch part.Type() {
	case types.JSONObject:
		return coversMembers(whole, part)
	case types.JSONArray:
		return coversElements(whole, part)
	case types.JSONNumber:
		return whole.Compare(part) == 0
	default:
		return whole == part
	}
}

func coversMembers(whole, part types.JSONB) bool {
	for key, value := range part.Members() {
		if !memberCovers(whole, key, value) {
			return false
		}
	}
	return true
}

func memberCovers(object, key, part types.JSONB) bool {
	for name, value := range object.Members() {
		if name == key {
			return covers(value, part)
		}
	}
	return false
}

func coversElements(whole, part types.JSONB) bool {
	for value := range part.Elements() {
		if !anyElementCovers(whole, value) {
			return false
		}
	}
	return true
}

func anyElementCovers(array, part types.JSONB) bool {
	for value := range array.Elements() {
		if covers(value, part) {
			return true
		}
	}
	return false
}
