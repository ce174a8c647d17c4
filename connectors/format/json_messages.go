package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
)

// jsonMessages reads messages that are one object each.
type jsonMessages struct {
	selfContained
	*jsonDecoder
}

func newJSONMessages(c connectors.SourceConfig) (Messages, error) {
	if c.Format.Envelope == debeziumEnvelope {
		return newDebeziumMessages(c)
	}
	d, err := newPlainJSON(c)
	return jsonMessages{jsonDecoder: d}, err
}

func newPlainJSON(c connectors.SourceConfig) (*jsonDecoder, error) {
	d, err := newPlainDecoder(c)
	if err != nil {
		return nil, err
	}
	return d.(*jsonDecoder), nil
}

func (d jsonMessages) Decode(messages []Message, wanted []bool) *Decoded {
	s := d.scanners.Get().(*jsonScanner)
	defer d.scanners.Put(s)
	if decoded := d.decodeInPlace(s, messages, wanted); decoded != nil {
		return decoded
	}
	j, g := d.scanJoined(s, messages, wanted)
	return j.finish(g.finish())
}

// scanJoined is the first pass over a copy of the messages.
func (d jsonMessages) scanJoined(s *jsonScanner, messages []Message, wanted []bool) (*joined, *grid) {
	j := joinValues(messages)
	g := newGrid(j.data, d.fields, wanted)
	for i := range messages {
		switch start, end := j.bounds(i); {
		case !s.scanWhole(j.data, start, end, g.nextRow(), g.slots):
			g.reject(start, end, explainMessage(messages[i], j.data[start:end]))
		case s.matched:
			g.accept(start, end)
		default:
			s.judgeObject(g, start, end)
		}
	}
	return j, g
}

// decodeInPlace spares the copy where the messages lie in one buffer and each is exactly one object. Otherwise it
// returns nil.
func (d jsonMessages) decodeInPlace(s *jsonScanner, messages []Message, wanted []bool) *Decoded {
	if len(messages) == 0 || cap(messages[0].Value) > math.MaxInt32 {
		return nil
	}
	buffer := messages[0].Value[:cap(messages[0].Value)]
	g := newGrid(buffer, d.fields, wanted)
	for i := range messages {
		value := messages[i].Value
		start := len(buffer) - cap(value)
		end := start + len(value)
		if start < 0 || start == end || &buffer[start] != &value[0] ||
			s.scanObject(buffer, start, g.nextRow(), g.slots) != end || !s.matched {
			g.release()
			return nil
		}
		g.accept(start, end)
	}
	decoded := g.finish()
	for i := range decoded.Faults {
		decoded.Faults[i].Start, decoded.Faults[i].End = int32(decoded.Faults[i].Row), 0
	}
	decoded.Starts, decoded.Ends = slices.Clone(batch.AllRows(decoded.Rows)), nil
	return decoded
}

// scanWhole is scanObject for a message, and reports whether that is one object and no more. The scanner stops at
// a newline, so a pretty-printed message is put on one line and tried again.
func (s *jsonScanner) scanWhole(data []byte, start, end int, row []cell, slots []int) bool {
	i := s.scanObject(data, start, row, slots)
	if i != end && flatten(data[start:end]) {
		clear(row)
		i = s.scanObject(data, start, row, slots)
	}
	return i != invalid && skipSpace(data, i) >= end
}

// flatten turns the newlines between tokens into spaces, and reports whether there were any.
func flatten(text []byte) (changed bool) {
	for i := 0; i != invalid && i < len(text); {
		switch text[i] {
		case '"':
			i, _ = scanString(text, i+1)
		case '\n':
			text[i], changed = ' ', true
		default:
			i++
		}
	}
	return changed
}

// explainMessage says why the text of a message is not one object.
func explainMessage(m Message, text []byte) string {
	if text = bytes.TrimLeft(text, " \t\r"); len(text) == 0 {
		return explainBlank(m)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	switch err := decoder.Decode(new(json.RawMessage)); {
	case err == nil && text[0] == '[':
		return "the message is a JSON array, not an object. Send each object as a message of its own."
	case text[0] == 0:
		return "the message starts with a zero byte, as if framed for a schema registry. Try ENCODE AVRO or PROTOBUF."
	case text[0] != '{':
		return "the message is not a JSON object"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the JSON object is cut short"
	case err != nil:
		return "the message is not valid JSON: " + printable(err.Error(), maxShownCause)
	}
	rest := borrow(bytes.TrimSpace(text[decoder.InputOffset():]))
	return fmt.Sprintf(`the JSON object is followed by "%s" in the same message`, printable(rest, maxShownValue))
}
