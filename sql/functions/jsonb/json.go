package jsonb

import (
	"strings"

	"github.com/millrace-db/millrace/sql/types"
)

// The methods of types.JSONB rely on its exact spacing. What is here walks any valid JSON, a little more slowly.

type document interface{ types.JSON | types.JSONB }

func trimmed[D document](j D) D { return D(strings.TrimSpace(string(j))) }

func typeOf[D document](j D) types.JSONType { return types.JSONB(trimmed(j)).Type() }

// cursor steps through the elements of an array, or an object's keys and values in turn.
type cursor[D document] struct{ rest string }

func enter[D document](container D) cursor[D] { return cursor[D]{string(trimmed(container)[1:])} }

// next returns missing at the end.
func (c *cursor[D]) next() D {
	rest := c.rest
	for rest[0] <= ' ' || rest[0] == ',' || rest[0] == ':' {
		rest = rest[1:]
	}
	end := valueLength(rest)
	c.rest = rest[end:]
	return D(rest[:end])
}

// valueLength measures the value that begins what is left of a container.
func valueLength(s string) int {
	for at, depth := 0, 0; ; at++ {
		switch s[at] {
		case '"':
			for at++; s[at] != '"'; at++ {
				if s[at] == '\\' {
					at++
				}
			}
			if depth == 0 {
				return at + 1
			}
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth <= 0 {
				return at + 1 + depth
			}
		case ',', ' ', '\t', '\n', '\r':
			if depth == 0 {
				return at
			}
		}
	}
}

func countParts[D document](container D) (n int32) {
	for parts := enter(container); parts.next() != missing; {
		n++
	}
	return n
}

// jsonField takes the last of the members that share a name.
func jsonField(j types.JSON, name string) (found types.JSON) {
	if typeOf(j) != types.JSONObject {
		return missing
	}
	members := enter(j)
	for key := members.next(); key != missing; key = members.next() {
		if value := members.next(); jsonSpells(key, name) {
			found = value
		}
	}
	return found
}

func jsonSpells(key types.JSON, name string) bool {
	if !hasEscape(key) {
		return string(key[1:len(key)-1]) == name
	}
	text, err := appendJSONText(nil, key)
	return err == nil && string(text) == name
}

func hasEscape(j types.JSON) bool { return strings.IndexByte(string(j), '\\') >= 0 }

func jsonElement(j types.JSON, index int32) (found types.JSON) {
	if typeOf(j) != types.JSONArray {
		return missing
	}
	if index < 0 {
		index += countParts(j)
	}
	for elements := enter(j); index >= 0; index-- {
		if found = elements.next(); found == missing {
			break
		}
	}
	return found
}

func jsonChild(j types.JSON, step string) types.JSON {
	if typeOf(j) != types.JSONArray {
		return jsonField(j, step)
	}
	if index, ok := parseIndex(step); ok {
		return jsonElement(j, index)
	}
	return missing
}

// appendJSONText can fail, since json admits escapes that stand for no text, such as \u0000.
func appendJSONText(dst []byte, part types.JSON) ([]byte, error) {
	if part == missing || part[0] != '"' || !hasEscape(part) {
		return appendPartText(dst, types.JSONB(part))
	}
	stored, err := types.AppendJSONB(dst, string(part))
	if err != nil {
		return nil, err
	}
	both := types.JSONB(view(stored[len(dst):])).AppendUnquoted(stored)
	return append(both[:len(dst)], both[len(stored):]...), nil
}
