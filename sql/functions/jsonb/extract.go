package jsonb

import (
	"strconv"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var extractFuncs = []kernel.Func{
	{
		Name: "->",
		Doc:  "An object's field or an array's element, or NULL. Indexes count from 0, or back from −1.",
		Examples: []kernel.Example{
			{SQL: `'{"a": {"b": "x"}}'::jsonb -> 'a'`, Result: `{"b": "x"}`},
			{SQL: `'[1, 2, "x"]'::jsonb -> -1`, Result: `"x"`},
			{SQL: `'{"a": 1}'::jsonb -> 'b'`, Result: "NULL"},
		},
		Overloads: []kernel.Overload{asJSONB(field), asJSONB(element)},
	},
	{
		Name: "->>", Doc: "`->` as text: a string loses its quotes, and JSON's null is NULL.",
		Examples: []kernel.Example{
			{SQL: `'{"a": "say \"hi\""}'::jsonb ->> 'a'`, Result: `say "hi"`},
			{SQL: `'[null]'::jsonb ->> 0`, Result: "NULL"},
		},
		Overloads: []kernel.Overload{asText(field), asText(element)},
	},
	{
		Name: "jsonb_extract_path", Doc: "The value at the end of a path of keys and indexes, or NULL.",
		Examples:  []kernel.Example{{SQL: `jsonb_extract_path('{"a": [1, "x"]}', 'a', '1')`, Result: `"x"`}},
		Overloads: []kernel.Overload{alongPath(types.JSONBKind, appendPart)},
	},
	{
		Name: "jsonb_extract_path_text", Doc: "`jsonb_extract_path` as text, in the way of `->>`.",
		Examples:  []kernel.Example{{SQL: `jsonb_extract_path_text('{"a": [1, "x"]}', 'a', '1')`, Result: "x"}},
		Overloads: []kernel.Overload{alongPath(types.Text, appendPartText)},
	},
}

// missing is what a search gives when it finds nothing. No document is empty.
const missing types.JSONB = ""

func field(j types.JSONB, name string) types.JSONB {
	if j.Type() == types.JSONObject {
		for key, value := range j.Members() {
			if key.Spells(name) {
				return value
			}
		}
	}
	return missing
}

// element treats a scalar as an array of itself, as PostgreSQL does.
func element(j types.JSONB, index int32) types.JSONB {
	if j.IsScalar() && (index == 0 || index == -1) {
		return j
	}
	if j.Type() != types.JSONArray {
		return missing
	}
	if index < 0 {
		index += countElements(j)
	}
	var at int32
	for value := range j.Elements() {
		if at == index {
			return value
		}
		at++
	}
	return missing
}

// child takes one step of a path, which within an array must be a number.
func child(j types.JSONB, step string) types.JSONB {
	if j.Type() != types.JSONArray {
		return field(j, step)
	}
	index, err := strconv.ParseInt(strings.TrimLeft(step, " \t\n\v\f\r"), 10, 32)
	if err != nil {
		return missing
	}
	return element(j, int32(index))
}

func appendPart(dst []byte, part types.JSONB) ([]byte, error) {
	if part == missing {
		return nil, kernel.ErrNull
	}
	return append(dst, part...), nil
}

func appendPartText(dst []byte, part types.JSONB) ([]byte, error) {
	if part == missing || part.Type() == types.JSONNull {
		return nil, kernel.ErrNull
	}
	return part.AppendUnquoted(dst), nil
}

func asJSONB[K string | int32](find func(types.JSONB, K) types.JSONB) kernel.Overload {
	body := func(dst []byte, j types.JSONB, key K) ([]byte, error) { return appendPart(dst, find(j, key)) }
	return kernel.Append2(body).Returning(types.JSONBKind).AsTotal()
}

func asText[K string | int32](find func(types.JSONB, K) types.JSONB) kernel.Overload {
	body := func(dst []byte, j types.JSONB, key K) ([]byte, error) { return appendPartText(dst, find(j, key)) }
	return kernel.Append2(body).AsTotal()
}

func alongPath(result types.Kind, emit func(dst []byte, part types.JSONB) ([]byte, error)) kernel.Overload {
	extract := func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(result, kernel.Present(args, rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) { return emit(dst, follow(args[0], args[1:], row)) })
	}
	return kernel.Overload{
		Args: []types.Kind{types.JSONBKind, types.Text}, Variadic: true, Result: result, Total: true,
		Bind: func(kernel.Call) kernel.Kernel { return extract },
	}
}

func follow(documents *batch.Vector, path []*batch.Vector, row int) types.JSONB {
	at := func(arg *batch.Vector) string { return arg.StringAt(min(row, arg.Len-1)) } // a constant has one row
	part := types.JSONB(at(documents))
	for i := 0; i < len(path) && part != missing; i++ {
		part = child(part, at(path[i]))
	}
	return part
}
