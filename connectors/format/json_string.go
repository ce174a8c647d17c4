package format

import (
	"bytes"
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The letters that may follow a backslash, besides u, and what each stands for.
const (
	escapeLetters = `"\/bfnrt`
	escapedBytes  = "\"\\/\b\f\n\r\t"
)

const unicodeEscapeSize = len(`\u0000`)

var errLoneSurrogate = pgerr.New(pgerr.InvalidTextRepresentation, "a Unicode surrogate lacks its other half")

// scanString reads a JSON string from just after its opening quote to just after its closing one.
func scanString(data []byte, i int) (end int, f form) {
	// high marks the bytes beyond ASCII, until one has been seen.
	f, high := clean, uint64(highBits)
	for {
		i = skipPlain(data, i, high)
		switch {
		case i >= len(data) || data[i] < ' ':
			return invalid, f
		case data[i] == '"':
			return i + 1, f
		case data[i] == '\\':
			if i, f = scanEscape(data, i), escaped; i == invalid {
				return invalid, f
			}
		case data[i] >= utf8.RuneSelf:
			i, f, high = i+1, max(f, raw), 0
		default:
			i++
		}
	}
}

// skipPlain passes over whole words until it finds one of stringStops.
func skipPlain(data []byte, i int, high uint64) int {
	for ; i+wordSize <= len(data); i += wordSize {
		if marks := stringStops(wordAt(data, i), high); marks != 0 {
			return i + firstMarked(marks)
		}
	}
	return i
}

// stringStops marks quotes, backslashes and control characters, and the bytes whose high bit is in high.
func stringStops(word, high uint64) uint64 {
	// Flipping bit 1 keeps the control characters below a space, and makes a quote the very next value.
	quoteOrControl := (word ^ 0x02*eachByte) - (' '+1)*eachByte
	backslash := (word ^ '\\'*eachByte) - eachByte
	return (quoteOrControl|backslash)&^word&highBits | word&high
}

func scanEscape(data []byte, i int) int {
	if i+1 < len(data) && strings.IndexByte(escapeLetters, data[i+1]) >= 0 {
		return i + 2
	}
	if _, ok := unicodeEscape(data[i:]); ok {
		return i + unicodeEscapeSize
	}
	return invalid
}

// unicodeEscape reads the \uXXXX that text starts with, if it does.
func unicodeEscape(text []byte) (r rune, ok bool) {
	if len(text) < unicodeEscapeSize || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], text[2:unicodeEscapeSize])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

// appendUnescaped appends the content of a string that scanString accepted. Half a surrogate pair is an
// error, as in PostgreSQL, where JSON libraries would silently replace it.
func appendUnescaped(dst, spelt []byte) ([]byte, error) {
	for {
		i := bytes.IndexByte(spelt, '\\')
		if i < 0 {
			return append(dst, spelt...), nil
		}
		dst, spelt = append(dst, spelt[:i]...), spelt[i:]
		r, ok := unicodeEscape(spelt)
		if !ok {
			dst, spelt = append(dst, escapedBytes[strings.IndexByte(escapeLetters, spelt[1])]), spelt[2:]
			continue
		}
		spelt = spelt[unicodeEscapeSize:]
		if utf16.IsSurrogate(r) {
			low, ok := unicodeEscape(spelt)
			if r = utf16.DecodeRune(r, low); !ok || r == utf8.RuneError {
				return dst, errLoneSurrogate
			}
			spelt = spelt[unicodeEscapeSize:]
		}
		dst = utf8.AppendRune(dst, r)
	}
}
