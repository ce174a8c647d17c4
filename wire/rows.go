package wire

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/millrace-db/millrace/engine"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// maxRow is PostgreSQL's limit on a message, which clients rely on.
	maxRow = 1<<30 - 1
	// nullLength stands for NULL, and holds the place of a length until that is known.
	nullLength = "\xff\xff\xff\xff"
)

// formats says which values are in text and which in binary. It has a code for each, one code for all, or
// none, which means text.
type formats []int16

func formatOfAll(binary bool) formats {
	if binary {
		return formats{pgproto3.BinaryFormat}
	}
	return nil
}

func (f formats) fit(values int) bool { return len(f) <= 1 || len(f) == values }

func (f formats) of(i int) int16 {
	if len(f) == 0 {
		return pgproto3.TextFormat
	}
	return f[min(i, len(f)-1)]
}

func (f formats) check() error {
	for _, code := range f {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
	}
	return nil
}

func rowDescription(p *engine.Prepared, f formats) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(p.Columns))
	for i, column := range p.Columns {
		fields[i] = pgproto3.FieldDescription{
			Name:         []byte(column.Name),
			DataTypeOID:  column.Type.Kind.OID(),
			DataTypeSize: column.Type.Kind.Length(),
			TypeModifier: column.Type.Typmod(),
			Format:       f.of(i),
		}
		if i < len(p.Origins) {
			fields[i].TableOID, fields[i].TableAttributeNumber = p.Origins[i].Relation, uint16(p.Origins[i].Column)
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

// output is how a statement's rows are sent, which seldom differs from one execution to the next.
type output struct {
	formats formats
	zone    *time.Location
	origins []engine.Origin
	// description is an encoded RowDescription.
	description []byte
	rows        rowEncoder
}

func (c *conn) outputOf(s *statement, f formats) *output {
	zone, origins := c.session.Zone(), s.prepared.Origins
	if o := s.output; o == nil || o.zone != zone || !slices.Equal(o.formats, f) || !slices.Equal(o.origins, origins) {
		description, err := rowDescription(s.prepared, f).Encode(nil)
		if err != nil {
			c.cannotSend(err)
		}
		s.output = &output{slices.Clone(f), zone, origins, description, newRowEncoder(s.prepared.Columns, f, zone)}
	}
	return s.output
}

// rowEncoder has a printer for each column. It prints straight into the output, where pgproto3.DataRow would
// need each value in a slice of its own first.
type rowEncoder []codec.Printer

func newRowEncoder(columns []types.Column, f formats, zone *time.Location) rowEncoder {
	e := make(rowEncoder, len(columns))
	for i, column := range columns {
		if f.of(i) == pgproto3.BinaryFormat {
			e[i] = codec.BinaryPrinter(column.Type.Kind)
		} else {
			e[i] = codec.TextPrinter(column.Type.Kind, zone)
		}
	}
	return e
}

// append appends a DataRow message.
func (e rowEncoder) append(dst []byte, b *batch.Batch, row int) []byte {
	body := len(dst) + len("D")
	dst = binary.BigEndian.AppendUint16(append(dst, "D"+nullLength...), uint16(len(e)))
	for i, printer := range e {
		dst = append(dst, nullLength...)
		if column, start := b.Columns[i], len(dst); !column.IsNull(row) {
			dst = printer(dst, column, row)
			binary.BigEndian.PutUint32(dst[start-len(nullLength):], uint32(len(dst)-start))
		}
	}
	binary.BigEndian.PutUint32(dst[body:], uint32(len(dst)-body))
	return dst
}

// sendRows sends the rows of b from start up to end.
func (c *conn) sendRows(e rowEncoder, b *batch.Batch, start, end int) error {
	for row := start; row < end; row++ {
		out := e.append(c.out, b, row)
		if size := len(out) - len(c.out); size > maxRow {
			return pgerr.New(pgerr.ProgramLimitExceeded, "a row of %d bytes is too long to send", size)
		}
		c.queue(out)
	}
	return c.ended()
}
