// Package jsonb declares the functions, operators and casts on JSON documents.
//
// A jsonb is stored as the text that PostgreSQL prints, and a json as it was written. Every part of either is a
// document too, so extracting one is a scan that ends in a slice: nothing is parsed or allocated. A function that
// makes a jsonb writes plain JSON, and leaves sorting the keys and checking the limits to the parser.
package jsonb

import (
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the family.
var Funcs = slices.Concat(extractFuncs, comparisonFuncs, documentFuncs, editFuncs, buildFuncs, layoutFuncs)

var textArray = types.ArrayOf(types.Text)

var documentFuncs = []kernel.Func{
	{
		Name: "jsonb_typeof", Doc: "One of `object`, `array`, `string`, `number`, `boolean` and `null`.",
		Examples:  []kernel.Example{{SQL: "jsonb_typeof('-1.5')", Result: "number"}},
		Overloads: []kernel.Overload{kernel.Total1(func(j types.JSONB) string { return j.Type().String() })},
	},
	{
		Name: "jsonb_array_length", Doc: "The number of elements in an array.",
		Examples:  []kernel.Example{{SQL: "jsonb_array_length('[1, [2, 3]]')", Result: "2"}},
		Overloads: []kernel.Overload{kernel.Strict1(arrayLength[types.JSONB])},
	},
	{
		Name: "json_typeof", Doc: "`jsonb_typeof` for json.",
		Examples:  []kernel.Example{{SQL: "json_typeof(' []')", Result: "array"}},
		Overloads: []kernel.Overload{kernel.Total1(func(j types.JSON) string { return typeOf(j).String() })},
	},
	{
		Name: "json_array_length", Doc: "`jsonb_array_length` for json.",
		Examples:  []kernel.Example{{SQL: "json_array_length('[1,[2,3]]')", Result: "2"}},
		Overloads: []kernel.Overload{kernel.Strict1(arrayLength[types.JSON])},
	},
	{
		Name: "||", Doc: "Merges two objects, the second winning. Anything else is joined as arrays.",
		Examples: []kernel.Example{
			{SQL: `'{"b": 1, "c": 2}'::jsonb || '{"a": 3, "c": 4}'`, Result: `{"a": 3, "b": 1, "c": 4}`},
			{SQL: `'[1]'::jsonb || '"x"'`, Result: `[1, "x"]`},
		},
		Overloads: []kernel.Overload{kernel.Append2(concat).Returning(types.JSONBKind)},
	},
}

var (
	errScalarLength = pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a scalar")
	errObjectLength = pgerr.New(pgerr.InvalidParameterValue, "cannot get array length of a non-array")
)

func arrayLength[D document](j D) (int32, error) {
	switch typeOf(j) {
	case types.JSONArray:
		return countParts(j), nil
	case types.JSONObject:
		return 0, errObjectLength
	}
	return 0, errScalarLength
}

func concat(dst []byte, a, b types.JSONB) ([]byte, error) {
	brackets := "[]"
	if a.Type() == types.JSONObject && b.Type() == types.JSONObject {
		brackets = "{}"
	}
	spliced := append(append(dst, brackets[0]), inside(a, brackets)...)
	if b = inside(b, brackets); b != "" {
		spliced = append(separate(spliced, ","), b...)
	}
	return normalize(append(spliced, brackets[1]), len(dst))
}

// normalize turns the JSON that ends a buffer, from an offset on, into jsonb.
func normalize(buffer []byte, from int) ([]byte, error) {
	both, err := types.AppendJSONB(buffer, view(buffer[from:]))
	return append(both[:from], both[len(buffer):]...), err
}

// view reads bytes as a string, which is good until they change.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// inside strips the brackets from a value that has them.
func inside(j types.JSONB, brackets string) types.JSONB {
	if j[0] == brackets[0] {
		return j[1 : len(j)-1]
	}
	return j
}
