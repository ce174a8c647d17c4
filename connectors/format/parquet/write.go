package parquet

import (
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A row group is held in memory until it has this many rows, or rows of this many bytes.
const (
	groupRows  = 128 << 10
	groupBytes = 32 << 20
)

// noID leaves a field without the number that table formats give it.
const noID = -1

var writerOptions = []connectors.Option{{
	Name: "compression", Default: "snappy", OneOf: []string{"snappy", "zstd", "gzip", "brotli", "lz4", "none"},
	Doc: "How pages are compressed.",
}}

var codecs = map[string]compress.Compression{
	"snappy": compress.Codecs.Snappy, "zstd": compress.Codecs.Zstd, "gzip": compress.Codecs.Gzip,
	"brotli": compress.Codecs.Brotli, "lz4": compress.Codecs.Lz4Raw, "none": compress.Codecs.Uncompressed,
}

var errDimensions = pgerr.New(pgerr.FeatureNotSupported, "a Parquet list cannot hold an array of several dimensions").
	Hintf("Create the sink with to_jsonb() around the column.")

type writer struct {
	root       *schema.GroupNode
	properties *parquet.WriterProperties
	columns    []types.Column
	storages   []storage

	file *file.Writer
	// group is nil between row groups. It has been given rows and bytes.
	group       file.BufferedRowGroupWriter
	rows, bytes int
	// definitions and repetitions are the levels of the column being written.
	definitions, repetitions []int16
}

func newWriter(c format.WriterConfig) (format.FileWriter, error) {
	options, err := connectors.Resolve(writerOptions, c.Options)
	if err != nil {
		return nil, err
	}
	if len(c.Columns) == 0 {
		return nil, pgerr.Unsupported("a Parquet file without columns")
	}
	w := &writer{columns: c.Columns, properties: parquet.NewWriterProperties(
		parquet.WithCompression(codecs[options["compression"]]), parquet.WithCreatedBy("millrace"))}
	fields := make([]schema.Node, len(c.Columns))
	for i, column := range c.Columns {
		element, _ := column.Type.Element()
		w.storages = append(w.storages, newStorage(element, c.Zone))
		if fields[i], err = newField(column, w.storages[i]); err != nil {
			return nil, err
		}
	}
	w.root, err = schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, noID)
	return w, err
}

// newField lets every value be NULL.
func newField(column types.Column, s storage) (schema.Node, error) {
	optional := parquet.Repetitions.Optional
	if !column.Type.Kind.IsArray() {
		return schema.NewPrimitiveNodeLogical(column.Name, optional, s.logical, s.physical, s.length, noID)
	}
	element, err := schema.NewPrimitiveNodeLogical("element", optional, s.logical, s.physical, s.length, noID)
	if err != nil {
		return nil, err
	}
	list, err := schema.NewGroupNode("list", parquet.Repetitions.Repeated, schema.FieldList{element}, noID)
	if err != nil {
		return nil, err
	}
	return schema.NewGroupNodeLogical(column.Name, optional, schema.FieldList{list}, schema.ListLogicalType{}, noID)
}

// Begin implements format.FileWriter.
func (w *writer) Begin(to io.Writer) (err error) {
	w.group, w.rows, w.bytes = nil, 0, 0
	// The wrapping keeps the library from closing what is not its own.
	w.file, err = file.NewParquetWriterWithError(struct{ io.Writer }{to}, w.root, file.WithWriterProps(w.properties))
	return err
}

