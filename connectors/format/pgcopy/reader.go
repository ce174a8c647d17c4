package pgcopy

import (
	"cmp"
	"io"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxBatchBytes cuts a batch of wide rows short.
const maxBatchBytes = 8 << 20

// Reader turns the data of a COPY FROM into batches.
type Reader struct {
	options Options
	in      input
	table   string
	columns []types.Column
	parsers []codec.Parser
	// readRow appends a row to the builders, or returns io.EOF.
	readRow  func() error
	builders []*batch.Builder
	// batchBytes counts the data that has gone into the builders.
	batchBytes int
	// line is the number of the line or binary row being read.
	line int
	err  error

	// The rest serves the text and csv formats.
	newline  string
	classes  [256]byteClass
	stops    [256]bool
	fields   []field
	unquoted []byte
}

// NewReader returns a reader of rows of the given columns. It uses the table's name only in errors.
func NewReader(r io.Reader, table string, columns []types.Column, o Options, zone *time.Location) *Reader {
	reader := &Reader{options: o, in: input{source: r}, table: table, columns: columns, classes: classify(o)}
	for _, column := range columns {
		if o.Binary {
			reader.parsers = append(reader.parsers, codec.BinaryParser(column.Type))
		} else {
			reader.parsers = append(reader.parsers, codec.TextParser(column.Type, zone))
		}
	}
	reader.builders = make([]*batch.Builder, len(columns))
	switch {
	case o.Binary:
		reader.readRow = reader.readBinaryRow
	case o.csv:
		reader.readRow, reader.stops = reader.readTextRow, byteSet('\r', '\n', o.quote, o.escape)
	default:
		reader.readRow, reader.stops = reader.readTextRow, byteSet('\r', '\n', '\\')
	}
	return reader
}

// Read returns the next rows, at most batch.Size of them, or io.EOF once the source has been read to its
// end. The source's own errors pass through unchanged.
func (r *Reader) Read() (*batch.Batch, error) {
	if r.err != nil {
		return nil, r.err
	}
	for c, column := range r.columns {
		r.builders[c] = batch.NewBuilder(column.Type.Kind, batch.Size)
	}
	rows := 0
	for r.batchBytes = 0; rows < batch.Size && r.batchBytes < maxBatchBytes; rows++ {
		if err := r.readRow(); err != nil {
			// Whatever is wrong with data that was cut short, the cut is the cause.
			r.err = cmp.Or(r.in.failure(), err)
			break
		}
	}
	if r.err != nil && (rows == 0 || r.err != io.EOF) { //nolint:errorlint // see input.failure
		return nil, r.err
	}
	vectors := make([]*batch.Vector, len(r.builders))
	for c, builder := range r.builders {
		vectors[c] = builder.Finish()
	}
	return batch.New(rows, vectors...), nil
}

func malformed(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.BadCopyFileFormat, format, args...)
}

// atLine says where an error arose when the line is not at hand.
func (r *Reader) atLine(err error) error {
	return pgerr.From(err).Wheref("COPY %s, line %d", r.table, r.line)
}

func (r *Reader) inLine(err error, line []byte) error {
	return pgerr.From(err).Wheref(`COPY %s, line %d: "%s"`, r.table, r.line, excerpt(view(line)))
}

func (r *Reader) inValue(err error, column int, value string) error {
	return pgerr.From(err).
		Wheref(`COPY %s, line %d, column %s: "%s"`, r.table, r.line, r.columns[column].Name, excerpt(value))
}

func excerpt(s string) string {
	end := 100
	if len(s) <= end {
		return s
	}
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "..."
}

// view returns bytes as a string that is good only while they stay as they are.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func byteSet(members ...byte) (set [256]bool) {
	for _, c := range members {
		set[c] = true
	}
	return set
}

// indexIn returns the offset of the first byte at or after from that is in the set, or else len(data).
func indexIn(set *[256]bool, data []byte, from int) int {
	for from < len(data) && !set[data[from]] {
		from++
	}
	return from
}
