package format

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/types"
)

// envelopeDecoder reads files of changes. A PLAIN decoder finds their records, and decode does the rest.
type envelopeDecoder struct {
	plain  Decoder
	decode func(plain Records, data []byte, wanted []bool) *Decoded
}

type envelopeRecords struct {
	Records
	decoder *envelopeDecoder
}

func (d *envelopeDecoder) Begin(head []byte, atEnd bool) (Records, int, error) {
	records, skip, err := d.plain.Begin(head, atEnd)
	if err != nil {
		return nil, 0, err
	}
	return envelopeRecords{records, d}, skip, nil
}

func (r envelopeRecords) Decode(data []byte, wanted []bool) *Decoded {
	return r.decoder.decode(r.Records, data, wanted)
}

// jsonChanges reads each object in a file as a message.
type jsonChanges struct {
	messages Messages
	// unpack returns false for an object that does not stand for a message.
	unpack func(object []byte) (Message, bool)
	// skipsNull passes over a line that is null, which is how a tombstone looks in a dump of a topic's values.
	skipsNull bool
}

func newJSONChanges(c connectors.SourceConfig) (_ Decoder, err error) {
	j := jsonChanges{skipsNull: c.Format.Envelope == debeziumEnvelope}
	if c.Format.Envelope == upsertEnvelope {
		j.unpack = unpackUpsert
		j.messages, err = NewUpsert(&Encoding{NewMessages: newJSONMessages}, c)
	} else {
		j.unpack = func(object []byte) (Message, bool) { return Message{Value: object}, true }
		j.messages, err = newDebeziumMessages(c)
	}
	if err != nil {
		return nil, err
	}
	c.Fields = nil
	objects, err := newPlainDecoder(unwrapped(c))
	return &envelopeDecoder{plain: objects, decode: j.decode}, err
}

const notUpsert = `the record is not like {"key": ..., "value": ...}. For rows that stand alone, use FORMAT PLAIN.`

func unpackUpsert(object []byte) (m Message, ok bool) {
	eachMember(object, func(name, value []byte) {
		if string(value) == "null" {
			value = nil
		}
		switch string(name) {
		case "key":
			m.Key = value
		case "value":
			m.Value, ok = value, true
		}
	})
	return m, ok
}

func (j jsonChanges) decode(plain Records, data []byte, wanted []bool) *Decoded {
	objects := plain.Decode(data, nil)
	faults := slices.DeleteFunc(objects.Faults, func(f Fault) bool {
		return j.skipsNull && string(bytes.TrimSpace(data[f.Start:f.End])) == "null"
	})
	messages, starts, ends := make([]Message, 0, objects.Rows), objects.Starts[:0], objects.Ends[:0]
	for row, start := range objects.Starts {
		end := objects.Ends[row]
		if m, ok := j.unpack(data[start:end]); ok {
			messages, starts, ends = append(messages, m), append(starts, start), append(ends, end)
		} else {
			faults = append(faults, Fault{Row: -1, Field: -1, Start: start, End: end, Message: notUpsert})
		}
	}
	d := j.messages.Decode(messages, wanted)
	d.Ends = make([]int32, d.Rows)
	for row, message := range d.Starts {
		d.Starts[row], d.Ends[row] = starts[message], ends[message]
	}
	for i, f := range d.Faults {
		d.Faults[i].Start, d.Faults[i].End = starts[f.Start], ends[f.Start]
	}
	d.Faults = append(d.Faults, faults...)
	sortFaults(d.Faults)
	return d
}

// csvChanges reads rows that start with a column op.
type csvChanges struct {
	*envelope
	// stores lists the ops that store their row, and deletes is the one that deletes its key.
	stores  []string
	deletes string
}

func newCSVChanges(c connectors.SourceConfig) (Decoder, error) {
	r := csvChanges{envelope: newEnvelope(c), stores: []string{"upsert"}, deletes: "delete"}
	if c.Format.Envelope == debeziumEnvelope {
		r.stores, r.deletes = []string{"c", "r", "u"}, "d"
	}
	c = unwrapped(c)
	c.Fields = slices.Insert(c.Fields, 0, connectors.Field{Column: types.Column{Name: "op", Type: types.Text.Type()}})
	rows, err := newPlainDecoder(c)
	return &envelopeDecoder{plain: rows, decode: r.decode}, err
}

func (r csvChanges) decode(plain Records, data []byte, wanted []bool) *Decoded {
	rows := plain.Decode(data, slices.Insert(r.withKeys(wanted, true), 0, true))
	ops := rows.Columns[0]
	rows.Columns, rows.Absent = rows.Columns[1:], nil
	for i := range rows.Faults {
		rows.Faults[i].Field--
	}
	c := r.newChanges(rows.Rows)
	c.draw(rows)
	for row, start := range rows.Starts {
		switch op, at, end := ops.StringAt(row), (place{rows, row}), rows.Ends[row]; {
		case op == r.deletes:
			c.add(start, end, change{key: at})
		case slices.Contains(r.stores, op):
			c.add(start, end, change{key: at, value: at})
		default:
			c.reject(start, end, fmt.Sprintf(`column "op" is "%s", and not %s or %s`,
				printable(op, maxShownValue), strings.Join(r.stores, ", "), r.deletes))
		}
	}
	return c.finish(wanted)
}
