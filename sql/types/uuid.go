package types

import (
	"bytes"
	"encoding/hex"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// ParseUUID reads 32 hexadecimal digits, perhaps in braces, with or without a hyphen after any group of four.
func ParseUUID(s string) (UUID, error) {
	digits := s
	if len(s) >= 2 && s[0] == '{' && s[len(s)-1] == '}' {
		digits = s[1 : len(s)-1]
	}
	var u UUID
	for i := 0; len(digits) >= 2; i++ {
		high, highOK := hexDigit(digits[0])
		low, lowOK := hexDigit(digits[1])
		if !highOK || !lowOK || i == len(u) {
			break
		}
		switch u[i], digits = high<<4|low, digits[2:]; {
		case digits == "" && i == len(u)-1:
			return u, nil
		case digits != "" && digits[0] == '-' && i%2 == 1:
			digits = digits[1:]
		}
	}
	return UUID{}, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type uuid: "%s"`, s)
}

// AppendText appends the identifier in groups of 8, 4, 4, 4 and 12 digits.
func (u UUID) AppendText(dst []byte) []byte {
	dst = hex.AppendEncode(dst, u[:4])
	for at := 4; at < 10; at += 2 {
		dst = hex.AppendEncode(append(dst, '-'), u[at:at+2])
	}
	return hex.AppendEncode(append(dst, '-'), u[10:])
}

// Compare orders identifiers by their bytes.
func (u UUID) Compare(other UUID) int { return bytes.Compare(u[:], other[:]) }

// AppendKey appends 16 bytes that sort as Compare does.
func (u UUID) AppendKey(dst []byte) []byte { return append(dst, u[:]...) }
