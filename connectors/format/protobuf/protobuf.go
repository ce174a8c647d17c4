// Package protobuf reads Protocol Buffers: messages with or without a schema registry, and files of messages that each
// follow their length.
//
// A descriptor is compiled once into a message. Reading takes two steps, because fields come in any order and a later
// one can replace or extend an earlier: scan notes where each field lies, and then the wanted ones are converted. What
// scan refuses breaks the record. Anything else is a fault of one value.
package protobuf

import (
	"errors"
	"fmt"
	"io"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Encoding is ENCODE PROTOBUF.
var Encoding = format.Encoding{
	Name: "protobuf", Doc: "Protocol Buffers, with a schema from a file or a registry.",
	ReadOptions: messageOptions, ReadEnvelopes: format.PlainOrUpsert,
	NewContainer: newContainer, NewMessages: newMessages, NewKeys: newKeys, Check: check, Describe: describe,
}

var errIndexes = errors.New("the message's indexes name no message type of its schema")

// table is a message type, compiled for one source.
type table struct {
	*schemas.Layout
	*message
}

func newTable(c connectors.SourceConfig, descriptor protoreflect.MessageDescriptor) (*table, error) {
	m := compiler{}.message(descriptor)
	layout, err := schemas.NewLayout(c, m.columns())
	return &table{layout, m}, err
}

func (s settings) load(c connectors.SourceConfig) (*table, error) {
	descriptor, err := loadMessage(s.path, s.message)
	if err != nil {
		return nil, err
	}
	return newTable(c, descriptor)
}

// start is a schemas.Decoder.
func (t *table) start(chunk *schemas.Chunk) schemas.Reader {
	rows, r := chunk.Insertions(t.Layout), new(reader)
	return func(record int, payload []byte) error {
		found, err := r.begin(t.message, payload)
		if err != nil {
			return err
		}
		for i, into := range rows.Columns {
			if into == nil {
				continue
			}
			if err := r.appendField(into, t.fields[i], found[i]); err != nil {
				rows.Refuse(i, err)
			}
		}
		rows.Keep(record)
		return nil
	}
}

func newMessages(c connectors.SourceConfig) (format.Messages, error) {
	s, err := newSettings(messageOptions, c.Format.Options)
	if err != nil {
		return nil, err
	}
	if c.Format.Envelope == "debezium" {
		return nil, pgerr.Unsupported("FORMAT DEBEZIUM ENCODE PROTOBUF").Hintf("Use ENCODE JSON or ENCODE AVRO.")
	}
	if _, err := format.NewAdapter(c, nil); err != nil {
		return nil, err
	}
	if s.registry == nil {
		return s.unframed(c), nil
	}
	return schemas.Framed(c, s.registry, func() error { return nil }, func(text schemas.Schema) (schemas.Decoder, error) {
		file, err := compileRegistered(text)
		return (&registered{config: c, file: file}).start, err
	}), nil
}

func (s settings) unframed(c connectors.SourceConfig) format.Messages {
	return schemas.Unframed(c, func() (schemas.Decoder, error) {
		t, err := s.load(c)
		return t.start, err
	})
}

// newKeys reads the keys that are framed for a registry, or else all of them if the options name their type.
func newKeys(c connectors.SourceConfig) (format.Keys, error) {
	s, err := newSettings(messageOptions, c.Format.Options)
	switch {
	case err != nil:
		return format.Keys{}, err
	case s.registry != nil:
		decoder, err := newMessages(c)
		return format.Keys{Messages: decoder, Claims: schemas.IsFramed}, err
	case s.key == "":
		return format.Keys{EmptyIsRow: true}, nil
	}
	s.message = s.key
	return format.Keys{Messages: s.unframed(c), Claims: func([]byte) bool { return true }, EmptyIsRow: true}, nil
}

// registered is a schema in a registry. Each of its messages starts with indexes that choose its type.
type registered struct {
	config connectors.SourceConfig
	file   protoreflect.FileDescriptor
	// tables maps the descriptor of a message to its *table.
	tables sync.Map
}

func (r *registered) start(chunk *schemas.Chunk) schemas.Reader {
	readers := map[protoreflect.MessageDescriptor]schemas.Reader{}
	var last protoreflect.MessageDescriptor
	var read schemas.Reader
	return func(record int, payload []byte) error {
		descriptor, payload := cutIndexes(r.file, payload)
		if descriptor == nil {
			return errIndexes
		}
		if descriptor != last {
			if read, last = readers[descriptor], descriptor; read == nil {
				read = r.newReader(descriptor, chunk)
				readers[descriptor] = read
			}
		}
		return read(record, payload)
	}
}

func (r *registered) newReader(descriptor protoreflect.MessageDescriptor, chunk *schemas.Chunk) schemas.Reader {
	if t, ok := r.tables.Load(descriptor); ok {
		return t.(*table).start(chunk)
	}
	t, err := newTable(r.config, descriptor)
	if err != nil {
		return schemas.Refusing(fmt.Errorf("message %s cannot be used: %w", descriptor.FullName(), err))
	}
	r.tables.Store(descriptor, t)
	return t.start(chunk)
}

// cutIndexes follows a count and then that many positions of nested messages. A count of zero means the first message.
// It returns nil if there is no such type.
func cutIndexes(file protoreflect.FileDescriptor, payload []byte) (chosen protoreflect.MessageDescriptor, rest []byte) {
	next := func() int64 {
		value, n := protowire.ConsumeVarint(payload)
		if n < 0 {
			return -1
		}
		payload = payload[n:]
		return protowire.DecodeZigZag(value)
	}
	within, count := file.Messages(), next()
	if count == 0 && within.Len() > 0 {
		return within.Get(0), payload
	}
	for range count {
		i := next()
		if i < 0 || i >= int64(within.Len()) {
			return nil, nil
		}
		chosen = within.Get(int(i))
		within = chosen.Messages()
	}
	return chosen, payload
}

func describe(f connectors.Format, _ *io.SectionReader, topic string) ([]types.Column, error) {
	s, err := newSettings(messageOptions, f.Options)
	if err != nil {
		return nil, err
	}
	descriptor, err := s.find(topic)
	if err != nil {
		return nil, err
	}
	return format.FoldNames(compiler{}.message(descriptor).columns()), nil
}
