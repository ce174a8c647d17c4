package binary

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var encodingFuncs = []kernel.Func{
	declare("encode", "Writes bytes as text, in the format `base64`, `hex` or `escape`.",
		`encode('\x00ff', 'base64')`, "AP8=", kernel.Append2(encode)),
	declare("decode", "Reads what `encode` writes.", "decode('AP8=', 'base64')", `\x00ff`,
		kernel.Append2(decode).Returning(types.ByteaKind)),
}

func encode(dst []byte, b types.Bytea, format string) ([]byte, error) {
	switch {
	case len(b) > maxLength/2:
		return nil, errTooLong
	case strings.EqualFold(format, "hex"):
		return hex.AppendEncode(dst, bytesOf(b)), nil
	case strings.EqualFold(format, "base64"):
		return encodeBase64(dst, bytesOf(b)), nil
	case strings.EqualFold(format, "escape"):
		return encodeEscapes(dst, bytesOf(b)), nil
	}
	return nil, unknownFormat(format)
}

func decode(dst []byte, text, format string) ([]byte, error) {
	switch {
	case strings.EqualFold(format, "hex"):
		return types.DecodeHex(dst, text)
	case strings.EqualFold(format, "base64"):
		return decodeBase64(dst, text)
	case strings.EqualFold(format, "escape"):
		return types.DecodeEscapes(dst, text)
	}
	return nil, unknownFormat(format)
}

func unknownFormat(format string) error { return invalid(`unrecognized encoding: "%s"`, format) }

func invalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

func encodeEscapes(dst, b []byte) []byte {
	for _, c := range b {
		switch {
		case c == 0 || c >= 0x80:
			dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		case c == '\\':
			dst = append(dst, c, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

// encodeBase64 ends each full line of 76 characters, as MIME does.
func encodeBase64(dst, b []byte) []byte {
	const bytesPerLine = 57
	for ; len(b) >= bytesPerLine; b = b[bytesPerLine:] {
		dst = append(base64.StdEncoding.AppendEncode(dst, b[:bytesPerLine]), '\n')
	}
	return base64.StdEncoding.AppendEncode(dst, b)
}

// base64Digits gives one more than each digit's value, and zero for any other byte.
var base64Digits = func() (digits [256]byte) {
	for i, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		digits[c] = byte(i + 1)
	}
	return digits
}()

// decodeBase64 differs from the standard library's in skipping blanks, in going on after padding, and in its errors.
func decodeBase64(dst []byte, text string) ([]byte, error) {
	group, digits, keep := 0, 0, 3
	for _, c := range text {
		switch {
		case c == ' ' || c == '\t' || c == '\n' || c == '\r':
			continue
		case c == '=' && keep == 3 && digits < 2:
			return nil, invalid(`unexpected "=" while decoding base64 sequence`)
		case c == '=':
			if group <<= 6; keep == 3 {
				keep = digits - 1
			}
		case int(c) >= len(base64Digits) || base64Digits[c] == 0:
			return nil, invalid(`invalid symbol "%c" found while decoding base64 sequence`, c)
		default:
			group = group<<6 | int(base64Digits[c]-1)
		}
		if digits++; digits == 4 {
			dst = append(dst, byte(group>>16), byte(group>>8), byte(group))
			dst, group, digits = dst[:len(dst)-3+keep], 0, 0
		}
	}
	if digits != 0 {
		return nil, invalid("invalid base64 end sequence").
			Hintf("Input data is missing padding, is truncated, or is otherwise corrupted.")
	}
	return dst, nil
}
