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
		Overloads: []kernel.Overload{
			extracting(field, storedJSONB), extracting(element, storedJSONB),
			extracting(jsonField, storedJSON), extracting(jsonElement, storedJSON),
		},
	},
	{
		Name: "->>", Doc: "`->` as text: a string loses its quotes, and JSON's null is NULL.",
		Examples: []kernel.Example{
			{SQL: `'{"a": "say \"hi\""}'::jsonb ->> 'a'`, Result: `say "hi"`},
			{SQL: `'[null]'::jsonb ->> 0`, Result: "NULL"},
		},
		Overloads: []kernel.Overload{
			extracting(field, jsonbText), extracting(element, jsonbText),
			extracting(jsonField, jsonText), extracting(jsonElement, jsonText),
		},
	},
	{
		Name: "jsonb_extract_path", Doc: "The value at the end of a path of keys and indexes, or NULL.",
		Examples:  []kernel.Example{{SQL: `jsonb_extract_path('{"a": [1, "x"]}', 'a', '1')`, Result: `"x"`}},
		Overloads: []kernel.Overload{alongArguments(child, storedJSONB)},
	},
	{
		Name: "jsonb_extract_path_text", Doc: "`jsonb_extract_path` as text, in the way of `->>`.",
		Examples:  []kernel.Example{{SQL: `jsonb_extract_path_text('{"a": [1, "x"]}', 'a', '1')`, Result: "x"}},
		Overloads: []kernel.Overload{alongArguments(child, jsonbText)},
	},
	{
		Name: "json_extract_path", Doc: "`jsonb_extract_path` for json.",
		Examples:  []kernel.Example{{SQL: `json_extract_path('{"a": [1,2]}', 'a')`, Result: "[1,2]"}},
		Overloads: []kernel.Overload{alongArguments(jsonChild, storedJSON)},
	},
	{
		Name: "json_extract_path_text", Doc: "`jsonb_extract_path_text` for json.",
		Examples:  []kernel.Example{{SQL: `json_extract_path_text('{"a": "\u00e9"}', 'a')`, Result: "é"}},
		Overloads: []kernel.Overload{alongArguments(jsonChild, jsonText)},
	},
	{
		Name: "#>", Doc: "The value at the end of a path that is given as an array, or NULL.",
		Examples:  []kernel.Example{{SQL: `'{"a": [1, "x"]}'::jsonb #> '{a,1}'`, Result: `"x"`}},
		Overloads: []kernel.Overload{extracting(along(child), storedJSONB), extracting(along(jsonChild), storedJSON)},
	},
	{
		Name: "#>>", Doc: "`#>` as text, in the way of `->>`.",
		Examples:  []kernel.Example{{SQL: `'{"a": [1, "x"]}'::json #>> '{a,1}'`, Result: "x"}},
		Overloads: []kernel.Overload{extracting(along(child), jsonbText), extracting(along(jsonChild), jsonText)},
	},
}

// missing is what a search gives when it finds nothing. No document is empty.
const missing = ""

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
		index += countParts(j)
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
	if index, ok := parseIndex(step); ok {
		return element(j, index)
	}
	return missing
}

func parseIndex(step string) (int32, bool) {
	index, err := strconv.ParseInt(strings.TrimLeft(step, " \t\n\v\f\r"), 10, 32)
	return int32(index), err == nil
}

// output is a form in which a function gives the part that it found.
type output[D document] struct {
	kind   types.Kind
	append func(dst []byte, part D) ([]byte, error)
	total  bool
}

var (
	storedJSONB = output[types.JSONB]{types.JSONBKind, appendPart[types.JSONB], true}
	storedJSON  = output[types.JSON]{types.JSONKind, appendPart[types.JSON], true}
	jsonbText   = output[types.JSONB]{types.Text, appendPartText, true}
	jsonText    = output[types.JSON]{types.Text, appendJSONText, false}
)

func appendPart[D document](dst []byte, part D) ([]byte, error) {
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

func extracting[D document, K string | int32 | types.Array](find func(D, K) D, out output[D]) kernel.Overload {
	overload := kernel.Append2(func(dst []byte, j D, key K) ([]byte, error) { return out.append(dst, find(j, key)) })
	overload.Total = out.total
	return overload.Returning(out.kind)
}

func along[D document](child func(D, string) D) func(D, types.Array) D {
	return func(j D, path types.Array) D {
		j = trimmed(j)
		for step := range path.Elements() {
			if step.Null || j == missing {
				return missing
			}
			j = child(j, step.Stored)
		}
		return j
	}
}

func alongArguments[D document](child func(D, string) D, out output[D]) kernel.Overload {
	extract := func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
		return kernel.AppendRows(out.kind, kernel.Present(args, rows), rows, failures,
			func(dst []byte, row int) ([]byte, error) {
				part := D(stringAt(args[0], row))
				for i := 1; i < len(args) && part != missing; i++ {
					part = child(part, stringAt(args[i], row))
				}
				return out.append(dst, part)
			})
	}
	return kernel.Overload{
		Args: []types.Kind{types.KindFor[D](), types.Text}, Variadic: true, Result: out.kind, Total: out.total,
		Bind: func(kernel.Call) kernel.Kernel { return extract },
	}
}

func stringAt(arg *batch.Vector, row int) string { return arg.StringAt(kernel.RowOf(arg, row)) }
