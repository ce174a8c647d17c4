package format

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"
)

// jsonScanner is the first pass over JSON Lines. It validates all of a line, wanted or not. Its methods return
// the offset after what they read, or invalid. No token may hold a newline, so a line's end is not looked
// for beforehand, and a broken line cannot run into the next.
type jsonScanner struct {
	keys keyTable
	// skipper passes over nested values, and does take a newline for a space. It is kept from going past lineEnd.
	skipper jx.Decoder
	lineEnd int
	// matched says that the last object had a key for some field, wanted or not.
	matched bool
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
	if end != invalid && end < len(data) && data[end] == '\n' && s.matched {
		g.accept(start, end)
		return end + 1
	}
	l := lineFrom(data, start, '\n')
	switch {
	case end != invalid && skipSpace(data, end) >= l.end:
		s.judgeObject(g, start, l.end)
	case skipSpace(data, start) < l.end:
		g.reject(start, l.end, explainLine(data[start:l.end]))
	}
	return l.next
}

// judgeObject accepts a sound object, unless it has keys and none is declared. That would be a row of NULLs, and
// most likely the columns are misspelt.
func (s *jsonScanner) judgeObject(g *grid, start, end int) {
	if !s.matched && slices.ContainsFunc(g.fields, func(f field) bool { return f.inRecord() }) {
		if keys := s.keysOf(g.data[start:end]); len(keys) > 0 {
			g.reject(start, end, "the object has none of the declared columns; it has "+quoteNames(keys))
			return
		}
	}
	g.accept(start, end)
}

// keysOf returns the keys of a sound object, as many as a message could show.
func (s *jsonScanner) keysOf(object []byte) (keys []string) {
	s.skipper.ResetBytes(object)
	defer s.skipper.ResetBytes(nil)
	_ = s.skipper.Obj(func(d *jx.Decoder, key string) error { // an error could only shorten the list
		if len(keys) < maxShownNames {
			keys = append(keys, key)
		}
		return d.Skip()
	})
	return keys
}

// scanObject notes the members of the object at i in row.
func (s *jsonScanner) scanObject(data []byte, i int, row []cell, slots []int) int {
	s.lineEnd, s.matched = 0, false
	for k := s.keys.opening; ; {
		if guess := k.next; guess.beginsAt(data, i) && guess.continuesAt(data, i) {
			k = guess
		} else if end := s.scanClosing(data, i, k); end != invalid {
			return end
		} else if k = s.keys.read(data, i, k); k == nil {
			return invalid
		}
		value := &row[spare]
		if k.field >= 0 && (k.exact || !row[slots[k.field]].exact) {
			value = &row[slots[k.field]]
			value.exact, s.matched = k.exact, true
		}
		// Plain strings and small integers, which are most values, are noted here to save a call.
		start := i + len(k.lead)
		if data[start] == '"' {
			if i = start + 1 + plainLength(data[start+1:]); i < len(data) && data[i] == '"' {
				value.set(start+1, i, clean, true)
				i++
			} else {
				i = s.scanValue(data, start, value)
			}
		} else if i = plainNumberEnd(data, start); i != invalid {
			value.set(start, i, number, false)
		} else {
			i = s.scanValue(data, start, value)
		}
		if i == invalid || i == len(data) {
			return invalid
		}
		if data[i] == '}' {
			return i + 1
		}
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

// scanValue notes any value.
func (s *jsonScanner) scanValue(data []byte, start int, value *cell) (end int) {
	if start = skipSpace(data, start); start == len(data) {
		return invalid
	}
	f := boolean
	switch data[start] {
	case '"':
		end, f = scanString(data, start+1)
		value.set(start+1, end-1, f, true)
		return end
	case 'n':
		end, f = scanWord(data, start, "null"), null
	case 't':
		end = scanWord(data, start, "true")
	case 'f':
		end = scanWord(data, start, "false")
	case '{', '[':
		end, f = s.scanNested(data, start), nested
	default:
		end, f = scanNumber(data, start), number
	}
	value.set(start, end, f, false)
	return end
}

func (s *jsonScanner) scanNested(data []byte, i int) int {
	if s.lineEnd <= i {
		s.lineEnd = lineFrom(data, i, '\n').end
	}
	s.skipper.ResetBytes(data[i:s.lineEnd])
	text, err := s.skipper.Raw()
	s.skipper.ResetBytes(nil)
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
