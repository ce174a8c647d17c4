package text

import (
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// sliceFuncs find or return a part of a string.
var sliceFuncs = []kernel.Func{
	{
		Name: "substr", Doc: "The characters from a position, counted from 1, to the end or for a length.",
		Examples: []kernel.Example{
			{SQL: "substr('millrace', 5)", Result: "race"},
			{SQL: "substr('millrace', -1, 4)", Result: "mi"},
		},
		Overloads: substrOverloads,
	},
	{
		Name: "substring", Doc: "The same as `substr`, also written with `FROM` and `FOR`.",
		Examples:  []kernel.Example{{SQL: "substring('millrace' FROM 2 FOR 3)", Result: "ill"}},
		Overloads: substrOverloads,
	},
	{
		Name: "left", Doc: "The first n characters or, if n is negative, all but the last −n.",
		Examples: []kernel.Example{
			{SQL: "left('écluse', 2)", Result: "éc"},
			{SQL: "left('écluse', -2)", Result: "éclu"},
		},
		Overloads: []kernel.Overload{kernel.Total2(left)},
	},
	{
		Name: "right", Doc: "The last n characters or, if n is negative, all but the first −n.",
		Examples: []kernel.Example{
			{SQL: "right('écluse', 2)", Result: "se"},
			{SQL: "right('écluse', -2)", Result: "luse"},
		},
		Overloads: []kernel.Overload{kernel.Total2(right)},
	},
	{
		Name: "strpos", Doc: "Where the second string first occurs in the first, counted from 1, or 0.",
		Examples:  []kernel.Example{{SQL: "strpos('écluse', 'l')", Result: "3"}},
		Overloads: []kernel.Overload{kernel.Total2(strpos)},
	},
	{
		Name: "position", Doc: "The same as `strpos`, written with `IN`.",
		Examples:  []kernel.Example{{SQL: "position('race' IN 'millrace')", Result: "5"}},
		Overloads: []kernel.Overload{kernel.Total2(strpos)},
	},
	{
		Name: "starts_with", Doc: "Whether the first string begins with the second.",
		Examples:  []kernel.Example{{SQL: "starts_with('millrace', 'mill')", Result: "t"}},
		Overloads: []kernel.Overload{kernel.Total2(strings.HasPrefix)},
	},
	{
		Name: "^@", Doc: "The same as `starts_with`.",
		Examples:  []kernel.Example{{SQL: "'millrace' ^@ 'race'", Result: "f"}},
		Overloads: []kernel.Overload{kernel.Total2(strings.HasPrefix)},
	},
	{
		Name: "btrim", Doc: "Removes spaces, or the given characters, from both ends. Also written `trim`.",
		Examples: []kernel.Example{
			{SQL: "btrim('xymillyx', 'xy')", Result: "mill"},
			{SQL: "trim('  mill ')", Result: "mill"},
		},
		Overloads: trimming(strings.Trim),
	},
	{
		Name: "ltrim", Doc: "Removes spaces, or the given characters, from the start.",
		Examples:  []kernel.Example{{SQL: "ltrim('00420', '0')", Result: "420"}},
		Overloads: trimming(strings.TrimLeft),
	},
	{
		Name: "rtrim", Doc: "Removes spaces, or the given characters, from the end.",
		Examples:  []kernel.Example{{SQL: "rtrim('00420', '0')", Result: "0042"}},
		Overloads: trimming(strings.TrimRight),
	},
	{
		Name: "split_part", Doc: "The nth field between delimiters, counted from the end if n is negative.",
		Examples: []kernel.Example{
			{SQL: "split_part('a/b/c', '/', 2)", Result: "b"},
			{SQL: "split_part('a/b/c', '/', -1)", Result: "c"},
		},
		Overloads: []kernel.Overload{kernel.Strict3(splitPart)},
	},
}

var substrOverloads = []kernel.Overload{kernel.Total2(substrFrom), kernel.Strict3(substr)}

var (
	errNegativeLength = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")
	errFieldZero      = pgerr.New(pgerr.InvalidParameterValue, "field position must not be zero")
)

func substrFrom(s string, start int32) string { return s[types.CharOffset(s, int(start)-1):] }

func substr(s string, start, length int32) (string, error) {
	if length < 0 {
		return "", errNegativeLength
	}
	s = substrFrom(s, start)
	// Positions before the first use up the length.
	return s[:types.CharOffset(s, int(length)+min(int(start)-1, 0))], nil
}

func left(s string, n int32) string {
	if n < 0 {
		n += charLength(s)
	}
	return s[:types.CharOffset(s, int(n))]
}

func right(s string, n int32) string {
	if n >= 0 {
		n -= charLength(s)
	}
	return s[types.CharOffset(s, -int(n)):]
}

func strpos(s, part string) int32 {
	at := strings.Index(s, part)
	if at < 0 {
		return 0
	}
	return charLength(s[:at]) + 1
}

func trimming(trim func(s, characters string) string) []kernel.Overload {
	return []kernel.Overload{kernel.Total1(func(s string) string { return trim(s, " ") }), kernel.Total2(trim)}
}

func splitPart(s, delimiter string, n int32) (string, error) {
	switch {
	case n == 0:
		return "", errFieldZero
	case delimiter == "" && (n == 1 || n == -1):
		return s, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int32(strings.Count(s, delimiter)) + 2
	}
	if len(delimiter) == 1 && n > 0 {
		s = afterNth(s, delimiter[0], int(n)-1)
		if end := strings.IndexByte(s, delimiter[0]); end >= 0 {
			s = s[:end]
		}
		return s, nil
	}
	for ; n > 0 && s != ""; n-- {
		field, rest, _ := strings.Cut(s, delimiter)
		if n == 1 {
			return field, nil
		}
		s = rest
	}
	return "", nil
}
