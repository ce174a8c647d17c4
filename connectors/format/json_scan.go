package format

import (
	"bytes"

	"github.com/go-faster/jx"
)

// jsonScanner is the first pass over JSON Lines. It validates all of a line, wanted or not. Its methods return
// the offset after what they read, or invalid. No token may hold a newline, so a line's end is not looked
// for beforehand, and a broken line cannot run into the next.
type jsonScanner struct {
	keys keyTable
	// nested skips arrays and objects, and does take a newline for a space. It is kept from going past lineEnd.
	nested  jx.Decoder
	lineEnd int
}

const invalid = -1

func newJSONScanner(fields []field) *jsonScanner { return &jsonScanner{keys: newKeyTable(fields)} }

// scanLine adds the line at start to the grid, as a row or a fault unless it is blank.
func (s *jsonScanner) scanLine(g *grid, start int) (next int) {
	data := g.data
	if data[start] == byteOrderMark[0] && bytes.HasPrefix(data[start:], []byte(byteOrderMark)) {
		start += len(byteOrderMark) // left by joining files
	}
	end := s.scanObject(data, start, g.nextRow(), g.slots)
	if end != invalid && end < len(data) && data[end] == '\n' {
		g.accept(start, end)
		return end + 1
	}
	l := lineFrom(data, start, '\n')
	switch {
	case end != invalid && skipSpace(data, end) >= l.end:
		g.accept(start, l.end)
	case skipSpace(data, start) < l.end:
		g.reject(start, l.end, explainLine(data[start:l.end]))
	}
	return l.next
}

// scanObject notes the members of the object at i in row.
func (s *jsonScanner) scanObject(data []byte, i int, row []cell, slots []int) int {
	s.lineEnd = 0
	for previous := s.keys.opening; ; {
		k := previous.next
		if !k.isAt(data, i) {
			if end := s.scanClosing(data, i, previous); end != invalid {
				return end
			}
			if k = s.keys.read(data, i, previous); k == nil {
				return invalid
			}
		}
		if i += len(k.lead); i >= len(data) {
			return invalid
		}
		value := cell{exact: k.exact}
		switch start := i; {
		case data[i] == '"':
			i, value.form = scanString(data, i+1)
			value.start, value.end, value.quoted = int32(start+1), int32(i-1), true
		case data[i] == '-' || isDigit(data[i]):
			i = scanNumber(data, i)
			value.start, value.end, value.form = int32(start), int32(i), number
		default:
			i = s.scanOther(data, i, &value)
		}
		if i == invalid {
			return invalid
		}
		if k.field >= 0 {
			if slot := &row[slots[k.field]]; k.exact || !slot.exact {
				*slot = value
			}
		}
		if i < len(data) && data[i] == '}' {
			return i + 1
		}
		previous = k
	}
}

// scanClosing reads the end of an object that is empty, or has spaces before its brace.
func (s *jsonScanner) scanClosing(data []byte, i int, previous *key) int {
	if previous == s.keys.opening {
		if i = scanByte(data, i, '{'); i == invalid {
			return invalid
		}
	}
	return scanByte(data, i, '}')
}

// scanOther reads any value, though it is meant for those that are not a string or a number right at i.
func (s *jsonScanner) scanOther(data []byte, i int, value *cell) int {
	start := skipSpace(data, i)
	if start == len(data) {
		return invalid
	}
	value.form = compound
	switch data[start] {
	case '"':
		i, value.form = scanString(data, start+1)
		value.start, value.end, value.quoted = int32(start+1), int32(i-1), true
		return i
	case 'n':
		i, value.form = scanWord(data, start, "null"), null
	case 't':
		i = scanWord(data, start, "true")
	case 'f':
		i = scanWord(data, start, "false")
	case '{', '[':
		i = s.scanNested(data, start)
	default:
		i, value.form = scanNumber(data, start), number
	}
	value.start, value.end = int32(start), int32(i)
	return i
}

func (s *jsonScanner) scanNested(data []byte, i int) int {
	if s.lineEnd <= i {
		s.lineEnd = lineFrom(data, i, '\n').end
	}
	s.nested.ResetBytes(data[i:s.lineEnd])
	text, err := s.nested.Raw()
	s.nested.ResetBytes(nil)
	if err != nil {
		return invalid
	}
	return i + len(text)
}

func scanWord(data []byte, i int, word string) int {
	if end := i + len(word); end <= len(data) && string(data[i:end]) == word {
		return end
	}
	return invalid
}

// scanByte reads spaces and then b.
func scanByte(data []byte, i int, b byte) int {
	if i = skipSpace(data, i); i < len(data) && data[i] == b {
		return i + 1
	}
	return invalid
}

// skipSpace stays within the line.
func skipSpace(data []byte, i int) int {
	for i < len(data) && (data[i] == ' ' || data[i] == '\t' || data[i] == '\r') {
		i++
	}
	return i
}
