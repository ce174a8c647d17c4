package avro

import (
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// blockSize is the size, before compression, at which a block is ended.
const blockSize = 64 << 10

var compressionOption = connectors.Option{
	Name: "compression", OneOf: slices.Sorted(maps.Keys(compressions)), Default: "deflate", Doc: "Codec of the files.",
}

type messageWriter struct {
	rows     *rowEncoder
	registry *schemas.Registry
	subject  string
	frame    []byte
}

func newMessageWriter(c format.WriterConfig) (format.MessageWriter, error) {
	options, err := connectors.Resolve(schemas.RegistryOptions, c.Options)
	if err != nil {
		return nil, err
	}
	w := &messageWriter{subject: c.Subject}
	if w.registry, err = schemas.NewRegistry(options); err != nil {
		return nil, err
	}
	if w.registry == nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "option %q is required", schemas.RegistryOption).
			Hintf("Write ENCODE AVRO (schema.registry = 'http://host:8081').")
	}
	w.rows, err = newRowEncoder(c.Columns, c.Zone)
	return w, err
}

func (w *messageWriter) Open() (err error) {
	w.frame, err = w.registry.Register(w.subject, w.rows.schema)
	return err
}

func (w *messageWriter) Append(dst []byte, rows *batch.Batch, row int) ([]byte, error) {
	return w.rows.append(append(dst, w.frame...), rows, row)
}

// fileWriter gives the same bytes for the same rows, however they are cut into batches.
type fileWriter struct {
	rows   *rowEncoder
	header header
	to     io.Writer
	// block holds the records that have not been written, and out is where they are framed.
	block, out []byte
	records    int64
}

func newFileWriter(c format.WriterConfig) (format.FileWriter, error) {
	options, err := connectors.Resolve([]connectors.Option{compressionOption}, c.Options)
	if err != nil {
		return nil, err
	}
	rows, err := newRowEncoder(c.Columns, c.Zone)
	if err != nil {
		return nil, err
	}
	marker := xxh3.HashString128(rows.schema).Bytes()
	h := header{schema: rows.schema, codec: options[compressionOption.Name], marker: string(marker[:])}
	return &fileWriter{rows: rows, header: h}, nil
}

func (w *fileWriter) Begin(to io.Writer) error {
	w.to, w.block, w.records = to, w.block[:0], 0
	_, err := to.Write(w.header.append(nil))
	return err
}

func (w *fileWriter) Write(rows *batch.Batch) (err error) {
	for row := range rows.Len() {
		if w.block, err = w.rows.append(w.block, rows, row); err != nil {
			return err
		}
		if w.records++; len(w.block) >= blockSize {
			if err := w.endBlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *fileWriter) End() error { return w.endBlock() }

func (w *fileWriter) endBlock() error {
	if w.records == 0 {
		return nil
	}
	w.out = appendBytes(appendLong(w.out[:0], w.records), compressions[w.header.codec].compress(w.block))
	w.out = append(w.out, w.header.marker...)
	w.block, w.records = w.block[:0], 0
	_, err := w.to.Write(w.out)
	return err
}
