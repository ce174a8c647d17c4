package jsonb

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var buildFuncs = []kernel.Func{
	{
		Name: "to_json", Doc: "Any value as JSON: an array as an array, a row as an object, and a time in ISO 8601.",
		Examples:  []kernel.Example{{SQL: "to_json('2024-01-31 10:20'::timestamp)", Result: `"2024-01-31T10:20:00"`}},
		Overloads: []kernel.Overload{builder(types.JSONKind, kernel.AnyElement, toJSON)},
	},
	{
		Name: "to_jsonb", Doc: "`to_json` as jsonb.",
		Examples:  []kernel.Example{{SQL: "to_jsonb(1.50)", Result: "1.50"}},
		Overloads: []kernel.Overload{builder(types.JSONBKind, kernel.AnyElement, toJSON)},
	},
	{
		Name: "array_to_json", Doc: "`to_json` of an array, with a line for each element if the second argument is true.",
		Examples:  []kernel.Example{{SQL: "array_to_json(regexp_match('a', '(a)(b)?'))", Result: `["a",null]`}},
		Overloads: containerToJSON(kernel.AnyArray),
	},
	{
		Name: "row_to_json", Doc: "`to_json` of a row, with a line for each field if the second argument is true.",
		Examples:  []kernel.Example{{SQL: "row_to_json(ROW(1, 'a'))", Result: `{"f1":1,"f2":"a"}`}},
		Overloads: containerToJSON(types.RecordKind),
	},
	{
		Name: "json_build_array", Doc: "An array of the arguments, with null for NULL.",
		Examples:  []kernel.Example{{SQL: "json_build_array(1, 'a', NULL)", Result: `[1, "a", null]`}},
		Overloads: variadic(types.JSONKind, buildArray),
	},
	{
		Name: "jsonb_build_array", Doc: "`json_build_array` as jsonb.",
		Examples:  []kernel.Example{{SQL: "jsonb_build_array()", Result: "[]"}},
		Overloads: variadic(types.JSONBKind, buildArray),
	},
	{
		Name: "json_build_object", Doc: "An object of keys and values in turn, with null for NULL.",
		Examples:  []kernel.Example{{SQL: "json_build_object('b', 1, 2, true)", Result: `{"b" : 1, "2" : true}`}},
		Overloads: variadic(types.JSONKind, buildObject),
	},
	{
		Name: "jsonb_build_object", Doc: "`json_build_object` as jsonb.",
		Examples:  []kernel.Example{{SQL: "jsonb_build_object('b', 1, 'a', NULL)", Result: `{"a": null, "b": 1}`}},
		Overloads: variadic(types.JSONBKind, buildObject),
	},
	{
		Name: "json_object", Doc: "An object of strings, from an array of keys and values in turn or an array of each.",
		Examples:  []kernel.Example{{SQL: "json_object('{a,1,b,2}')", Result: `{"a" : "1", "b" : "2"}`}},
		Overloads: fromArrays(types.JSONKind),
	},
	{
		Name: "jsonb_object", Doc: "`json_object` as jsonb.",
		Examples:  []kernel.Example{{SQL: "jsonb_object('{a,b}', '{1,NULL}')", Result: `{"a": "1", "b": null}`}},
		Overloads: fromArrays(types.JSONBKind),
	},
}

// rowWriter appends a row's arguments as JSON.
type rowWriter func(dst []byte, args []*batch.Vector, row int) ([]byte, error)

// builder declares a function of one argument that gives json or jsonb, and sees NULLs.
func builder(result, arg types.Kind, bind func(kernel.Call) rowWriter) kernel.Overload {
	return kernel.Overload{Args: []types.Kind{arg}, Result: result, Bind: func(call kernel.Call) kernel.Kernel {
		write := bind(call)
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			return kernel.AppendRows(result, nil, rows, failures, func(dst []byte, row int) ([]byte, error) {
				total := 0
				for _, arg := range args {
					total += len(kernel.DatumAt(arg, row).Stored)
				}
				if total > maxLength {
					return nil, errTooLong
				}
				written, err := write(dst, args, row)
				if err != nil {
					return nil, err
				}
				return finish(result, written, len(dst))
			})
		}
	}}
}

// finish makes a value of a kind from the JSON that ends a buffer.
func finish(kind types.Kind, buffer []byte, from int) ([]byte, error) {
	switch {
	case kind == types.JSONBKind:
		return normalize(buffer, from)
	case len(buffer)-from > maxLength:
		return nil, errTooLong
	}
	return buffer, nil
}

func variadic(result types.Kind, bind func(kernel.Call) rowWriter) []kernel.Overload {
	none, some := builder(result, kernel.Any, bind), builder(result, kernel.Any, bind)
	none.Args, some.Variadic = nil, true
	return []kernel.Overload{none, some}
}

func encoders(call kernel.Call) []codec.Printer {
	all := make([]codec.Printer, len(call.Args))
	for i, arg := range call.Args {
		encode := Encoder(arg.Kind, call.Zone)
		all[i] = func(dst []byte, v *batch.Vector, row int) []byte { return encode(dst, v, kernel.RowOf(v, row)) }
	}
	return all
}

