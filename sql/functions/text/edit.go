package text

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// editFuncs build a string that can be longer than their arguments.
var editFuncs = []kernel.Func{
	{
		Name: "lpad", Doc: "Brings to a length by cutting the end, or by filling the start with spaces or a string.",
		Examples: []kernel.Example{
			{SQL: "lpad('42', 5, '0')", Result: "00042"},
			{SQL: "lpad('millrace', 4)", Result: "mill"},
		},
		Overloads: padding(lpad),
	},
	{
		Name: "rpad", Doc: "Brings to a length by cutting the end, or by filling it with spaces or a string.",
		Examples:  []kernel.Example{{SQL: "rpad('é', 6, 'xy')", Result: "éxyxyx"}},
		Overloads: padding(rpad),
	},
	{
		Name: "repeat", Doc: "The string n times over.",
		Examples:  []kernel.Example{{SQL: "repeat('ab', 3)", Result: "ababab"}},
		Overloads: []kernel.Overload{kernel.Append2(repeat)},
	},
	{
		Name: "replace", Doc: "Replaces each occurrence of the second string with the third.",
		Examples:  []kernel.Example{{SQL: "replace('a-b-c', '-', '::')", Result: "a::b::c"}},
		Overloads: []kernel.Overload{kernel.Append3(replace)},
	},
	{
		Name: "overlay", Doc: "Puts a string in place of as many characters, or of a given number, from a position.",
		Examples: []kernel.Example{{SQL: "overlay('mxxxrace' PLACING 'ill' FROM 2)", Result: "millrace"}},
		Overloads: []kernel.Overload{
			kernel.Append3(func(dst []byte, s, placed string, from int32) ([]byte, error) {
				return overlay(dst, s, placed, from, charLength(placed))
			}),
			kernel.StrictRowwise(overlayFor, types.Text, types.Text, types.Text, types.Int4, types.Int4),
		},
	},
	{
		Name: "translate",
		Doc: "Replaces each character of the second string with its counterpart in the third, " +
			"or removes it if it has none.",
		Examples:  []kernel.Example{{SQL: "translate('écluse', 'ésu', 'ez')", Result: "eclze"}},
		Overloads: []kernel.Overload{kernel.Append3(translate).AsTotal()},
	},
}

func padding(pad func(dst []byte, s string, length int32, fill string) ([]byte, error)) []kernel.Overload {
	withSpaces := func(dst []byte, s string, length int32) ([]byte, error) { return pad(dst, s, length, " ") }
	return []kernel.Overload{kernel.Append2(withSpaces), kernel.Append3(pad)}
}

func lpad(dst []byte, s string, length int32, fill string) ([]byte, error) {
	dst, err := appendFill(dst, s, length, fill)
	return append(dst, left(s, max(length, 0))...), err
}

func rpad(dst []byte, s string, length int32, fill string) ([]byte, error) {
	return appendFill(append(dst, left(s, max(length, 0))...), s, length, fill)
}

// appendFill appends as many characters of fill, over and over, as s lacks of the length.
func appendFill(dst []byte, s string, length int32, fill string) ([]byte, error) {
	if length <= charLength(s) || fill == "" {
		return dst, nil
	}
	if length > maxLength/utf8.UTFMax {
		return nil, errTooLong
	}
	missing, each := length-charLength(s), charLength(fill)
	dst, err := repeat(dst, fill, missing/each)
	return append(dst, left(fill, missing%each)...), err
}

func overlay(dst []byte, s, placed string, from, length int32) ([]byte, error) {
	if from <= 0 {
		return nil, errNegativeLength
	}
	resume, err := types.NarrowInt[int32](int64(from) + int64(length))
	return append(append(append(dst, left(s, from-1)...), placed...), substrFrom(s, resume)...), err
}

func overlayFor(out *batch.Builder, args []types.Datum) error {
	from, length := types.ValueOf[int32](args[2]), types.ValueOf[int32](args[3])
	buffer, err := overlay(out.Buffer(), args[0].Stored, args[1].Stored, from, length)
	if err == nil {
		out.Commit(buffer)
	}
	return err
}

func repeat(dst []byte, s string, times int32) ([]byte, error) {
	length := len(s) * int(max(times, 0))
	if length > maxLength {
		return nil, errTooLong
	}
	dst = slices.Grow(dst, length)
	for end := len(dst) + length; len(dst) < end; {
		dst = append(dst, s...)
	}
	return dst, nil
}

func replace(dst []byte, s, from, to string) ([]byte, error) {
	if from == "" {
		return append(dst, s...), nil
	}
	// Counting the occurrences is a second pass, so it is done only if the worst case would be too long.
	growth := len(to) - len(from)
	if len(s)*(1+growth) > maxLength && len(s)+growth*strings.Count(s, from) > maxLength {
		return nil, errTooLong
	}
	for {
		before, after, found := strings.Cut(s, from)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		dst, s = append(dst, to...), after
	}
}

func translate(dst []byte, s, from, to string) ([]byte, error) {
	for _, r := range s {
		at := strings.IndexRune(from, r)
		if at < 0 {
			dst = utf8.AppendRune(dst, r)
			continue
		}
		counterparts := to[types.CharOffset(to, utf8.RuneCountInString(from[:at])):]
		dst = append(dst, left(counterparts, 1)...)
	}
	return dst, nil
}
