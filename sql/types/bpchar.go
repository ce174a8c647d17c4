package types

import (
	"strings"
	"unicode/utf8"
)

// Trimmed returns the value as text, without the trailing blanks that mean nothing in it.
func (c Bpchar) Trimmed() string { return strings.TrimRight(string(c), " ") }

// Compare orders values as their trimmed text.
func (c Bpchar) Compare(other Bpchar) int { return strings.Compare(c.Trimmed(), other.Trimmed()) }

// AppendKey appends bytes that sort as Compare does and are no prefix of another key.
func (c Bpchar) AppendKey(dst []byte) []byte { return append(append(dst, c.Trimmed()...), 0) }

// AppendBpchar appends s at exactly t's length, if it has one: cut as FitVarchar does, or padded with blanks.
func AppendBpchar(dst []byte, s string, t Type, explicit bool) ([]byte, error) {
	s, err := FitVarchar(s, t, explicit)
	if err != nil {
		return dst, err
	}
	dst = append(dst, s...)
	for range int(t.Precision) - utf8.RuneCountInString(s) {
		dst = append(dst, ' ')
	}
	return dst, nil
}
