package flink

import (
	"encoding/binary"
	"math"
	"time"

	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Pieces and journals are series of records, big-endian as Java writes: a weight in 8 bytes, a count in 2, and then
// that many values. Each is a tag and, for some tags, 8 bytes or else a length in 4 and the text.
const (
	tagNull = iota
	tagFalse
	tagTrue
	tagLong
	tagDouble
	tagString
)

var bigEndian = binary.BigEndian

// Record is a weighted row, or an input's report.
type Record struct {
	Weight int64
	Values Values
}

// Values is what remains to be read of a record's values.
type Values []byte

// Next returns the next value and moves on. Past the end it gives NULLs.
func (v *Values) Next() Value {
	size := max(v.size(), 0)
	value := Value((*v)[:size])
	*v = (*v)[size:]
	return value
}

// size returns that of the first value, or −1 if there is no whole one.
func (v Values) size() (size int) {
	switch {
	case len(v) == 0 || v[0] > tagString || v[0] == tagString && len(v) < 5:
		return -1
	case v[0] == tagString:
		size = 5 + int(bigEndian.Uint32(v[1:]))
	case v[0] >= tagLong:
		size = 9
	default:
		size = 1
	}
	if size > len(v) {
		return -1
	}
	return size
}

// Value is one value with its tag.
type Value []byte

func (v Value) isNull() bool { return len(v) == 0 || v[0] == tagNull }

// Int returns a whole number, or 0 for anything else.
func (v Value) Int() int64 {
	if len(v) != 9 {
		return 0
	}
	return int64(bigEndian.Uint64(v[1:]))
}

// Text returns a string, or nothing for anything else.
func (v Value) Text() string {
	if len(v) == 0 || v[0] != tagString {
		return ""
	}
	return string(v[5:])
}

// appendRecords reports whether the data was all whole records.
func appendRecords(records []Record, data []byte) (_ []Record, isSound bool) {
	const header = 10
	for len(data) >= header {
		end := header
		for range bigEndian.Uint16(data[8:]) {
			size := Values(data[end:]).size()
			if end += size; size < 0 {
				return records, false
			}
		}
		records, data = append(records, Record{int64(bigEndian.Uint64(data)), data[header:end]}), data[end:]
	}
	return records, len(data) == 0
}

// Rows returns records as a batch.
func Rows(records []Record, kinds []types.Kind) (*batch.Batch, error) {
	rows, rest := &batch.Batch{Weights: make([]int64, len(records))}, make([]Values, len(records))
	for i, r := range records {
		rows.Weights[i], rest[i] = r.Weight, r.Values
	}
	for _, kind := range kinds {
		column, take := batch.NewBuilder(kind, len(records)), takerOf(kind)
		for i := range rest {
			if value := rest[i].Next(); value.isNull() {
				column.AppendNull()
			} else if err := take(column, value); err != nil {
				return nil, err
			}
		}
		rows.Columns = append(rows.Columns, column.Finish())
	}
	return rows, nil
}

type taker func(*batch.Builder, Value) error

func takerOf(kind types.Kind) taker {
	switch kind {
	case types.Int2:
		return takeWhole[int16]
	case types.Int4:
		return takeWhole[int32]
	case types.Int8:
		return takeWhole[int64]
	case types.DateKind:
		return takeWhole[types.Date]
	case types.TimestampKind:
		return takeWhole[types.Timestamp]
	case types.TimestamptzKind:
		return takeWhole[types.Timestamptz]
	case types.Float8:
		return func(b *batch.Builder, v Value) error {
			batch.Append(b, math.Float64frombits(uint64(v.Int())))
			return nil
		}
	case types.Bool:
		return func(b *batch.Builder, v Value) error { batch.Append(b, v[0] == tagTrue); return nil }
	}
	parse := codec.TextParser(kind.Type(), time.UTC)
	return func(b *batch.Builder, v Value) error { return parse(b, v.Text()) }
}

type whole interface {
	int16 | int32 | int64 | types.Date | types.Timestamp | types.Timestamptz
}

func takeWhole[T whole](column *batch.Builder, v Value) error {
	batch.Append(column, T(v.Int()))
	return nil
}

// Piece gathers some of a relayed input's changes.
type Piece struct{ data []byte }

// Bytes returns the size so far.
func (p *Piece) Bytes() int { return len(p.data) }

// Add appends rows. Those with no column get one that is true, since Flink has no such rows.
func (p *Piece) Add(rows *batch.Batch) {
	columns := rows.Columns
	if len(columns) == 0 {
		columns = []*batch.Vector{batch.Of(true).Repeat(rows.Len())}
	}
	writers := make([]valueWriter, len(columns))
	for i, column := range columns {
		writers[i] = writerOf(column)
	}
	for row, weight := range rows.Weights {
		p.begin(weight, len(columns))
		for i, write := range writers {
			if columns[i].IsNull(row) {
				p.data = append(p.data, tagNull)
			} else {
				p.data = write(p.data, row)
			}
		}
	}
}

func (p *Piece) begin(weight int64, values int) {
	p.data = bigEndian.AppendUint16(bigEndian.AppendUint64(p.data, uint64(weight)), uint16(values))
}

// finish ends the piece with a record of no weight, which holds the watermark.
func (p *Piece) finish(watermark int64) []byte {
	p.begin(0, 1)
	return bigEndian.AppendUint64(append(p.data, tagLong), uint64(watermark))
}

type valueWriter func(dst []byte, row int) []byte

func writerOf(column *batch.Vector) valueWriter {
	switch kind := column.Kind; {
	case kind == types.Int2:
		return writeWhole(batch.Fixed[int16](column))
	case kind == types.Int4:
		return writeWhole(batch.Fixed[int32](column))
	case kind == types.Int8:
		return writeWhole(batch.Fixed[int64](column))
	case script.FormOf(kind) == script.Bigint:
		return writeWhole(batch.Times(column))
	case kind == types.Float8:
		values := batch.Fixed[float64](column)
		return func(dst []byte, row int) []byte {
			return bigEndian.AppendUint64(append(dst, tagDouble), math.Float64bits(values[row]))
		}
	case kind == types.Bool:
		return func(dst []byte, row int) []byte { return append(dst, tagFalse+column.Data[row]) }
	}
	appendText := codec.TextPrinter(column.Kind, time.UTC)
	return func(dst []byte, row int) []byte {
		start := len(dst) + 5
		dst = appendText(append(dst, tagString, 0, 0, 0, 0), column, row)
		bigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		return dst
	}
}

func writeWhole[T whole](values []T) valueWriter {
	return func(dst []byte, row int) []byte {
		return bigEndian.AppendUint64(append(dst, tagLong), uint64(values[row]))
	}
}
