package protobuf

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const messageOption, keyOption = "message", "key.message"

var (
	fileOptions = []connectors.Option{
		{Name: messageOption, Doc: "Full name of the message type."}, schemas.Location,
	}
	messageOptions = slices.Concat(fileOptions, schemas.RegistryOptions,
		[]connectors.Option{{Name: keyOption, Doc: "Full name of the message type of keys."}})
)

// settings are the options of a source. They have either a registry or the path of a schema.
type settings struct {
	registry           *schemas.Registry
	path, message, key string
}

func newSettings(manifest []connectors.Option, options map[string]string) (s settings, err error) {
	if options, err = connectors.Resolve(manifest, options); err != nil {
		return s, err
	}
	if s.registry, err = schemas.NewRegistry(options); err != nil {
		return s, err
	}
	location := options[schemas.LocationOption]
	s.message, s.key = options[messageOption], options[keyOption]
	if (location == "") == (s.registry == nil) || location != "" && s.message == "" {
		return s, pgerr.New(pgerr.InvalidParameterValue, "Protobuf needs a message and its schema, from one place").
			Hintf("Write ENCODE PROTOBUF (message = 'shop.Order', schema.location = 'shop.proto'). " +
				"For a topic, schema.registry can replace both.")
	}
	s.path, err = schemas.Path(location)
	return s, err
}

func check(f connectors.Format) error {
	s, err := newSettings(messageOptions, f.Options)
	switch {
	case err != nil:
		return err
	case s.key != "" && (f.Envelope != "upsert" || s.registry != nil):
		return connectors.InvalidOption(keyOption, s.key, "It is for FORMAT UPSERT with schema.location.")
	case s.registry != nil:
		return s.registry.Check()
	}
	if _, err = loadMessage(s.path, s.message); err == nil && s.key != "" {
		_, err = loadMessage(s.path, s.key)
	}
	return err
}

// find returns the message type that best describes a source.
func (s settings) find(topic string) (protoreflect.MessageDescriptor, error) {
	if s.registry == nil {
		return loadMessage(s.path, s.message)
	}
	latest, err := s.registry.Latest(topic)
	if err != nil {
		return nil, err
	}
	file, err := compileRegistered(latest)
	if err != nil {
		return nil, err
	}
	if s.message == "" && file.Messages().Len() > 0 {
		return file.Messages().Get(0), nil
	}
	return findMessage(s.message, file)
}
