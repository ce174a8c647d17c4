package encode

import (
	"bytes"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// Messages encodes the changes of one sink for a transport that frames each record and gives it a key. It is not safe
// for concurrent use.
//
//	envelope   key                     value
//	PLAIN      primary_key, if given   the row
//	UPSERT     the sink's              the row, or a tombstone
//	DEBEZIUM   the sink's, if any      the event, and after a keyed delete a tombstone
type Messages struct {
	envelope *envelope
	// keyWriter, which spells keyColumns, is nil if messages have no key.
	keyWriter, valueWriter format.MessageWriter
	keyColumns             []int
	values                 valuer

	changes    []change
	key, value []byte
}

// valuer passes use each row that stands for one of the changes in a message's value, or none for a tombstone.
type valuer func(changes []change, use func(c change, values *batch.Batch, row int) error) error

// NewMessages checks a sink's format and returns its encoder. A registry keeps schemas under the name of the topic.
func NewMessages(config connectors.SinkConfig, encoding *format.Encoding, topic string) (*Messages, error) {
	envelope, err := newEnvelope(config)
	if err != nil {
		return nil, err
	}
	// An empty buffer is not nil, which would stand for no key or a tombstone.
	m := &Messages{envelope: envelope, values: insertedRows, key: []byte{}, value: []byte{}}
	columns := config.Columns
	if envelope.name == debezium {
		if columns, m.values, err = debeziumValues(config, encoding); err != nil {
			return nil, err
		}
	}
	if m.valueWriter, err = newWriter(config, encoding, columns, topic+"-value"); err != nil {
		return nil, err
	}
	if _, named := config.Options["primary_key"]; named || envelope.key != nil {
		m.keyColumns, columns = config.Key, make([]types.Column, len(config.Key))
		for i, c := range config.Key {
			columns[i] = config.Columns[c]
		}
		if m.keyWriter, err = newWriter(config, encoding, columns, topic+"-key"); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// Open does what must be done outside before the first message.
func (m *Messages) Open() error {
	if m.keyWriter != nil {
		if err := m.keyWriter.Open(); err != nil {
			return err
		}
	}
	return m.valueWriter.Open()
}

// Encode passes emit the messages for changes ordered as connectors.Sink promises. A message is good until emit
// returns.
func (m *Messages) Encode(epoch uint64, rows *batch.Batch, emit func(format.Message) error) error {
	keys := rows.Pick(m.keyColumns)
	m.changes = m.changes[:0]
	defer func() { clear(m.changes) }()
	if err := m.envelope.each(epoch, rows, func(c change) error { return m.add(c, keys) }); err != nil {
		return err
	}
	return m.values(m.changes, func(c change, values *batch.Batch, row int) (err error) {
		var message format.Message
		if m.keyWriter != nil {
			if message.Key, err = spell(m.keyWriter, &m.key, keys, c.latest()); err != nil {
				return err
			}
		}
		if row != none {
			if message.Value, err = spell(m.valueWriter, &m.value, values, row); err != nil {
				return err
			}
			if err = emit(message); err != nil || c.after != none || m.keyWriter == nil {
				return err
			}
		}
		return emit(format.Message{Key: message.Key})
	})
}

// add notes a change. Keys that SQL finds equal, such as 2.5 and 2.50, may be spelled differently, and a transport
// compares bytes: to it, an update from one to the other is a delete and an insert.
func (m *Messages) add(c change, keys *batch.Batch) error {
	if c.before != none && c.after != none && !Identical(keys, c.before, c.after) {
		before, err := spell(m.keyWriter, &m.key, keys, c.before)
		if err != nil {
			return err
		}
		after, err := spell(m.keyWriter, &m.value, keys, c.after)
		if err != nil {
			return err
		}
		if !bytes.Equal(before, after) {
			m.changes = append(m.changes, change{c.epoch, c.rows, c.before, none})
			c.before = none
		}
	}
	m.changes = append(m.changes, c)
	return nil
}

// Identical reports whether two rows of a batch have the same bytes.
func Identical(rows *batch.Batch, a, b int) bool {
	for _, column := range rows.Columns {
		if column.Datum(a) != column.Datum(b) {
			return false
		}
	}
	return true
}

// spell returns a row's bytes in a buffer that it reuses, or nil if the writer has none for it.
func spell(w format.MessageWriter, buffer *[]byte, rows *batch.Batch, row int) ([]byte, error) {
	spelled, err := w.Append((*buffer)[:0], rows, row)
	if spelled != nil {
		*buffer = spelled
	}
	return spelled, err
}

func insertedRows(changes []change, use func(change, *batch.Batch, int) error) error {
	for _, c := range changes {
		if err := use(c, c.rows, c.after); err != nil {
			return err
		}
	}
	return nil
}
