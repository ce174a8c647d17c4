package types

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The characters that have a one-letter escape, and those letters.
const (
	jsonEscaped       = "\"\\\b\f\n\r\t"
	jsonEscapeLetters = `"\bfnrt`
)

const jsonUnitLength = len(`\u0000`)

// AppendJSONString appends s as a JSON string, escaping only what must be escaped.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for {
		plain := jsonPlainLength(s)
		dst = append(dst, s[:plain]...)
		if plain == len(s) {
			return append(dst, '"')
		}
		dst, s = appendJSONRune(dst, rune(s[plain])), s[plain+1:]
	}
}

// jsonPlainLength counts the leading bytes that stand for themselves within a JSON string.
func jsonPlainLength(s string) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; n+8 <= len(s); n += 8 {
		b := s[n : n+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// An ASCII byte borrows if it is below a space, or is zero once a quote or backslash is cancelled.
		borrows := (word - ones*' ') | (word ^ ones*'"' - ones) | (word ^ ones*'\\' - ones)
		if borrows&^word&highBits != 0 {
			break
		}
	}
	for n < len(s) && !needsJSONEscape(rune(s[n])) {
		n++
	}
	return n
}

func needsJSONEscape(r rune) bool { return r < ' ' || r == '"' || r == '\\' }

func appendJSONRune(dst []byte, r rune) []byte {
	if !needsJSONEscape(r) {
		return utf8.AppendRune(dst, r)
	}
	if i := strings.IndexByte(jsonEscaped, byte(r)); i >= 0 {
		return append(dst, '\\', jsonEscapeLetters[i])
	}
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', '0', '0', hex[r>>4], hex[r&0xf])
}

// decodeJSONEscape reads the escape at the start of s, which has at least one byte after the backslash.
func decodeJSONEscape(s string) (r rune, size int, err error) {
	switch i := strings.IndexByte(jsonEscapeLetters, s[1]); {
	case i >= 0:
		return rune(jsonEscaped[i]), 2, nil
	case s[1] == '/':
		return '/', 2, nil
	case s[1] == 'u':
		return decodeJSONCodePoint(s)
	}
	letter, _ := utf8.DecodeRuneInString(s[1:])
	return 0, 0, errJSONSyntax.Detailf(`Escape sequence "\%c" is invalid.`, letter)
}

func decodeJSONCodePoint(s string) (r rune, size int, err error) {
	const firstLowSurrogate = 0xdc00
	first, err := decodeJSONUnit(s)
	switch {
	case err != nil:
		return 0, 0, err
	case first == 0:
		return 0, 0, pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence").
			Detailf(`\u0000 cannot be converted to text.`)
	case !utf16.IsSurrogate(first):
		return first, jsonUnitLength, nil
	}
	if rest := s[jsonUnitLength:]; first < firstLowSurrogate && strings.HasPrefix(rest, `\u`) {
		second, err := decodeJSONUnit(rest)
		if r = utf16.DecodeRune(first, second); err != nil || r != utf8.RuneError {
			return r, 2 * jsonUnitLength, err
		}
	}
	return 0, 0, errJSONSyntax.Detailf("Unicode low surrogate must follow a high surrogate.")
}

func decodeJSONUnit(s string) (rune, error) {
	if len(s) >= jsonUnitLength {
		if unit, err := strconv.ParseUint(s[2:jsonUnitLength], 16, 16); err == nil {
			return rune(unit), nil
		}
	}
	return 0, errJSONSyntax.Detailf(`"\u" must be followed by four hexadecimal digits.`)
}
