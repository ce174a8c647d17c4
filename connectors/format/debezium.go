package format

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/millrace-db/millrace/connectors"
)

// ownSource starts the member "source" of an event from a Millrace sink, whose values are spelt as in plain JSON.
const ownSource = `{"epoch":`

// debeziumMessages reads Debezium's change events in JSON, with or without Kafka Connect's schema around them.
type debeziumMessages struct {
	selfContained
	*envelope
	rows    *jsonDecoder
	readers sync.Pool
}

func newDebeziumMessages(c connectors.SourceConfig) (Messages, error) {
	rows, err := newPlainJSON(unwrapped(c))
	if err != nil {
		return nil, err
	}
	d := &debeziumMessages{envelope: newEnvelope(c), rows: rows}
	d.readers.New = func() any {
		schemas := newConnectSchemas(rows.fields, clockUnits[c.Format.Options["epoch_unit"]])
		return &eventReader{unwrapper: newUnwrapper(d.envelope, rows.fields), schemas: schemas}
	}
	return d, nil
}

func (d *debeziumMessages) Decode(messages []Message, wanted []bool) *Decoded {
	r := d.readers.Get().(*eventReader)
	defer d.readers.Put(r)
	r.begin(d.rows.fields, d.withKeys(wanted, true))
	r.deletes, r.refused = r.deletes[:0], r.refused[:0]
	for i, m := range messages {
		r.index, r.message = i, m
		if problem := r.read(); problem != "" {
			r.reject(i, 0, problem)
		}
	}
	r.message = Message{}
	rows := r.end()
	c := d.newChanges(rows.Rows)
	for _, f := range r.refused {
		c.note(rows, f)
	}
	c.draw(rows)
	record := make([]change, 0, 2)
	for row, start := range rows.Starts {
		ch := change{key: place{rows, row}}
		if !r.deletes[row] {
			ch.value = ch.key
		}
		if record = append(record, ch); row+1 == rows.Rows || rows.Starts[row+1] != start {
			c.add(start, 0, record...)
			record = record[:0]
		}
	}
	c.out.Ends = nil
	return c.finish(wanted)
}

// eventReader turns each event into at most two rows of a grid: a key to delete, and a row to store.
type eventReader struct {
	*unwrapper
	schemas *connectSchemas
	// deletes is indexed by row. refused has the faults of the values that could not be respelt.
	deletes []bool
	refused []Fault

	// The rest is about the event being read.
	index         int
	message       Message
	before, after []cell
	// respellers is indexed by field, and nil if the event needs none.
	respellers []respeller
}

// read adds the rows of an event, or says why it cannot.
func (r *eventReader) read() (problem string) {
	text := bytes.TrimSpace(r.message.Value)
	if len(text) == 0 || string(text) == "null" {
		return ""
	}
	start, end := r.hold(text)
	if !r.open(start, end) {
		return explainMessage(r.message, r.data[start:end])
	}
	var schema []byte
	if payload := r.members[payloadMember]; payload.form != absent && r.members[opMember].form == absent {
		if r.members[schemaMember].form == nested {
			schema = r.spelling(&r.members[schemaMember])
		}
		if payload.form == null {
			return ""
		}
		if payload.form != nested || !r.open(int(payload.start), int(payload.end)) {
			return `the event's "payload" is not an object`
		}
	}
	if r.members[opMember].form == absent {
		return r.explainNoOp()
	}
	r.respellers = nil
	if schema != nil || !bytes.HasPrefix(r.spelling(&r.members[sourceMember]), []byte(ownSource)) {
		if r.respellers = r.schemas.respellers(schema); r.respellers == nil {
			return `the event's "schema" is not one of Kafka Connect's`
		}
	}
	return r.apply(r.spelling(&r.members[opMember]))
}

// explainNoOp passes over a heartbeat, which has a time and nothing else.
func (r *eventReader) explainNoOp() string {
	for slot, member := range r.members {
		if (member.form != absent) != (slot == timeMember) {
			return `the record is not a Debezium change event: it has no "op". For flattened events, use FORMAT UPSERT.`
		}
	}
	return ""
}

func (r *eventReader) apply(op []byte) (problem string) {
	r.before, r.after = blankRow(r.before, r.width), blankRow(r.after, r.width)
	before, after := r.members[beforeMember], r.members[afterMember]
	switch string(op) {
	case `"c"`, `"r"`, `"u"`:
		if !r.readRow(after, r.after) {
			return fmt.Sprintf(`the event's "op" is %s, but its "after" is not an object`, op)
		}
		r.completeKey(r.after)
		if string(op) == `"u"` && r.readRow(before, r.before) && r.movesKey() {
			r.addRow(r.before, true)
		}
		r.addRow(r.after, false)
	case `"d"`:
		if !r.readRow(before, r.before) && r.message.Key == nil {
			return `the event is a delete, but has neither a "before" nor a key`
		}
		r.completeKey(r.before)
		r.addRow(r.before, true)
	case `"t"`:
		return "the event is a truncate, which is not applied: the table keeps the rows that the upstream table lost"
	default:
		return fmt.Sprintf(`the event's "op" is %s, and not one of "c", "r", "u" and "d"`,
			printable(borrow(op), maxShownValue))
	}
	return ""
}

// completeKey takes the parts of the primary key that a row lacks from the message's key.
func (r *eventReader) completeKey(row []cell) {
	var key []cell
	for _, i := range r.keys {
		slot := r.slots[i]
		if row[slot].form > null || r.message.Key == nil {
			continue
		}
		if key == nil {
			if key = r.readKey(r.message.Key); key == nil {
				return
			}
		}
		row[slot] = key[slot]
	}
}

// movesKey reports whether an update's old key is known, and is spelt otherwise than its new one. If the two are
// equal all the same, deleting the old one first does no harm.
func (r *eventReader) movesKey() (moves bool) {
	for _, i := range r.keys {
		old, current := &r.before[r.slots[i]], &r.after[r.slots[i]]
		if old.form <= null && current.form > null {
			return false
		}
		moves = moves || !bytes.Equal(r.spelling(old), r.spelling(current))
	}
	return moves
}

func (r *eventReader) addRow(cells []cell, deletes bool) {
	row := r.nextRow()
	for i, slot := range r.slots {
		if slot == spare || deletes && !r.envelope.fields[i].Key {
			continue
		}
		if row[slot] = cells[slot]; r.respellers != nil && isJSONValue(&row[slot]) {
			r.respell(i, &row[slot])
		}
	}
	r.accept(r.index, 0)
	r.deletes = append(r.deletes, deletes)
}

// isJSONValue reports whether a cell has a value, and that is not a key in plain text.
func isJSONValue(c *cell) bool { return c.form > null && c.quoted || c.form >= number }

// respell points a cell at the way that plain JSON spells its value.
func (r *eventReader) respell(index int, value *cell) {
	column, text, start := &r.envelope.fields[index].Column, r.spelling(value), len(r.data)
	var err error
	if isUnavailable(text) {
		err = errUnavailable
	} else if respell := r.respellers[index]; respell != nil {
		r.data, err = respell(r.data, text)
	}
	switch end := len(r.data); {
	case err != nil:
		message := badValue(*column, borrow(r.data[value.start:value.end]), err)
		r.refused = append(r.refused, Fault{Row: r.rows, Field: index, Message: message})
		*value = cell{form: null}
	case end == start:
	case isDocument(column.Type.Kind):
		value.set(start, end, nested, false)
	default:
		flatten(r.data[start:])
		r.inner.lineEnd = 0
		r.inner.scanValue(r.data, start, value)
	}
}
