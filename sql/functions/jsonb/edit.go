package jsonb

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var editFuncs = []kernel.Func{
	{
		Name: "-", Doc: "Deletes a key or several, the strings in an array that equal them, or the element at an index.",
		Examples: []kernel.Example{
			{SQL: `'{"a": 1, "b": 2}'::jsonb - 'a'`, Result: `{"b": 2}`},
			{SQL: `'[1, 2, 3]'::jsonb - -1`, Result: "[1, 2]"},
		},
		Overloads: []kernel.Overload{
			kernel.Append2(deleteKey).Returning(types.JSONBKind),
			kernel.Append2(deleteKeys).Returning(types.JSONBKind),
			kernel.Append2(deleteIndex).Returning(types.JSONBKind),
		},
	},
	{
		Name: "#-", Doc: "Deletes the value at the end of a path.",
		Examples:  []kernel.Example{{SQL: `'{"a": [1, 2]}'::jsonb #- '{a,0}'`, Result: `{"a": [2]}`}},
		Overloads: []kernel.Overload{kernel.Append2(deletePath).Returning(types.JSONBKind)},
	},
	{
		Name: "jsonb_set",
		Doc:  "Replaces the value at the end of a path. Unless the fourth argument is false, adds it if it is missing.",
		Examples: []kernel.Example{
			{SQL: `jsonb_set('{"a": [1]}', '{a,0}', '"x"')`, Result: `{"a": ["x"]}`},
			{SQL: `jsonb_set('{}', '{a}', '1', false)`, Result: "{}"},
		},
		Overloads: editing(set, map[bool]action{true: set, false: replace}),
	},
	{
		Name:      "jsonb_insert",
		Doc:       "Adds a key or an element at the end of a path: before what is there, or after if given true.",
		Examples:  []kernel.Example{{SQL: `jsonb_insert('[1, 3]', '{1}', '2')`, Result: "[1, 2, 3]"}},
		Overloads: editing(insertBefore, map[bool]action{true: insertAfter, false: insertBefore}),
	},
}

var (
	errDeleteScalar = pgerr.New(pgerr.InvalidParameterValue, "cannot delete from scalar")
	errDeleteObject = pgerr.New(pgerr.InvalidParameterValue, "cannot delete from object using integer index")
	errDeletePath   = pgerr.New(pgerr.InvalidParameterValue, "cannot delete path in scalar")
	errSetPath      = pgerr.New(pgerr.InvalidParameterValue, "cannot set path in scalar")
	errKeyExists    = pgerr.New(pgerr.InvalidParameterValue, "cannot replace existing key").
			Hintf("Try using the function jsonb_set to replace key value.")
	errRank = pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
)

// appendWithout copies a container, less the keys or elements that are unwanted.
func appendWithout(dst []byte, j types.JSONB, unwanted func(part types.JSONB, index int32) bool) ([]byte, error) {
	if j.IsScalar() {
		return nil, errDeleteScalar
	}
	dst = append(dst, j[0])
	parts := enter(j)
	for index, part := int32(0), parts.next(); part != missing; index, part = index+1, parts.next() {
		if j.Type() == types.JSONObject {
			if value := parts.next(); !unwanted(part, index) {
				dst = append(appendKey(dst, part), value...)
			}
		} else if !unwanted(part, index) {
			dst = appendElement(dst, part)
		}
	}
	return append(dst, j[len(j)-1]), nil
}

func appendKey(dst []byte, key types.JSONB) []byte {
	return append(append(separate(dst, ", "), key...), ": "...)
}

func deleteKey(dst []byte, j types.JSONB, key string) ([]byte, error) {
	return appendWithout(dst, j, func(part types.JSONB, _ int32) bool { return part.Spells(key) })
}

func deleteKeys(dst []byte, j types.JSONB, keys types.Array) ([]byte, error) {
	if keys.Rank() > 1 {
		return nil, errRank
	}
	return appendWithout(dst, j, func(part types.JSONB, _ int32) bool {
		return part.Type() == types.JSONString && existsAny(part, keys)
	})
}

func deleteIndex(dst []byte, j types.JSONB, index int32) ([]byte, error) {
	if j.Type() == types.JSONObject {
		return nil, errDeleteObject
	}
	if index < 0 && !j.IsScalar() {
		index += countParts(j)
	}
	return appendWithout(dst, j, func(_ types.JSONB, at int32) bool { return at == index })
}

func deletePath(dst []byte, j types.JSONB, path types.Array) ([]byte, error) {
	return edit{action: remove, path: path}.apply(dst, j)
}

