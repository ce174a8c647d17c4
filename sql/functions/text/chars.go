package text

import (
	"crypto/md5"
	"encoding/hex"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/text/regex"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// charFuncs count, convert and reorder the characters of one string.
var charFuncs = []kernel.Func{
	lengthFunc("length"), lengthFunc("char_length"), lengthFunc("character_length"),
	{
		Name: "octet_length", Doc: "The number of bytes in UTF-8.",
		Examples:  []kernel.Example{{SQL: "octet_length('écluse')", Result: "7"}},
		Overloads: []kernel.Overload{kernel.Total1(func(s string) int32 { return int32(len(s)) })},
	},
	{
		Name: "bit_length", Doc: "The number of bits in UTF-8.",
		Examples:  []kernel.Example{{SQL: "bit_length('écluse')", Result: "56"}},
		Overloads: []kernel.Overload{kernel.Strict1(bitLength)},
	},
	{
		Name: "lower", Doc: "Converts to lower case.",
		Examples:  []kernel.Example{{SQL: "lower('ÉCLUSE 4')", Result: "écluse 4"}},
		Overloads: casing('A', unicode.LowerCase),
	},
	{
		Name: "upper", Doc: "Converts to upper case.",
		Examples:  []kernel.Example{{SQL: "upper('écluse straße')", Result: "ÉCLUSE STRAßE"}},
		Overloads: casing('a', unicode.UpperCase),
	},
	{
		Name: "initcap", Doc: "Capitalizes each run of letters and digits.",
		Examples:  []kernel.Example{{SQL: "initcap('mill-RACE 2nd')", Result: "Mill-Race 2nd"}},
		Overloads: converting(appendInitcap),
	},
	{
		Name: "reverse", Doc: "The characters in reverse order.",
		Examples:  []kernel.Example{{SQL: "reverse('écluse')", Result: "esulcé"}},
		Overloads: converting(appendReverse),
	},
	{
		Name: "md5", Doc: "The MD5 hash, in hexadecimal.",
		Examples:  []kernel.Example{{SQL: "md5('abc')", Result: "900150983cd24fb0d6963f7d28e17f72"}},
		Overloads: converting(appendMD5),
	},
	{
		Name: "ascii", Doc: "The code point of the first character, or 0 for an empty string.",
		Examples:  []kernel.Example{{SQL: "ascii('é')", Result: "233"}},
		Overloads: []kernel.Overload{kernel.Total1(firstCodePoint)},
	},
	{
		Name: "chr", Doc: "The character with a code point.",
		Examples:  []kernel.Example{{SQL: "chr(233)", Result: "é"}},
		Overloads: []kernel.Overload{kernel.Append1(chr)},
	},
}

func lengthFunc(name string) kernel.Func {
	return kernel.Func{
		Name: name, Doc: "The number of characters.",
		Examples:  []kernel.Example{{SQL: name + "('écluse')", Result: "6"}},
		Overloads: []kernel.Overload{kernel.Total1(charLength).With(whenASCII(byteLengths))},
	}
}

func bitLength(s string) (int32, error) { return types.NarrowInt[int32](8 * int64(len(s))) }

func converting(convert func(dst []byte, s string) []byte) []kernel.Overload {
	body := func(dst []byte, s string) ([]byte, error) { return convert(dst, s), nil }
	return []kernel.Overload{kernel.Append1(body).AsTotal()}
}

// letters counts those of ASCII in one case.
const letters = 26

// casing converts to a case. The ASCII letters that must change start at firstLetter.
func casing(firstLetter byte, letterCase int) []kernel.Overload {
	body := func(dst []byte, s string) ([]byte, error) { return appendCased(dst, s, firstLetter, letterCase), nil }
	shortcut := whenASCII(func(v *batch.Vector) *batch.Vector { return recased(v, firstLetter) })
	return []kernel.Overload{kernel.Append1(body).AsTotal().With(shortcut)}
}

func appendCased(dst []byte, s string, firstLetter byte, letterCase int) []byte {
	for _, r := range s {
		switch c := byte(r); {
		case r >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, unicode.To(letterCase, r))
		case c-firstLetter < letters:
			dst = append(dst, c^('a'-'A'))
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

func appendInitcap(dst []byte, s string) []byte {
	letterCase := unicode.UpperCase
	for _, r := range s {
		dst = utf8.AppendRune(dst, unicode.To(letterCase, r))
		letterCase = unicode.UpperCase
		if regex.IsAlnum(r) {
			letterCase = unicode.LowerCase
		}
	}
	return dst
}

func appendReverse(dst []byte, s string) []byte {
	for s != "" {
		_, size := utf8.DecodeLastRuneInString(s)
		dst, s = append(dst, s[len(s)-size:]...), s[:len(s)-size]
	}
	return dst
}

func appendMD5(dst []byte, s string) []byte {
	sum := md5.Sum(unsafe.Slice(unsafe.StringData(s), len(s)))
	return hex.AppendEncode(dst, sum[:])
}

func firstCodePoint(s string) int32 {
	if s == "" {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func chr(dst []byte, point int32) ([]byte, error) {
	switch {
	case point < 0:
		return nil, pgerr.New(pgerr.InvalidParameterValue, "character number must be positive")
	case point == 0:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted")
	case point > unicode.MaxRune:
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", point)
	case !utf8.ValidRune(point):
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", point)
	}
	return utf8.AppendRune(dst, point), nil
}
