package format

import (
	"cmp"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// csvMessages reads messages that are one record each, with fields in declared order.
type csvMessages struct {
	selfContained
	*csvRecords
}

func newCSVMessages(c connectors.SourceConfig) (Messages, error) {
	if c.Format.Envelope != plainEnvelope {
		return nil, unsupportedEnvelope(c.Format)
	}
	decoder, err := newPlainDecoder(c)
	if err != nil {
		return nil, err
	}
	d := decoder.(*csvDecoder)
	if d.header && cmp.Or(c.Format.Options["header"], c.Format.Options["without_header"]) != "" {
		return nil, pgerr.Unsupported("a CSV header in messages").
			Hintf("Remove the option, and declare the columns in the order of a message's fields.")
	}
	return csvMessages{csvRecords: d.inDeclaredOrder(dialect{delimiter: cmp.Or(d.delimiter, ','), newline: '\n'})}, nil
}

// newCSVKeys leaves out a key that is a JSON object, and one of one column that is not quoted.
func newCSVKeys(c connectors.SourceConfig) (Keys, error) {
	several := len(newEnvelope(c).keys) > 1
	decoder, err := newCSVMessages(c)
	claims := func(key []byte) bool { return len(key) > 0 && key[0] != '{' && (several || key[0] == '"') }
	return Keys{Messages: decoder, Claims: claims}, err
}

func (r csvMessages) Decode(messages []Message, wanted []bool) *Decoded {
	j := joinValues(messages)
	g := newGrid(j.data, r.fields, wanted)
	valid := types.CheckText(borrow(j.data)) == nil
	cells := make([]cell, 0, r.dialect.width)
	var found record
	for i := range messages {
		start, end := j.bounds(i)
		cells, found = r.dialect.split(j.data[:end], start, cells[:0])
		switch {
		case start == end:
			g.reject(start, end, explainBlank(messages[i]))
		case found.flaw == noFlaw && found.end < end:
			g.reject(start, end, "the message has more than one line. Send each record as a message of its own.")
		case found.flaw != noFlaw || !r.fits(g.data, cells):
			g.reject(start, end, r.explain(found.flaw, len(cells)))
		default:
			r.fillRow(g, cells, valid)
			g.accept(start, end)
		}
	}
	return j.finish(g.finish())
}
