// Package schemastest helps to test the encodings that have a schema.
package schemastest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Registry is a schema registry on loopback.
type Registry struct {
	*srfake.Registry
	t testing.TB
}

// NewRegistry starts a registry that lasts as long as the test.
func NewRegistry(t testing.TB, options ...srfake.Option) Registry {
	r := Registry{srfake.New(options...), t}
	t.Cleanup(r.Close)
	return r
}

// Options returns the options that name the registry.
func (r Registry) Options() map[string]string { return map[string]string{"schema.registry": r.URL()} }

// Add registers a schema, and returns a function that frames a payload as one of its messages.
func (r Registry) Add(subject string, schema sr.Schema) func(payload []byte) []byte {
	id, _, err := r.RegisterSchema(subject, schema)
	Must(r.t, err)
	return func(payload []byte) []byte {
		return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(id)), payload...)
	}
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails checks that there is an error, and that it has a text.
func Fails(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

// Expect compares lines.
func Expect(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// Source defines a source in FORMAT PLAIN.
func Source(options map[string]string, columns ...types.Column) connectors.SourceConfig {
	c := connectors.SourceConfig{Format: connectors.Format{Envelope: "plain", Options: options}, Zone: time.UTC}
	for _, column := range columns {
		c.Fields = append(c.Fields, connectors.Field{Column: column})
	}
	return c
}

// Column returns a column with no modifier.
func Column(name string, kind types.Kind) types.Column {
	return types.Column{Name: name, Type: kind.Type()}
}

// All wants every field.
func All(c connectors.SourceConfig) []bool { return slices.Repeat([]bool{true}, len(c.Fields)) }

// File returns a file with some content.
func File(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// Messages returns messages with values and no keys.
func Messages(values ...[]byte) (messages []format.Message) {
	for _, value := range values {
		messages = append(messages, format.Message{Value: value})
	}
	return messages
}

// Decode reads messages, and returns their Lines.
func Decode(t testing.TB, e format.Encoding, c connectors.SourceConfig, values ...[]byte) []string {
	t.Helper()
	decoder, err := e.NewMessages(c)
	Must(t, err)
	Must(t, decoder.Prepare(Messages(values...)))
	return Lines(decoder.Decode(Messages(values...), All(c)))
}

// Read reads a file from a record on, and returns the Lines of its blocks as far as it gets.
func Read(e format.Encoding, c connectors.SourceConfig, content []byte, from int64) (lines []string, err error) {
	container, err := e.NewContainer(c)
	if err != nil {
		return nil, err
	}
	blocks, err := container.Open(File(content), from, All(c))
	if err != nil {
		return nil, err
	}
	defer blocks.Close()
	for {
		block, err := blocks.Next()
		if block == nil {
			return lines, err
		}
		lines = append(lines, Lines(block.Decode())...)
		block.Show(block.Records - 1)
	}
}

// Lines has the values of each row, and then each fault with its record and row.
func Lines(d *format.Decoded) (lines []string) {
	for row := range d.Rows {
		var values []string
		for _, column := range d.Columns {
			switch {
			case column == nil:
			case column.IsNull(row):
				values = append(values, "NULL")
			default:
				values = append(values, string(codec.TextPrinter(column.Kind, time.UTC)(nil, column, row)))
			}
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	for _, f := range d.Faults {
		lines = append(lines, fmt.Sprintf("record %d, row %d: %s", f.Start, f.Row, f.Message))
	}
	return lines
}

// Broken lists the records that have no row.
func Broken(d *format.Decoded) (records []int32) {
	for _, f := range d.Faults {
		if f.Row < 0 {
			records = append(records, f.Start)
		}
	}
	return records
}