func isNull(arg *batch.Vector, row int) bool { return arg.IsNull(kernel.RowOf(arg, row)) }

func toJSON(call kernel.Call) rowWriter {
	encode := encoders(call)[0]
	return func(dst []byte, args []*batch.Vector, row int) ([]byte, error) {
		if isNull(args[0], row) {
			return nil, kernel.ErrNull
		}
		return encode(dst, args[0], row), nil
	}
}

func containerToJSON(container types.Kind) []kernel.Overload {
	withLines := kernel.PerCall(func(call kernel.Call) kernel.Overload {
		encoder := newNestedEncoder(call.Zone)
		return kernel.StrictRowwise(func(out *batch.Builder, args []types.Datum) error {
			separator := ","
			if types.ValueOf[bool](args[1]) {
				separator = ",\n "
			}
			out.Commit(encoder.append(out.Buffer(), args[0], separator))
			return nil
		}, types.JSONKind, container, types.Bool)
	})
	return []kernel.Overload{builder(types.JSONKind, container, toJSON), withLines}
}

func buildArray(call kernel.Call) rowWriter {
	encode := encoders(call)
	return func(dst []byte, args []*batch.Vector, row int) ([]byte, error) {
		dst = append(dst, '[')
		for i, arg := range args {
			dst = encode[i](separate(dst, ", "), arg, row)
		}
		return append(dst, ']'), nil
	}
}

var errKeyKind = pgerr.New(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")

func buildObject(call kernel.Call) rowWriter {
	encode := encoders(call)
	return func(dst []byte, args []*batch.Vector, row int) ([]byte, error) {
		if len(args)%2 != 0 {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "argument list must have even number of elements").
				Hintf("The arguments of %s_build_object() must consist of alternating keys and values.", call.Result)
		}
		dst = append(dst, '{')
		for i := 0; i < len(args); i += 2 {
			switch key := call.Args[i].Kind; {
			case isNull(args[i], row):
				return nil, nullKey(call.Result.Kind, i+1)
			case key == types.JSONKind || key == types.JSONBKind || key == types.RecordKind || key.IsArray():
				return nil, errKeyKind
			}
			dst = separate(dst, ", ")
			dst = quoteFrom(encode[i](dst, args[i], row), len(dst))
			dst = encode[i+1](append(dst, " : "...), args[i+1], row)
		}
		return append(dst, '}'), nil
	}
}

func nullKey(result types.Kind, argument int) error {
	if result == types.JSONBKind {
		return pgerr.New(pgerr.InvalidParameterValue, "argument %d: key must not be null", argument)
	}
	return pgerr.New(pgerr.InvalidParameterValue, "argument %d cannot be null", argument).
		Hintf("Object keys should be text.")
}

// quoteFrom makes a string of the scalar that ends a buffer.
func quoteFrom(buffer []byte, from int) []byte {
	if buffer[from] == '"' {
		return buffer
	}
	return append(slices.Insert(buffer, from, '"'), '"')
}

var (
	errOddElements = pgerr.New(pgerr.ArraySubscriptError, "array must have even number of elements")
	errColumns     = pgerr.New(pgerr.ArraySubscriptError, "array must have two columns")
	errMismatched  = pgerr.New(pgerr.ArraySubscriptError, "mismatched array dimensions")
	errNullKey     = pgerr.New(pgerr.NullValueNotAllowed, "null value not allowed for object key")
)

func fromArrays(result types.Kind) []kernel.Overload {
	alternating := func(dst []byte, pairs types.Array) ([]byte, error) {
		switch {
		case pairs.Rank() > 2:
			return nil, errRank
		case pairs.Rank() == 2 && pairs.Dimension(1).Length != 2:
			return nil, errColumns
		case pairs.Len()%2 != 0:
			return nil, errOddElements
		}
		both := pairs.Encoded()
		return appendObject(dst, result, &both, &both)
	}
	parallel := func(dst []byte, keys, values types.Array) ([]byte, error) {
		switch {
		case keys.Rank() > 1 || keys.Rank() != values.Rank():
			return nil, errRank
		case keys.Len() != values.Len():
			return nil, errMismatched
		}
		return appendObject(dst, result, new(keys.Encoded()), new(values.Encoded()))
	}
	return []kernel.Overload{kernel.Append1(alternating).Returning(result), kernel.Append2(parallel).Returning(result)}
}

// appendObject uses up encoded keys and values, which may be one list.
func appendObject(dst []byte, result types.Kind, keys, values *string) ([]byte, error) {
	object := append(dst, '{')
	for *keys != "" {
		var key, value types.Datum
		if key, *keys = types.CutDatum(types.Text, *keys); key.Null {
			return nil, errNullKey
		}
		object = append(types.AppendJSONString(separate(object, ", "), key.Stored), " : "...)
		if value, *values = types.CutDatum(types.Text, *values); value.Null {
			object = append(object, "null"...)
		} else {
			object = types.AppendJSONString(object, value.Stored)
		}
	}
	return finish(result, append(object, '}'), len(dst))
}
