package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/millrace-db/millrace/connectors"
)

// maxJSONHead is how much of a file is examined to see whether it is JSON Lines at all.
const maxJSONHead = 64 << 10

const jsonSpace = " \t\r\n"

const arrayHint = "Write one object on each line, for example with jq -c '.[]'."

// jsonDecoder reads JSON Lines. Every file is read alike, so it is its own Records.
type jsonDecoder struct {
	fields []field
	// scanners keeps what has been learnt of the keys from one chunk to the next.
	scanners sync.Pool
}

func newJSONDecoder(fields []field, options map[string]string) (Decoder, error) {
	if _, err := connectors.Resolve(notationOptions, options); err != nil {
		return nil, err
	}
	return &jsonDecoder{fields: fields, scanners: sync.Pool{New: func() any { return newJSONScanner(fields) }}}, nil
}

func (d *jsonDecoder) Begin(head []byte, atEnd bool) (Records, int, error) {
	skip, err := beginText(head, atEnd)
	if err != nil {
		return nil, 0, err
	}
	if len(head) >= maxJSONHead {
		head, atEnd = head[:maxJSONHead], true
	}
	if err := checkLineByLine(head[skip:], atEnd); err != nil {
		return nil, 0, err
	}
	return d, skip, nil
}

// checkLineByLine refuses a file that is plainly one array or pretty-printed. Reading it by lines would give
// a fault for nearly each one, and a false row for any nested object that has a line to itself.
//
// It gives a verdict only once no further bytes could change it.
func checkLineByLine(head []byte, atEnd bool) error {
	head = bytes.TrimLeft(head, jsonSpace)
	elements, isArray := bytes.CutPrefix(head, []byte("["))
	if isArray && bytes.HasPrefix(bytes.TrimLeft(elements, jsonSpace), []byte("{")) {
		return ErrNotLines
	}
	first, rest, terminated := bytes.Cut(head, []byte("\n"))
	if !terminated && !atEnd {
		return ErrShort
	}
	rest = bytes.TrimLeft(rest, jsonSpace)
	// An array with nothing after it is the whole file. Before another line, it is just one bad record.
	unfinished, loneArray := isUnfinished(first), isArray && len(rest) == 0 && json.Valid(first)
	switch {
	case unfinished && (isArray || first[0] == '{' && bytes.HasPrefix(rest, []byte(`"`))), loneArray && atEnd:
		return ErrNotLines
	case (unfinished || loneArray) && len(rest) == 0 && !atEnd:
		return ErrShort
	}
	return nil
}

// isUnfinished reports whether text is the start of a JSON value, and stops short of its end.
func isUnfinished(text []byte) bool {
	return errors.Is(json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage)), io.ErrUnexpectedEOF)
}

func (d *jsonDecoder) Cut(data []byte) int { return bytes.LastIndexByte(data, '\n') + 1 }

func (d *jsonDecoder) Decode(data []byte, wanted []bool) *Decoded {
	g := newGrid(data, d.fields, wanted)
	s := d.scanners.Get().(*jsonScanner)
	defer d.scanners.Put(s)
	for start := 0; start < len(data); {
		start = s.scanLine(g, start)
	}
	return g.finish()
}

// explainLine says why a line is not one object. The scanner does not keep track, so it is read again.
func explainLine(text []byte) string {
	text = bytes.TrimLeft(text, " \t\r")
	decoder := json.NewDecoder(bytes.NewReader(text))
	err := decoder.Decode(new(json.RawMessage))
	switch {
	case err == nil && text[0] == '[':
		return "the line is a JSON array, not an object. " + arrayHint
	case text[0] != '{':
		return "the line is not a JSON object"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the JSON object does not end on its line: it is cut short, or pretty-printed"
	case err != nil:
		return "the line is not valid JSON: " + printable(err.Error(), maxShownCause)
	}
	rest := borrow(text[decoder.InputOffset():])
	return fmt.Sprintf(`the JSON object is followed by "%s" on the same line`, printable(rest, maxShownValue))
}
