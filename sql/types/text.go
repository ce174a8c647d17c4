package types

import (
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// CheckText fails unless s can be a text value: valid UTF-8 with no zero byte.
func CheckText(s string) error {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(s)
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		s = s[size:]
	}
	// The message shows as many bytes as the first one announces.
	announced := bits.LeadingZeros8(^s[0])
	if announced < 1 || announced > utf8.UTFMax {
		announced = 1
	}
	return pgerr.New(pgerr.CharacterNotInRepertoire,
		`invalid byte sequence for encoding "UTF8": % #x`, s[:min(announced, len(s))])
}

// FitVarchar applies t's limit, if it has one. An explicit cast cuts off whatever is beyond the limit,
// but an assignment cuts off only spaces.
func FitVarchar(s string, t Type, explicit bool) (string, error) {
	if !t.Limited || len(s) <= int(t.Precision) {
		return s, nil
	}
	end := CharOffset(s, int(t.Precision))
	if !explicit && strings.TrimLeft(s[end:], " ") != "" {
		return "", pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s", t)
	}
	return s[:end], nil
}

// CharOffset returns the length in bytes of the first n characters of s, or of all if it has fewer.
func CharOffset(s string, n int) int {
	if n >= len(s) {
		return len(s)
	}
	for offset := range s {
		if n <= 0 {
			return offset
		}
		n--
	}
	return len(s)
}
