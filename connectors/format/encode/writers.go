package encode

import (
	"strings"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// localWriter is a format.MessageWriter that needs nothing outside, and cannot fail.
type localWriter func(dst []byte, rows *batch.Batch, row int) []byte

func (localWriter) Open() error { return nil }

func (w localWriter) Append(dst []byte, rows *batch.Batch, row int) ([]byte, error) {
	return w(dst, rows, row), nil
}

// newWriter returns what spells rows of these columns, as the keys or the values of messages.
func newWriter(
	sink connectors.SinkConfig, encoding *format.Encoding, columns []types.Column, subject string,
) (format.MessageWriter, error) {
	config := format.WriterConfig{Options: sink.Format.Options, Columns: columns, Zone: sink.Zone, Subject: subject}
	switch {
	case encoding == &format.JSON:
		_, err := connectors.Resolve(nil, config.Options)
		return localWriter(JSONObject(columns, config.Zone)), err
	case encoding == &format.CSV:
		return newCSVWriter(config)
	case encoding == &format.Bytes:
		return newBytesWriter(config)
	case encoding.NewMessageWriter != nil:
		return encoding.NewMessageWriter(config)
	}
	return nil, pgerr.Unsupported("ENCODE %s for a sink of messages", strings.ToUpper(encoding.Name)).
		Hintf("Use ENCODE JSON, CSV, AVRO or BYTES.")
}

// newCSVWriter leaves formulas alone, as it is programs that read messages.
func newCSVWriter(config format.WriterConfig) (format.MessageWriter, error) {
	options, err := connectors.Resolve([]connectors.Option{format.WrittenDelimiter}, config.Options)
	if err != nil {
		return nil, err
	}
	line, err := newCSVLine(config.Columns, config.Zone, options)
	if err != nil {
		return nil, err
	}
	return localWriter(func(dst []byte, rows *batch.Batch, row int) []byte {
		dst = line.appendRow(dst, "", rows, row)
		return dst[:len(dst)-len("\n")]
	}), nil
}

func newBytesWriter(config format.WriterConfig) (format.MessageWriter, error) {
	isMessage := func(k types.Kind) bool { return k == types.ByteaKind || k.IsString() || k.IsEnum() }
	if c := config.Columns; len(c) != 1 || !isMessage(c[0].Type.Kind) {
		return nil, pgerr.New(pgerr.InvalidObjectDefinition, "ENCODE BYTES needs a single column, of type bytea or text").
			Hintf("Select only the column that holds the message, or use ENCODE JSON.")
	}
	_, err := connectors.Resolve(nil, config.Options)
	spell := codec.BinaryPrinter(config.Columns[0].Type.Kind)
	return localWriter(func(dst []byte, rows *batch.Batch, row int) []byte {
		if rows.Columns[0].IsNull(row) {
			return nil
		}
		return spell(dst, rows.Columns[0], row)
	}), err
}
