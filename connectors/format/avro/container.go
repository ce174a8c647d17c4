package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// maxBlockRecords bounds the faults of a damaged block, of which each record has one.
const maxBlockRecords = 1 << 22

var errFollowsDamage = errors.New("the record cannot be found, because an earlier one in its block is damaged")

type container struct {
	config connectors.SourceConfig
	settings
}

func newContainer(c connectors.SourceConfig) (format.Container, error) {
	if _, err := format.NewAdapter(c, nil); err != nil {
		return nil, err
	}
	s, err := newSettings(fileOptions, c.Format.Options)
	return &container{c, s}, err
}

func (c *container) Open(file *io.SectionReader, from int64, wanted []bool) (format.Blocks, error) {
	reader, err := c.given()
	if err != nil {
		return nil, schemas.Blameless(err)
	}
	h, err := readHeader(file)
	if err != nil {
		return nil, err
	}
	p := &pass{fields: c.config.Fields, wanted: wanted, file: file, marker: h.marker, offset: h.size, skip: from}
	if p.decompress = compressions[h.codec].decompress; p.decompress == nil {
		return nil, pgerr.Unsupported("the Avro codec %.40q", h.codec).
			Hintf("The codecs are null, deflate, snappy and zstandard.")
	}
	writer, err := parse(schemas.Schema{Text: h.schema})
	if err != nil {
		return nil, err
	}
	if p.table, err = newTable(c.config, writer, reader); err != nil {
		return nil, err
	}
	if err := p.table.CheckComplete(); err != nil {
		return nil, err
	}
	return p, nil
}

// pass gives the blocks of a file as its writer cut them.
type pass struct {
	fields     []connectors.Field
	wanted     []bool
	table      *table
	decompress func([]byte) ([]byte, error)

	file   *io.SectionReader
	marker string
	offset int64
	// skip counts the records that remain to be passed over.
	skip int64
}

func (p *pass) Next() (*format.Block, error) {
	for p.offset < p.file.Size() {
		records, start, size, err := p.frame()
		if err != nil {
			return nil, err
		}
		if records <= p.skip {
			p.skip, p.offset = p.skip-records, start+size+markerSize
			continue
		}
		if p.skip > 0 {
			return nil, p.damaged("an earlier reading ended within it")
		}
		stored, err := schemas.ReadAt(p.file, start, size+markerSize)
		if err != nil {
			return nil, err
		}
		if string(stored[size:]) != p.marker {
			return nil, p.damaged("it does not end with the file's marker")
		}
		p.offset = start + size + markerSize
		b := &block{pass: p, records: int(records), data: stored[:size]}
		return &format.Block{Records: b.records, Decode: b.decode, Show: b.show}, nil
	}
	if p.offset > p.file.Size() {
		return nil, format.ErrShort
	}
	return nil, nil
}

// frame reads the numbers that start the next block.
func (p *pass) frame() (records, start, size int64, err error) {
	head, err := schemas.ReadAt(p.file, p.offset, min(2*binary.MaxVarintLen64, p.file.Size()-p.offset))
	if err != nil {
		return 0, 0, 0, err
	}
	c := cursor{place: place{data: head}}
	records, size = c.long(), c.long()
	switch {
	case errors.Is(c.err, errTruncated):
		err = format.ErrShort
	case c.err != nil || records < 0 || size < 0:
		err = p.damaged("its size is invalid")
	case records > maxBlockRecords:
		err = p.damaged(fmt.Sprintf("it has more than %d records", maxBlockRecords))
	case size > maxBlockSize:
		err = p.damaged(errBlockSize.Error())
	}
	return records, p.offset + int64(c.at), size, err
}

func (p *pass) damaged(why string) error {
	return pgerr.New(pgerr.BadCopyFileFormat, "the Avro block at byte %d cannot be read: %s", p.offset, why)
}

func (p *pass) Close() {}

type block struct {
	*pass
	records int
	// data is compressed until decode, which notes where each record that it comes to starts.
	data   []byte
	starts []int32
}

func (b *block) decode() *format.Decoded {
	chunk := schemas.NewChunk(b.fields, b.wanted, b.records)
	var err error
	if b.data, err = b.decompress(b.data); err != nil {
		b.rejectFrom(0, chunk, fmt.Errorf("the record's block cannot be decompressed: %w", err))
		return chunk.Finish()
	}
	rows, c := chunk.Insertions(b.table.Layout), new(cursor)
	c.reset(b.data)
	b.starts = make([]int32, 0, min(b.records, len(b.data)))
	for record := range b.records {
		b.starts = append(b.starts, int32(c.at))
		if b.table.read(c, rows); c.err != nil || record == b.records-1 && c.end() != nil {
			rows.Discard()
			chunk.Reject(record, c.err)
			b.rejectFrom(record+1, chunk, errFollowsDamage)
			break
		}
		rows.Keep(record)
	}
	return chunk.Finish()
}

func (b *block) rejectFrom(first int, chunk *schemas.Chunk, err error) {
	for record := first; record < b.records; record++ {
		chunk.Reject(record, err)
	}
}

// show spells a record as JSON, in which a bad value is null. It has nothing for a broken record.
func (b *block) show(record int) []byte {
	if record >= len(b.starts) {
		return nil
	}
	c := new(cursor)
	c.reset(b.data[b.starts[record]:])
	return c.json(b.table.root)
}
