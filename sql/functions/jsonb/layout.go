package jsonb

import (
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// layoutFuncs write a whole document anew.
var layoutFuncs = []kernel.Func{
	{
		Name: "jsonb_strip_nulls", Doc: "Drops the members of objects, at any depth, whose value is null.",
		Examples:  []kernel.Example{{SQL: `jsonb_strip_nulls('[{"a": null, "b": 1}, null]')`, Result: `[{"b": 1}, null]`}},
		Overloads: []kernel.Overload{rewriting[types.JSONB](layout{comma: ", ", colon: ": ", stripNulls: true})},
	},
	{
		Name: "json_strip_nulls", Doc: "`jsonb_strip_nulls` for json, which also loses its white space.",
		Examples:  []kernel.Example{{SQL: `json_strip_nulls('{"a": null, "b": 1}')`, Result: `{"b":1}`}},
		Overloads: []kernel.Overload{rewriting[types.JSON](layout{comma: ",", colon: ":", stripNulls: true})},
	},
	{
		Name: "jsonb_pretty", Doc: "The document as indented text.",
		Examples: []kernel.Example{{SQL: `replace(jsonb_pretty('[1]'), chr(10), '/')`, Result: "[/    1/]"}},
		Overloads: []kernel.Overload{
			rewriting[types.JSONB](layout{comma: ",", colon: ": ", indent: "    "}).Returning(types.Text),
		},
	},
}

// maxLength is the most bytes that PostgreSQL lets a value have.
const maxLength = 1<<30 - 5

var errTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large")

type layout struct {
	comma, colon, indent string
	stripNulls           bool
	// limit is the length that the output may reach.
	limit int
}

func rewriting[D document](style layout) kernel.Overload {
	return kernel.Append1(func(dst []byte, j D) ([]byte, error) {
		l := style
		l.limit = len(dst) + maxLength
		return l.append(dst, types.JSON(trimmed(j)), 0)
	}).Returning(types.KindFor[D]())
}

func (l *layout) append(dst []byte, j types.JSON, depth int) (_ []byte, err error) {
	switch {
	case len(dst) > l.limit:
		return nil, errTooLong
	case j[0] == '"':
		return types.AppendJSONB(dst, string(j))
	case types.JSONB(j).IsScalar():
		return append(dst, j...), nil
	}
	dst = append(dst, j[0])
	parts := enter(j)
	for part := parts.next(); part != missing && err == nil; part = parts.next() {
		if j[0] == '[' {
			dst, err = l.append(l.newLine(separate(dst, l.comma), depth+1), part, depth+1)
		} else if value := parts.next(); !l.stripNulls || value != "null" {
			dst, err = l.appendMember(l.newLine(separate(dst, l.comma), depth+1), part, value, depth+1)
		}
	}
	return append(l.newLine(dst, depth), j[len(j)-1]), err
}

func (l *layout) appendMember(dst []byte, key, value types.JSON, depth int) ([]byte, error) {
	dst, err := l.append(dst, key, depth)
	if err != nil {
		return nil, err
	}
	return l.append(append(dst, l.colon...), value, depth)
}

func (l *layout) newLine(dst []byte, depth int) []byte {
	if l.indent != "" {
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, l.indent...)
		}
	}
	return dst
}
