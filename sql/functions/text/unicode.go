package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var unicodeFuncs = []kernel.Func{
	{
		Name: "normalize", Doc: "Converts to a Unicode normal form: `NFC`, the default, `NFD`, `NFKC` or `NFKD`.",
		Examples:  []kernel.Example{{SQL: "normalize('ﬁn', NFKC)", Result: "fin"}},
		Overloads: inNormalForm(norm.Form.String),
	},
	{
		Name: "is_normalized", Doc: "`IS NORMALIZED`: whether a string is in a Unicode normal form.",
		Examples:  []kernel.Example{{SQL: "'é' IS NFD NORMALIZED", Result: "f"}},
		Overloads: inNormalForm(norm.Form.IsNormalString),
	},
	{
		Name: "unistr", Doc: "Reads the escapes `\\XXXX`, `\\uXXXX`, `\\+XXXXXX`, `\\UXXXXXXXX` and `\\\\`.",
		Examples:  []kernel.Example{{SQL: `unistr('\00e9cluse')`, Result: "écluse"}},
		Overloads: []kernel.Overload{kernel.Append1(unistr)},
	},
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func inNormalForm[R string | bool](body func(norm.Form, string) R) []kernel.Overload {
	return []kernel.Overload{
		kernel.Total1(func(s string) R { return body(norm.NFC, s) }),
		kernel.Strict2(func(s, name string) (none R, _ error) {
			form, ok := normalForms[strings.ToUpper(name)]
			if !ok {
				return none, pgerr.New(pgerr.InvalidParameterValue, "invalid normalization form: %s", name)
			}
			return body(form, s), nil
		}),
	}
}

var (
	errUnicodeEscape = pgerr.New(pgerr.SyntaxError, "invalid Unicode escape").
				Hintf(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	errSurrogatePair = pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")
)

func unistr(dst []byte, s string) ([]byte, error) {
	for {
		plain, rest, found := strings.Cut(s, `\`)
		if dst = append(dst, plain...); !found {
			return dst, nil
		}
		r, rest, err := cutUnicodeEscape(rest)
		if err == nil && utf16.IsSurrogate(r) {
			r, rest, err = cutSecondSurrogate(r, rest)
		}
		if err != nil {
			return nil, err
		}
		dst, s = utf8.AppendRune(dst, r), rest
	}
}

func cutSecondSurrogate(first rune, s string) (r rune, rest string, err error) {
	if rest, found := strings.CutPrefix(s, `\`); found {
		second, rest, err := cutUnicodeEscape(rest)
		if r = utf16.DecodeRune(first, second); err != nil || r != utf8.RuneError {
			return r, rest, err
		}
	}
	return 0, "", errSurrogatePair
}

// cutUnicodeEscape reads what follows a backslash.
func cutUnicodeEscape(s string) (r rune, rest string, err error) {
	digits := 4
	if rest, found := strings.CutPrefix(s, `\`); found {
		return '\\', rest, nil
	} else if i := strings.Index("u+U", s[:min(1, len(s))]); s != "" && i >= 0 {
		digits, s = 4+2*i, s[1:]
	}
	point, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 32)
	switch {
	case err != nil || len(s) < digits:
		return 0, "", errUnicodeEscape
	case point == 0 || point > unicode.MaxRune:
		return 0, "", pgerr.New(pgerr.InvalidParameterValue, "invalid Unicode code point: %04X", point)
	}
	return rune(point), s[digits:], nil
}
