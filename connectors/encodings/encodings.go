// Package encodings lists what can follow ENCODE.
package encodings

import (
	"slices"
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/avro"
	"github.com/millrace-db/millrace/connectors/format/parquet"
	"github.com/millrace-db/millrace/connectors/format/protobuf"
	"github.com/millrace-db/millrace/sql/pgerr"
)

var all = []*format.Encoding{
	&format.JSON, &format.CSV, &avro.Encoding, &protobuf.Encoding, &parquet.Encoding, &format.Bytes,
}

// All returns every encoding.
func All() []*format.Encoding { return slices.Clone(all) }

// Find returns the encoding with a name.
func Find(name string) (*format.Encoding, error) {
	names := make([]string, len(all))
	for i, e := range all {
		if e.Name == name {
			return e, nil
		}
		names[i] = strings.ToUpper(e.Name)
	}
	return nil, pgerr.Unsupported("ENCODE %s", strings.ToUpper(name)).
		Hintf("The encodings are: %s.", strings.Join(names, ", "))
}

// Messages returns the decoder of a source whose records come one to a message.
func Messages(c connectors.SourceConfig) (format.Messages, error) {
	e, err := Find(c.Format.Encoding)
	if err != nil {
		return nil, err
	}
	if e.NewMessages == nil {
		return nil, pgerr.Unsupported("ENCODE %s for messages", strings.ToUpper(e.Name))
	}
	if err := format.CheckEnvelope(c); err != nil {
		return nil, err
	}
	if c.Format.Envelope == "upsert" {
		return format.NewUpsert(e, c)
	}
	return e.NewMessages(c)
}

// Check reports why the schemas that a source's format names cannot be had now, if they cannot.
func Check(f connectors.Format) error {
	if e, err := Find(f.Encoding); err == nil && e.Check != nil { // a connector may take no format
		return e.Check(f)
	}
	return nil
}
