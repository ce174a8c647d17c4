package protobuf

import (
	"encoding/binary"
	"io"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// A block is the records that lie within blockSize bytes, up to blockRecords of them, or one larger record.
	blockSize     = 128 << 10
	blockRecords  = 4096
	maxRecordSize = 64 << 20
)

// container reads files in which each message follows its length, a varint.
type container struct {
	fields []connectors.Field
	table  func() (*table, error)
}

func newContainer(c connectors.SourceConfig) (format.Container, error) {
	if _, err := format.NewAdapter(c, nil); err != nil {
		return nil, err
	}
	s, err := newSettings(fileOptions, c.Format.Options)
	return &container{c.Fields, schemas.Lazily(func() (*table, error) { return s.load(c) })}, err
}

func (c *container) Open(file *io.SectionReader, from int64, wanted []bool) (format.Blocks, error) {
	t, err := c.table()
	if err == nil {
		err = t.CheckComplete()
	}
	if err != nil {
		return nil, schemas.Blameless(err)
	}
	return &pass{fields: c.fields, wanted: wanted, table: t, file: file, skip: from}, nil
}

type pass struct {
	fields []connectors.Field
	wanted []bool
	table  *table
	file   *io.SectionReader
	offset int64
	// skip counts the records that remain to be passed over.
	skip int64
}

func (p *pass) Next() (*format.Block, error) {
	for p.offset < p.file.Size() {
		records, err := p.cut(min(blockSize, p.file.Size()-p.offset))
		if err != nil {
			return nil, err
		}
		skipped := min(p.skip, int64(len(records)))
		if p.skip, records = p.skip-skipped, records[skipped:]; len(records) > 0 {
			return p.block(records), nil
		}
	}
	return nil, nil
}

// cut consumes the whole records among the next bytes, or else the one record that starts there.
func (p *pass) cut(size int64) (records []format.Message, err error) {
	data, err := schemas.ReadAt(p.file, p.offset, size)
	if err != nil {
		return nil, err
	}
	for len(records) < blockRecords {
		length, n := binary.Uvarint(data)
		switch {
		case n > 0 && length <= uint64(len(data)-n):
			end := n + int(length)
			records = append(records, format.Message{Value: data[n:end]})
			data, p.offset = data[end:], p.offset+int64(end)
		case len(records) > 0:
			return records, nil
		case n == 0:
			return nil, format.ErrShort
		case n < 0 || length > maxRecordSize:
			return nil, pgerr.New(pgerr.BadCopyFileFormat, "the message at byte %d has no length, or one of over %d MiB",
				p.offset, maxRecordSize>>20).Hintf("Each message must follow its length, as writeDelimitedTo leaves it.")
		default:
			return p.cut(int64(n) + int64(length))
		}
	}
	return records, nil
}

func (p *pass) block(records []format.Message) *format.Block {
	return &format.Block{
		Records: len(records),
		Decode: func() *format.Decoded {
			chunk := schemas.NewChunk(p.fields, p.wanted, len(records))
			return chunk.ReadAll(records, p.table.start(chunk))
		},
		Show: func(record int) []byte { return p.table.show(records[record].Value) },
	}
}

func (p *pass) Close() {}

// show spells a record as JSON if it can, and otherwise in hexadecimal.
func (m *message) show(record []byte) []byte {
	var r reader
	if found, err := r.begin(m, record); err == nil && r.spellObject(m, found, 0) == nil {
		return r.document
	}
	return types.Bytea(record).AppendText(nil)
}
