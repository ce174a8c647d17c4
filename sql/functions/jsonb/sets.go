package jsonb

import (
	"errors"
	"strings"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Sets lists the functions that give a row for each part of a document.
var Sets = []kernel.SetFunc{
	each("jsonb_each", storedJSONB, `a|"x"; b|null`, nonObject, nonObject),
	each("jsonb_each_text", jsonbText, "a|x; b|NULL", nonObject, nonObject),
	each("json_each", storedJSON, `b|null; a|"x"`, deconstructScalar, deconstructArray),
	each("json_each_text", jsonText, "b|NULL; a|x", deconstructScalar, deconstructArray),
	elements("jsonb_array_elements", storedJSONB, `"x"; null`, extractScalar, extractObject),
	elements("jsonb_array_elements_text", jsonbText, "x; NULL", extractScalar, extractObject),
	elements("json_array_elements", storedJSON, `"x"; null`, onScalar, nonArray),
	elements("json_array_elements_text", jsonText, "x; NULL", onScalar, nonArray),
	keys("jsonb_object_keys", jsonbText, "a; b"),
	keys("json_object_keys", jsonText, "b; a"),
}

// PostgreSQL's words for a document of the wrong type, with $ for the function's name.
const (
	nonObject         = "cannot call $ on a non-object"
	nonArray          = "cannot call $ on a non-array"
	onScalar          = "cannot call $ on a scalar"
	onArray           = "cannot call $ on an array"
	deconstructScalar = "cannot deconstruct a scalar"
	deconstructArray  = "cannot deconstruct an array as an object"
	extractScalar     = "cannot extract elements from a scalar"
	extractObject     = "cannot extract elements from an object"
)

const sampleObject = `{"b": null, "a": "x"}`

func each[D document](name string, out output[D], result, ifScalar, ifArray string) kernel.SetFunc {
	e := expansion[D]{name: name, of: types.JSONObject, out: out, ifScalar: ifScalar, ifOther: ifArray}
	return e.declare("Each member of an object.", sampleObject, result,
		types.Column{Name: "key", Type: types.Text.Type()}, types.Column{Name: "value", Type: out.kind.Type()})
}

func elements[D document](name string, out output[D], result, ifScalar, ifObject string) kernel.SetFunc {
	e := expansion[D]{name: name, of: types.JSONArray, out: out, ifScalar: ifScalar, ifOther: ifObject}
	return e.declare("Each element of an array.", `["x", null]`, result,
		types.Column{Name: "value", Type: out.kind.Type()})
}

func keys[D document](name string, out output[D], result string) kernel.SetFunc {
	e := expansion[D]{name: name, of: types.JSONObject, out: out, ifScalar: onScalar, ifOther: onArray}
	return e.declare("Each key of an object.", sampleObject, result, kernel.Lone(types.Text)...)
}

// expansion generates the parts of one type of container.
type expansion[D document] struct {
	name string
	of   types.JSONType
	// out is the form of the last column.
	out               output[D]
	ifScalar, ifOther string
	parts             cursor[D]
}

func (e expansion[D]) declare(doc, sample, result string, columns ...types.Column) kernel.SetFunc {
	return kernel.SetFunc{
		Name: e.name, Doc: doc, Examples: []kernel.Example{{SQL: e.name + "('" + sample + "')", Result: result}},
		Overloads: []kernel.SetOverload{{
			Args: []types.Kind{types.KindFor[D]()}, Columns: columns,
			Bind: func(kernel.Call) kernel.Generator { return new(e) },
		}},
	}
}

func (e *expansion[D]) Start(args []*batch.Vector, row int) error {
	j := D(stringAt(args[0], row))
	if typeOf(j) == e.of {
		e.parts = enter(j)
		return nil
	}
	message := e.ifOther
	if typeOf(j) < types.JSONArray {
		message = e.ifScalar
	}
	return pgerr.New(pgerr.InvalidParameterValue, "%s", strings.Replace(message, "$", e.name, 1))
}

func (e *expansion[D]) Next(columns []*batch.Builder) (bool, error) {
	first := e.parts.next()
	if first == missing {
		return false, nil
	}
	if e.of == types.JSONObject {
		if value := e.parts.next(); len(columns) == 2 {
			return e.emitMember(columns, first, value)
		}
	}
	return e.emit(columns[0], first)
}

func (e *expansion[D]) emitMember(columns []*batch.Builder, key, value D) (bool, error) {
	name, err := appendJSONText(columns[0].Buffer(), types.JSON(key))
	if err != nil {
		return false, err
	}
	emitted, err := e.emit(columns[1], value)
	if emitted {
		columns[0].Commit(name)
	}
	return emitted, err
}

func (e *expansion[D]) emit(column *batch.Builder, part D) (bool, error) {
	switch buffer, err := e.out.append(column.Buffer(), part); {
	case err == nil:
		column.Commit(buffer)
	case errors.Is(err, kernel.ErrNull):
		column.AppendNull()
	default:
		return false, err
	}
	return true, nil
}
