package types

import (
	"iter"
	"strings"
)

// The methods of JSONB walk the stored text in place. They rely on its being what AppendJSONB wrote: valid,
// with exactly one space after each comma and colon and none elsewhere. Every part is then a JSONB too.

// JSONType is the type of a JSON value. Values of different types sort in this order.
type JSONType uint8

// The types.
const (
	JSONNull JSONType = iota + 1
	JSONString
	JSONNumber
	JSONBoolean
	JSONArray
	JSONObject
)

// String returns the name that jsonb_typeof gives.
func (t JSONType) String() string {
	return [...]string{
		JSONNull: "null", JSONString: "string", JSONNumber: "number",
		JSONBoolean: "boolean", JSONArray: "array", JSONObject: "object",
	}[t]
}

// jsonSeparator is the length of both ", " and ": ".
const jsonSeparator = 2

// Type returns the type of the outermost value.
func (j JSONB) Type() JSONType {
	switch j[0] {
	case '{':
		return JSONObject
	case '[':
		return JSONArray
	case '"':
		return JSONString
	case 't', 'f':
		return JSONBoolean
	case 'n':
		return JSONNull
	}
	return JSONNumber
}

// IsScalar reports whether the value is neither an array nor an object.
func (j JSONB) IsScalar() bool { return j.Type() < JSONArray }

// Elements yields the values of an array.
func (j JSONB) Elements() iter.Seq[JSONB] {
	return func(yield func(JSONB) bool) {
		for at := 1; at < len(j)-1; {
			end := j.skip(at)
			if !yield(j[at:end]) {
				return
			}
			at = end + jsonSeparator
		}
	}
}

// Members yields the keys of an object, which are JSON strings, with their values.
func (j JSONB) Members() iter.Seq2[JSONB, JSONB] {
	return func(yield func(key, value JSONB) bool) {
		for at := 1; at < len(j)-1; {
			colon := j.skipString(at)
			end := j.skip(colon + jsonSeparator)
			if !yield(j[at:colon], j[colon+jsonSeparator:end]) {
				return
			}
			at = end + jsonSeparator
		}
	}
}

// Spells reports whether the value is the JSON string that stands for s.
func (j JSONB) Spells(s string) bool {
	// Escapes only make a string longer.
	if len(j) < len(s)+len(`""`) || j.Type() != JSONString {
		return false
	}
	if body := string(j[1 : len(j)-1]); len(body) == len(s) {
		return body == s && strings.IndexByte(body, '\\') < 0
	}
	var scratch [64]byte
	return strings.IndexByte(string(j), '\\') >= 0 && string(j.AppendUnquoted(scratch[:0])) == s
}

// AppendUnquoted appends the characters of a string, or the JSON text of any other value.
func (j JSONB) AppendUnquoted(dst []byte) []byte {
	if j.Type() != JSONString {
		return append(dst, j...)
	}
	for rest := string(j[1 : len(j)-1]); ; {
		escape := strings.IndexByte(rest, '\\')
		if escape < 0 {
			return append(dst, rest...)
		}
		r, size, _ := decodeJSONEscape(rest[escape:])
		dst = append(append(dst, rest[:escape]...), byte(r)) // only ASCII is stored escaped
		rest = rest[escape+size:]
	}
}

// skip returns the end of the value that starts at an offset within a container.
func (j JSONB) skip(at int) int {
	switch j[at] {
	case '"':
		return j.skipString(at)
	case '{', '[':
		return j.skipContainer(at)
	}
	for j[at] != ',' && j[at] != '}' && j[at] != ']' {
		at++
	}
	return at
}

func (j JSONB) skipString(at int) int {
	for {
		at += 1 + strings.IndexByte(string(j[at+1:]), '"')
		backslashes := 0
		for j[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

func (j JSONB) skipContainer(at int) int {
	for depth := 0; ; at++ {
		switch j[at] {
		case '"':
			at = j.skipString(at) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		}
	}
}
