package format

import (
	"bytes"
	"errors"
	"io"
)

// ErrNotLines is how Begin refuses JSON that is an array or pretty-printed. JSONLines makes such a file readable.
var ErrNotLines = badFile("the file is a JSON array or pretty-printed, not JSON Lines")

// JSONLines puts on a line of its own each value of a text that is a series of values, or of arrays of them. It holds a
// fixed amount, and follows only quotes and brackets: to judge a value is the decoder's job. A text that ends within a
// value or an array gives io.ErrUnexpectedEOF.
func JSONLines(text io.Reader) io.Reader { return &jsonLiner{text: text, input: make([]byte, 32<<10)} }

type jsonLiner struct {
	text          io.Reader
	input, output []byte
	unread        []byte
	err           error

	begun, inArray, inValue, inString, escaped bool
	// depth counts the value's open brackets. objects has a bit for each, lowest for innermost, that is set for a brace.
	depth   int
	objects uint64
	// last is the latest byte that is not white space, outside strings.
	last byte
	// indent counts the white space on this line, and is -1 once anything else has come. margin is what it was when the
	// value began.
	indent, margin int
}

func (l *jsonLiner) Read(p []byte) (int, error) {
	for len(l.unread) == 0 {
		if l.err != nil {
			return 0, l.err
		}
		l.refill()
	}
	n := copy(p, l.unread)
	l.unread = l.unread[n:]
	return n, nil
}

func (l *jsonLiner) refill() {
	var n int
	n, l.err = l.text.Read(l.input)
	l.output = l.output[:0]
	for rest := l.input[:n]; len(rest) > 0; {
		rest = rest[l.take(rest):]
	}
	if errors.Is(l.err, io.EOF) && (l.inArray || l.depth > 0) {
		l.err = io.ErrUnexpectedEOF
	}
	l.unread = l.output
}

// take handles the first bytes of data, and returns how many.
func (l *jsonLiner) take(data []byte) int {
	b := data[0]
	switch {
	case !l.begun && bytes.IndexByte([]byte(byteOrderMark), b) >= 0:
		l.output = append(l.output, b)
		return 1
	case b == '\n':
		l.takeNewline()
		return 1
	case l.indent >= 0 && (b == ' ' || b == '\t' || b == '\r'):
		l.indent++
		return 1
	case b == '{' && l.indent >= 0 && l.indent == l.margin && l.inValue && !l.admitsValue():
		// A damaged value takes no others with it if each starts a line at the same margin.
		l.endValue()
	}
	n := 1
	if l.inString {
		n = l.takeString(data)
	} else {
		l.takeToken(b)
	}
	l.begun, l.indent = true, -1
	return n
}

func (l *jsonLiner) takeNewline() {
	switch {
	case l.depth == 0:
		l.endValue()
	case l.inString:
		l.output = append(l.output, '\r') // which is no more valid there
	case l.indent < 0:
		l.output = append(l.output, ' ')
	}
	l.indent, l.escaped = 0, false
}

func (l *jsonLiner) admitsValue() bool {
	return !l.inString && (l.last == ':' || l.last == '[' || l.last == ',' && l.objects&1 == 0)
}

// takeString takes a string up to its closing quote or the end of its line.
func (l *jsonLiner) takeString(data []byte) (n int) {
	for ; n < len(data) && l.inString && data[n] != '\n'; n++ {
		l.inString, l.escaped = l.escaped || data[n] != '"', !l.escaped && data[n] == '\\'
	}
	l.output = append(l.output, data[:n]...)
	return n
}

func (l *jsonLiner) takeToken(b byte) {
	switch {
	case b == ' ' || b == '\t' || b == '\r':
		if l.inValue && b != '\r' {
			l.output = append(l.output, b)
		}
		return
	case l.depth > 0:
	case b == ',', b == ']' && l.inArray, b == '[' && !l.inArray && !l.inValue:
		l.endValue()
		l.inArray = b == '[' || b == ',' && l.inArray
		return
	case !l.inValue:
		l.inValue, l.margin = true, l.indent
	}
	l.output, l.last = append(l.output, b), b
	switch b {
	case '"':
		l.inString = true
	case '{':
		l.depth, l.objects = l.depth+1, l.objects<<1|1
	case '[':
		l.depth, l.objects = l.depth+1, l.objects<<1
	case '}', ']':
		if l.depth, l.objects = l.depth-1, l.objects>>1; l.depth <= 0 {
			l.endValue()
		}
	}
}

func (l *jsonLiner) endValue() {
	if l.inValue {
		l.output = append(l.output, '\n')
	}
	l.inValue, l.inString, l.depth, l.objects = false, false, 0, 0
}
