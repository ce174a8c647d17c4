// Package jsonb declares the functions, operators and casts on JSON documents.
//
// A document is stored as the text that PostgreSQL prints, so every part of it is a document too, and
// extracting one is a scan that ends in a slice: nothing is parsed or allocated.
package jsonb

import (
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the family.
var Funcs = slices.Concat(extractFuncs, comparisonFuncs, documentFuncs)

var documentFuncs = []kernel.Func{
	{
		Name: "jsonb_typeof", Doc: "One of `object`, `array`, `string`, `number`, `boolean` and `null`.",
		Examples:  []kernel.Example{{SQL: "jsonb_typeof('-1.5')", Result: "number"}},
		Overloads: []kernel.Overload{kernel.Total1(func(j types.JSONB) string { return j.Type().String() })},
	},
	{
		Name: "jsonb_array_length", Doc: "The number of elements in an array.",
		Examples:  []kernel.Example{{SQL: "jsonb_array_length('[1, [2, 3]]')", Result: "2"}},
		Overloads: []kernel.Overload{kernel.Strict1(arrayLength)},
	},
	{
		Name: "||", Doc: "Merges two objects, the second winning. Anything else is joined as arrays.",
		Examples: []kernel.Example{
			{SQL: `'{"b": 1, "c": 2}'::jsonb || '{"a": 3, "c": 4}'`, Result: `{"a": 3, "b": 1, "c": 4}`},
			{SQL: `'[1]'::jsonb || '"x"'`, Result: `[1, "x"]`},
		},
		Overloads: []kernel.Overload{kernel.PerCall(concat)},
	},
}

var (
	errScalarLength = pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a scalar")
	errObjectLength = pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a non-array")
)

func arrayLength(j types.JSONB) (int32, error) {
	switch {
	case j.IsScalar():
		return 0, errScalarLength
	case j.Type() == types.JSONObject:
		return 0, errObjectLength
	}
	return countElements(j), nil
}

func countElements(array types.JSONB) (n int32) {
	for range array.Elements() {
		n++
	}
	return n
}

// concat splices the texts, and leaves sorting the keys and checking the limits to the parser.
func concat(kernel.Call) kernel.Overload {
	var spliced []byte
	return kernel.Append2(func(dst []byte, a, b types.JSONB) ([]byte, error) {
		brackets := "[]"
		if a.Type() == types.JSONObject && b.Type() == types.JSONObject {
			brackets = "{}"
		}
		a, b = inside(a, brackets), inside(b, brackets)
		spliced = append(append(spliced[:0], brackets[0]), a...)
		if a != "" && b != "" {
			spliced = append(spliced, ',')
		}
		spliced = append(append(spliced, b...), brackets[1])
		return types.AppendJSONB(dst, unsafe.String(&spliced[0], len(spliced)))
	}).Returning(types.JSONBKind)
}

// inside strips the brackets from a value that has them.
func inside(j types.JSONB, brackets string) types.JSONB {
	if j[0] == brackets[0] {
		return j[1 : len(j)-1]
	}
	return j
}