// action is what happens at the end of a path. Those from set on add a value that is missing.
type action uint8

const (
	remove action = iota
	replace
	set
	insertBefore
	insertAfter
)

type edit struct {
	action action
	path   types.Array
	value  types.JSONB
}

// editing declares the forms without and with a fourth argument, which chooses the action.
func editing(usual action, chosen map[bool]action) []kernel.Overload {
	short := func(dst []byte, j types.JSONB, path types.Array, value types.JSONB) ([]byte, error) {
		return edit{usual, path, value}.apply(dst, j)
	}
	long := func(out *batch.Builder, args []types.Datum) error {
		e := edit{chosen[types.ValueOf[bool](args[3])], types.Array(args[1].Stored), types.JSONB(args[2].Stored)}
		buffer, err := e.apply(out.Buffer(), types.JSONB(args[0].Stored))
		if err == nil {
			out.Commit(buffer)
		}
		return err
	}
	return []kernel.Overload{
		kernel.Append3(short).Returning(types.JSONBKind),
		kernel.StrictRowwise(long, types.JSONBKind, types.JSONBKind, textArray, types.JSONBKind, types.Bool),
	}
}

func (e edit) apply(dst []byte, j types.JSONB) ([]byte, error) {
	switch {
	case e.path.Rank() > 1:
		return nil, errRank
	case j.IsScalar() && e.action == remove:
		return nil, errDeletePath
	case j.IsScalar():
		return nil, errSetPath
	case e.path.Len() == 0 || len(j) == len("[]") && e.action < set:
		return append(dst, j...), nil
	}
	edited, err := e.descend(dst, j, 0)
	if err != nil {
		return nil, err
	}
	return normalize(edited, len(dst))
}

// descend copies a value in which the path's step at a level is to be taken.
func (e edit) descend(dst []byte, j types.JSONB, level int) ([]byte, error) {
	switch step := e.path.At(level); {
	case step.Null:
		return nil, pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	case j.Type() == types.JSONObject:
		return e.inObject(dst, j, step.Stored, level)
	case j.Type() == types.JSONArray:
		return e.inArray(dst, j, step.Stored, level)
	}
	return append(dst, j...), nil
}

func (e edit) inObject(dst []byte, j types.JSONB, step string, level int) (_ []byte, err error) {
	last, found := level == e.path.Len()-1, false
	dst = append(dst, '{')
	for key, value := range j.Members() {
		chosen := key.Spells(step)
		switch found = found || chosen; {
		case !chosen:
			dst = append(appendKey(dst, key), value...)
		case !last:
			if dst, err = e.descend(appendKey(dst, key), value, level+1); err != nil {
				return nil, err
			}
		case e.action >= insertBefore:
			return nil, errKeyExists
		case e.action != remove:
			dst = append(appendKey(dst, key), e.value...)
		}
	}
	if last && !found && e.action >= set {
		dst = append(append(types.AppendJSONString(separate(dst, ","), step), ':'), e.value...)
	}
	return append(dst, '}'), nil
}

func (e edit) inArray(dst []byte, j types.JSONB, step string, level int) (_ []byte, err error) {
	index, ok := parseIndex(step)
	if !ok {
		return nil, pgerr.New(pgerr.InvalidTextRepresentation,
			`path element at position %d is not an integer: "%s"`, level+1, step)
	}
	if index < 0 {
		index += countParts(j)
	}
	last := level == e.path.Len()-1
	if dst = append(dst, '['); last && e.action >= set && index < 0 {
		dst = append(dst, e.value...)
	}
	for value := range j.Elements() {
		switch {
		case index != 0:
			dst = appendElement(dst, value)
		case last:
			dst = e.atElement(dst, value)
		default:
			if dst, err = e.descend(separate(dst, ","), value, level+1); err != nil {
				return nil, err
			}
		}
		index = max(index, -1) - 1
	}
	if last && e.action >= set && index >= 0 {
		dst = appendElement(dst, e.value)
	}
	return append(dst, ']'), nil
}

func (e edit) atElement(dst []byte, old types.JSONB) []byte {
	switch e.action {
	case remove:
		return dst
	case insertBefore:
		return appendElement(appendElement(dst, e.value), old)
	case insertAfter:
		return appendElement(appendElement(dst, old), e.value)
	}
	return appendElement(dst, e.value)
}

func appendElement(dst []byte, value types.JSONB) []byte {
	return append(separate(dst, ", "), value...)
}