// Write implements format.FileWriter.
func (w *writer) Write(rows *batch.Batch) (err error) {
	if rows.Len() == 0 {
		return nil
	}
	if w.group == nil {
		if w.group, err = w.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	for i, column := range rows.Columns {
		if err := w.writeColumn(i, column); err != nil {
			return err
		}
	}
	if w.rows, w.bytes = w.rows+rows.Len(), w.bytes+rows.Bytes(); w.rows < groupRows && w.bytes < groupBytes {
		return nil
	}
	group := w.group
	w.group, w.rows, w.bytes = nil, 0, 0
	return group.Close()
}

// Buffered returns the size, before compression, of the rows that have yet to reach the file.
func (w *writer) Buffered() int { return w.bytes }

// End implements format.FileWriter.
func (w *writer) End() error { return w.file.Close() }

func (w *writer) writeColumn(i int, column *batch.Vector) error {
	chunk, err := w.group.Column(i)
	if err != nil {
		return err
	}
	values, err := w.shred(column)
	if err == nil {
		values, err = w.storages[i].store(values)
	}
	if err != nil {
		cause := pgerr.From(err)
		return pgerr.New(cause.Code, "could not write column %q: %s", w.columns[i].Name, cause.Message).
			Hintf("%s", cause.Hint)
	}
	return writeValues(chunk, values, w.definitions, w.repetitions)
}

// shred sets the levels of a column, and returns those of its values or elements that are not NULL.
func (w *writer) shred(column *batch.Vector) (*batch.Vector, error) {
	if column.Kind.IsArray() {
		return w.shredArrays(column)
	}
	w.definitions, w.repetitions = w.definitions[:0], nil
	if column.Valid == nil {
		for range column.Len {
			w.definitions = append(w.definitions, 1)
		}
		return column, nil
	}
	present := make([]int32, 0, column.Len)
	for row := range column.Len {
		level := int16(0)
		if !column.IsNull(row) {
			level, present = 1, append(present, int32(row))
		}
		w.definitions = append(w.definitions, level)
	}
	return column.Take(present), nil
}

// The definition levels of a list.
const (
	nullList int16 = iota
	emptyList
	nullElement
	presentElement
)

func (w *writer) shredArrays(column *batch.Vector) (*batch.Vector, error) {
	kind, _ := column.Kind.Element()
	elements := batch.NewBuilder(kind, column.Len)
	w.definitions, w.repetitions = w.definitions[:0], w.repetitions[:0]
	for row := range column.Len {
		switch array := types.Array(column.StringAt(row)); {
		case column.IsNull(row):
			w.addSlot(nullList, 0)
		case array.Rank() == 0:
			w.addSlot(emptyList, 0)
		case array.Rank() > 1:
			return nil, errDimensions
		default:
			repetition := int16(0)
			for element := range array.Elements() {
				if element.Null {
					w.addSlot(nullElement, repetition)
				} else {
					w.addSlot(presentElement, repetition)
					elements.AppendDatum(element)
				}
				repetition = 1
			}
		}
	}
	return elements.Finish(), nil
}

func (w *writer) addSlot(definition, repetition int16) {
	w.definitions, w.repetitions = append(w.definitions, definition), append(w.repetitions, repetition)
}

// writeValues takes a vector with the layout of the chunk's physical type.
func writeValues(chunk file.ColumnChunkWriter, v *batch.Vector, definitions, repetitions []int16) (err error) {
	switch chunk := chunk.(type) {
	case *file.BooleanColumnChunkWriter:
		_, err = chunk.WriteBatch(batch.Fixed[bool](v), definitions, repetitions)
	case *file.Int32ColumnChunkWriter:
		_, err = chunk.WriteBatch(batch.Fixed[int32](v), definitions, repetitions)
	case *file.Int64ColumnChunkWriter:
		_, err = chunk.WriteBatch(batch.Fixed[int64](v), definitions, repetitions)
	case *file.Float32ColumnChunkWriter:
		_, err = chunk.WriteBatch(batch.Fixed[float32](v), definitions, repetitions)
	case *file.Float64ColumnChunkWriter:
		_, err = chunk.WriteBatch(batch.Fixed[float64](v), definitions, repetitions)
	case *file.ByteArrayColumnChunkWriter:
		values := make([]parquet.ByteArray, v.Len)
		for i := range values {
			values[i] = v.At(i)
		}
		_, err = chunk.WriteBatch(values, definitions, repetitions)
	case *file.FixedLenByteArrayColumnChunkWriter:
		values, length := make([]parquet.FixedLenByteArray, v.Len), chunk.Descr().TypeLength()
		for i := range values {
			values[i] = v.Data[i*length:][:length]
		}
		_, err = chunk.WriteBatch(values, definitions, repetitions)
	}
	return err
}
