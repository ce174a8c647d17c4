package types

import (
	"encoding/hex"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// ParseBytea appends the bytes that text stands for: \x and hexadecimal digits, or else the escape format.
func ParseBytea(dst []byte, text string) ([]byte, error) {
	if digits, ok := strings.CutPrefix(text, `\x`); ok {
		return DecodeHex(dst, digits)
	}
	return DecodeEscapes(dst, text)
}

// DecodeHex appends the bytes that pairs of hexadecimal digits stand for. White space may come between pairs.
func DecodeHex(dst []byte, digits string) ([]byte, error) {
	for digits != "" {
		if c := digits[0]; c == ' ' || c == '\n' || c == '\t' || c == '\r' {
			digits = digits[1:]
			continue
		}
		high, ok := hexDigit(digits[0])
		if !ok {
			return dst, invalidHexDigit(digits)
		}
		if len(digits) == 1 {
			return dst, pgerr.New(pgerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
		}
		low, ok := hexDigit(digits[1])
		if !ok {
			return dst, invalidHexDigit(digits[1:])
		}
		dst, digits = append(dst, high<<4|low), digits[2:]
	}
	return dst, nil
}

func hexDigit(c byte) (byte, bool) {
	if c-'0' <= 9 {
		return c - '0', true
	}
	letter := c | 0x20 - 'a'
	return letter + 10, letter < 6
}

func invalidHexDigit(at string) error {
	r, _ := utf8.DecodeRuneInString(at)
	return pgerr.New(pgerr.InvalidParameterValue, `invalid hexadecimal digit: "%c"`, r)
}

// DecodeEscapes appends the bytes of text, in which \\ is a backslash and \ooo a byte in octal.
func DecodeEscapes(dst []byte, text string) ([]byte, error) {
	for {
		plain, escape, found := strings.Cut(text, `\`)
		switch dst = append(dst, plain...); {
		case !found:
			return dst, nil
		case strings.HasPrefix(escape, `\`):
			dst, text = append(dst, '\\'), escape[1:]
		case len(escape) >= 3 && escape[0]-'0' < 4 && escape[1]-'0' < 8 && escape[2]-'0' < 8:
			dst, text = append(dst, (escape[0]-'0')<<6|(escape[1]-'0')<<3|(escape[2]-'0')), escape[3:]
		default:
			return dst, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}

// AppendText appends the bytes in the hex format.
func (b Bytea) AppendText(dst []byte) []byte {
	return hex.AppendEncode(append(dst, `\x`...), []byte(b))
}

// AppendKey appends bytes that sort as the values do and are no prefix of another key: a zero byte becomes 0, 1,
// and 0, 0 ends the key.
func (b Bytea) AppendKey(dst []byte) []byte {
	for rest := string(b); ; {
		plain, after, found := strings.Cut(rest, "\x00")
		if dst = append(dst, plain...); !found {
			return append(dst, 0, 0)
		}
		dst, rest = append(dst, 0, 1), after
	}
}
