package encode

import (
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// csvLine spells rows as RFC 4180 does, with an empty field for NULL and "" for the empty string.
type csvLine struct {
	delimiter      byte
	escapeFormulas bool
	printers       []codec.Printer
	// needsQuotes marks the bytes that cannot stand in a bare field.
	needsQuotes [256]bool
	scratch     []byte
}

func csvSpeller(config connectors.SinkConfig) (_ speller, header []byte, _ error) {
	options, err := connectors.Resolve(format.CSV.WriteOptions, config.Format.Options)
	if err != nil {
		return nil, nil, err
	}
	line, err := newCSVLine(config.Columns, config.Zone, options)
	if err != nil {
		return nil, nil, err
	}
	if options["header"] == "true" {
		if header, err = line.header(config); err != nil {
			return nil, nil, err
		}
	}
	return func(dst []byte, c change) []byte {
		flatten(config.Format.Envelope, c, func(op string, row int) { dst = line.appendRow(dst, op, c.rows, row) })
		return dst
	}, header, nil
}

func newCSVLine(columns []types.Column, zone *time.Location, options map[string]string) (*csvLine, error) {
	delimiter := options["delimiter"]
	if delimiter == `\t` {
		delimiter = "\t"
	}
	if len(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n") {
		return nil, connectors.InvalidOption("delimiter", delimiter,
			"Use one ASCII character other than a double quote or a line end.")
	}
	l := &csvLine{delimiter: delimiter[0], escapeFormulas: options["escape_formulas"] == "true"}
	for _, c := range []byte{l.delimiter, '"', '\r', '\n'} {
		l.needsQuotes[c] = true
	}
	for _, column := range columns {
		printer := codec.TextPrinter(column.Type.Kind, zone)
		if kind := column.Type.Kind; kind.IsString() || kind == types.Char {
			printer = func(dst []byte, v *batch.Vector, row int) []byte { return l.appendText(dst, v.StringAt(row)) }
		} else if kind.IsEnum() {
			printer = func(dst []byte, v *batch.Vector, row int) []byte {
				return l.appendText(dst, types.Enum(v.StringAt(row)).Label())
			}
		}
		l.printers = append(l.printers, printer)
	}
	return l, nil
}

func (l *csvLine) header(config connectors.SinkConfig) ([]byte, error) {
	columns, err := flatColumns(config)
	if err != nil {
		return nil, err
	}
	var header []byte
	for _, column := range columns {
		header = l.endField(l.appendText(header, column.Name), len(header))
	}
	return endLine(header, 0), nil
}

func (l *csvLine) appendRow(dst []byte, op string, rows *batch.Batch, row int) []byte {
	start := len(dst)
	if op != "" {
		dst = l.endField(append(dst, op...), start)
	}
	for c, printer := range l.printers {
		if v := rows.Columns[c]; v.IsNull(row) {
			dst = append(dst, l.delimiter)
		} else {
			dst = l.endField(printer(dst, v, row), len(dst))
		}
	}
	return endLine(dst, start)
}

// appendText appends what a user wrote. Quoting alone would not stop a spreadsheet from running it.
func (l *csvLine) appendText(dst []byte, text string) []byte {
	if l.escapeFormulas && text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		dst = append(dst, '\'')
	}
	return append(dst, text...)
}

// endField quotes the field that begins at start if it needs that, and appends the delimiter.
func (l *csvLine) endField(dst []byte, start int) []byte {
	field := dst[start:]
	special := slices.ContainsFunc(field, func(c byte) bool { return l.needsQuotes[c] })
	// PostgreSQL's COPY would take a bare \. for the end of the data.
	if !special && len(field) > 0 && string(field) != `\.` {
		return append(dst, l.delimiter)
	}
	l.scratch = append(l.scratch[:0], field...)
	dst = append(dst[:start], '"')
	for _, c := range l.scratch {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"', l.delimiter)
}

// endLine puts a line end in place of the last delimiter, if any, of the line that begins at start.
func endLine(dst []byte, start int) []byte { return append(dst[:max(len(dst)-1, start)], '\n') }
