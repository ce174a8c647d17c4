// Package avro reads and writes Avro: container files, and messages with or without a schema registry.
//
// Every record is read by its writer's schema, which is compiled once into an appender for each field (see table).
// Fields that nothing wants are skipped. The columns then have the schema's own types, and package schemas turns them
// into the declared ones. Schema resolution is thus a matter of names and casts, and costs nothing for each row.
package avro

import (
	"io"
	"slices"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Encoding is ENCODE AVRO.
var Encoding = format.Encoding{
	Name: "avro", Extension: ".avro", Doc: "Avro container files, or messages with a schema.",
	ReadOptions: messageOptions, WriteOptions: append(slices.Clip(schemas.RegistryOptions), compressionOption),
	ReadEnvelopes: format.AllEnvelopes, WriteEnvelopes: format.AllEnvelopes,
	NewContainer: newContainer, NewMessages: newMessages, NewKeys: newKeys, Check: check, Describe: describe,
	NewMessageWriter: newMessageWriter, NewFileWriter: newFileWriter,
}

const schemaOption = "schema"

var (
	fileOptions    = []connectors.Option{{Name: schemaOption, Doc: "The schema, as JSON."}, schemas.Location}
	messageOptions = slices.Concat(fileOptions, schemas.RegistryOptions)
)

var errNoSchema = pgerr.New(pgerr.InvalidParameterValue, "Avro messages need a schema").
	Hintf("Write ENCODE AVRO (schema.registry = 'http://host:8081'), or give schema or schema.location.")

// settings are the options of a source.
type settings struct {
	registry *schemas.Registry
	// given returns the schema that the options hold or locate, or nil. It is the writer's where messages name none.
	// Otherwise it is the reader's, and supplies defaults and aliases.
	given    func() (*node, error)
	hasGiven bool
}

func newSettings(manifest []connectors.Option, options map[string]string) (s settings, err error) {
	if options, err = connectors.Resolve(manifest, options); err != nil {
		return s, err
	}
	if s.registry, err = schemas.NewRegistry(options); err != nil {
		return s, err
	}
	text, inline := options[schemaOption]
	location, located := options[schemas.LocationOption]
	s.hasGiven = inline || located
	switch {
	case inline && located:
		return s, pgerr.New(pgerr.InvalidParameterValue, "options %q and %q exclude each other",
			schemaOption, schemas.LocationOption)
	case located:
		path, err := schemas.Path(location)
		s.given = schemas.Lazily(func() (*node, error) { return parseFile(path) })
		return s, err
	}
	var given *node
	if inline {
		given, err = parse(schemas.Schema{Text: text})
	}
	s.given = func() (*node, error) { return given, nil }
	return s, err
}

func parseFile(path string) (*node, error) {
	text, err := schemas.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return parse(schemas.Schema{Text: string(text)})
}

func newMessages(c connectors.SourceConfig) (format.Messages, error) {
	s, err := newSettings(messageOptions, c.Format.Options)
	if err != nil {
		return nil, err
	}
	if s.registry == nil && !s.hasGiven {
		return nil, errNoSchema
	}
	if _, err := format.NewAdapter(c, nil); err != nil {
		return nil, err
	}
	if s.registry == nil {
		return schemas.Unframed(c, func() (schemas.Decoder, error) {
			writer, err := s.given()
			if err != nil {
				return nil, err
			}
			return newDecoder(c, writer, nil)
		}), nil
	}
	setup := func() error {
		_, err := s.given()
		return err
	}
	return schemas.Framed(c, s.registry, setup, func(text schemas.Schema) (schemas.Decoder, error) {
		writer, err := parse(text)
		if err != nil {
			return nil, err
		}
		reader, _ := s.given() // setup has loaded it
		return newDecoder(c, writer, reader)
	}), nil
}

// newKeys needs a registry, since the schema in the options is that of values.
func newKeys(c connectors.SourceConfig) (format.Keys, error) {
	if _, registered := c.Format.Options[schemas.RegistryOption]; !registered {
		return format.Keys{}, nil
	}
	decoder, err := newMessages(c)
	return format.Keys{Messages: decoder, Claims: schemas.IsFramed}, err
}

func check(f connectors.Format) error {
	s, err := newSettings(messageOptions, f.Options)
	if err != nil {
		return err
	}
	if _, err := s.given(); err != nil || s.registry == nil {
		return err
	}
	return s.registry.Check()
}

func newDecoder(c connectors.SourceConfig, writer, reader *node) (schemas.Decoder, error) {
	if c.Format.Envelope == debezium {
		return newChangeDecoder(c, writer, reader)
	}
	t, err := newTable(c, writer, reader)
	if err != nil {
		return nil, err
	}
	return func(chunk *schemas.Chunk) schemas.Reader {
		rows, in := chunk.Insertions(t.Layout), new(cursor)
		return func(record int, payload []byte) error {
			in.reset(payload)
			if t.read(in, rows); in.end() != nil {
				rows.Discard()
				return in.err
			}
			rows.Keep(record)
			return nil
		}
	}, nil
}

func describe(f connectors.Format, file *io.SectionReader, topic string) ([]types.Column, error) {
	s, err := newSettings(messageOptions, f.Options)
	if err != nil {
		return nil, err
	}
	root, err := s.find(file, topic)
	if err == nil && f.Envelope == debezium {
		root, err = rowOfEnvelope(root)
	}
	if err != nil {
		return nil, err
	}
	if root = root.optional(); root.class != recordClass {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "the schema is not of a record, so it names no columns").
			Hintf("Declare one column, which will take the whole value.")
	}
	columns := make([]types.Column, len(root.fields))
	for i, f := range root.fields {
		columns[i].Name = f.name
		columns[i].Type, _ = columnOf(f.node)
	}
	return format.FoldNames(columns), nil
}

// find returns the schema that best describes a source.
func (s settings) find(file *io.SectionReader, topic string) (*node, error) {
	switch {
	case s.hasGiven:
		return s.given()
	case file != nil:
		h, err := readHeader(file)
		if err != nil {
			return nil, err
		}
		return parse(schemas.Schema{Text: h.schema})
	case s.registry == nil:
		return nil, errNoSchema
	}
	latest, err := s.registry.Latest(topic)
	if err != nil {
		return nil, err
	}
	return parse(latest)
}
