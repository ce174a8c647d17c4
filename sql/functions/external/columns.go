package external

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A table crosses the border of a module in this form, which docs/wasm.md promises. Numbers are little-endian.
//
//	table   u32 rows, u32 columns, then each column
//	column  u8 layout, a u8 for each row that is 1 for NULL, then the values
//	values  an i64 or f64 for each row; or a u32 for each row, which is where its bytes end, and then the bytes

type layout byte

const (
	integers layout = 'i'
	floats   layout = 'f'
	varying  layout = 'b'
)

var order = binary.LittleEndian

func layoutOf(kind types.Kind) layout {
	switch kind {
	case types.Bool, types.Int2, types.Int4, types.Int8, types.DateKind, types.TimeKind, types.TimestampKind,
		types.TimestamptzKind:
		return integers
	case types.Float4, types.Float8:
		return floats
	}
	return varying
}

// appendTable appends the calls' numbers and some rows of the arguments. One of length 1 stands for every row.
func appendTable(dst []byte, numbers []int64, args []*batch.Vector, rows []int32) []byte {
	dst = order.AppendUint32(order.AppendUint32(dst, uint32(len(rows))), uint32(1+len(args)))
	dst = append(append(dst, byte(integers)), make([]byte, len(rows))...)
	for _, number := range numbers {
		dst = order.AppendUint64(dst, uint64(number))
	}
	for _, arg := range args {
		dst = appendColumn(dst, arg, rows)
	}
	return dst
}

func appendColumn(dst []byte, v *batch.Vector, rows []int32) []byte {
	l, nulls, last := layoutOf(v.Kind), len(dst)+1, v.Len-1
	dst = append(append(dst, byte(l)), make([]byte, len(rows))...)
	for i, row := range rows {
		if v.IsNull(min(int(row), last)) {
			dst[nulls+i] = 1
		}
	}
	if l != varying {
		for _, row := range rows {
			dst = order.AppendUint64(dst, wordAt(v, min(int(row), last)))
		}
		return dst
	}
	ends, printer := len(dst), codec.TextPrinter(v.Kind, time.UTC)
	dst = append(dst, make([]byte, 4*len(rows))...)
	start := len(dst)
	for i, row := range rows {
		switch row := min(int(row), last); {
		case v.IsNull(row):
		case v.Kind == types.ByteaKind:
			dst = append(dst, v.At(row)...)
		default:
			dst = printer(dst, v, row)
		}
		order.PutUint32(dst[ends+4*i:], uint32(len(dst)-start))
	}
	return dst
}

func wordAt(v *batch.Vector, row int) uint64 {
	if v.Kind == types.Float4 {
		return math.Float64bits(float64(batch.Fixed[float32](v)[row]))
	}
	switch v.Kind.Width() {
	case 1:
		return uint64(v.Data[row])
	case 2:
		return uint64(batch.Fixed[int16](v)[row])
	case 4:
		return uint64(batch.Fixed[int32](v)[row])
	}
	return uint64(batch.Fixed[int64](v)[row])
}

// column is a column of a result, whose lengths have been checked and whose values have not.
type column struct{ nulls, words, data []byte }

func (c column) isNull(row int) bool { return c.nulls[row] != 0 }

func (c column) word(row int) uint64 { return order.Uint64(c.words[8*row:]) }

// text shares the table's memory.
func (c column) text(row int) string {
	var start uint32
	if row > 0 {
		start = order.Uint32(c.words[4*row-4:])
	}
	value := c.data[start:order.Uint32(c.words[4*row:])]
	return unsafe.String(unsafe.SliceData(value), len(value))
}

var errShort = errors.New("it is shorter than its lengths say")

// readTable divides a table that must have columns of some kinds.
func readTable(src []byte, kinds []types.Kind) (rows int, columns []column, _ error) {
	if len(src) < 8 || int64(order.Uint32(src)) > int64(len(src)) {
		return 0, nil, errShort
	}
	rows, width, src := int(order.Uint32(src)), order.Uint32(src[4:]), src[8:]
	if width != uint32(len(kinds)) {
		return 0, nil, fmt.Errorf("it has %d columns, and not %d", width, len(kinds))
	}
	for i, kind := range kinds {
		l, wordBytes := layoutOf(kind), 8
		if l == varying {
			wordBytes = 4
		}
		if len(src) > 0 && layout(src[0]) != l {
			return 0, nil, fmt.Errorf("column %d has the layout %q, but %s needs %q", i, src[0], kind, byte(l))
		}
		if len(src) < 1+rows+rows*wordBytes {
			return 0, nil, errShort
		}
		c := column{nulls: src[1:][:rows], words: src[1+rows:][:rows*wordBytes]}
		src = src[1+rows+len(c.words):]
		for row := 0; l == varying && row < rows; row++ {
			end := int64(order.Uint32(c.words[4*row:]))
			if end < int64(len(c.data)) || end > int64(len(src)) {
				return 0, nil, fmt.Errorf("a value of column %d ends before it starts, or beyond the result", i)
			}
			c.data = src[:end]
		}
		columns, src = append(columns, c), src[len(c.data):]
	}
	if len(src) > 0 {
		return 0, nil, errors.New("it is longer than its lengths say")
	}
	return rows, columns, nil
}

// converter appends a value that is not NULL or, if it is not one of the builder's kind, nothing.
type converter func(to *batch.Builder, from column, row int) error

func converterOf(kind types.Kind) converter {
	switch {
	case layoutOf(kind) != varying:
		return func(to *batch.Builder, from column, row int) error { return appendWord(to, from.word(row)) }
	case kind == types.ByteaKind:
		return func(to *batch.Builder, from column, row int) error {
			to.AppendString(from.text(row))
			return nil
		}
	}
	parse := codec.TextParser(kind.Type(), time.UTC)
	return func(to *batch.Builder, from column, row int) error {
		if err := types.CheckText(from.text(row)); err != nil {
			return err
		}
		return parse(to, from.text(row))
	}
}

func appendWord(to *batch.Builder, word uint64) error {
	n, float := int64(word), math.Float64frombits(word)
	switch kind := to.Kind(); {
	case kind == types.Bool && word <= 1:
		batch.Append(to, word == 1)
	case kind == types.Int2 && n == int64(int16(n)):
		batch.Append(to, int16(n))
	case kind == types.Int4 && n == int64(int32(n)), kind == types.DateKind && isDate(n):
		batch.Append(to, int32(n))
	case kind == types.Int8, kind == types.TimeKind && word <= types.MicrosPerDay,
		(kind == types.TimestampKind || kind == types.TimestamptzKind) && isTimestamp(n):
		batch.Append(to, n)
	case kind == types.Float8:
		batch.Append(to, float)
	case kind == types.Float4 && math.IsInf(float64(float32(float)), 0) == math.IsInf(float, 0):
		batch.Append(to, float32(float))
	case kind == types.Float4:
		return pgerr.New(pgerr.NumericValueOutOfRange, "%g is out of range for type real", float)
	default:
		return pgerr.New(pgerr.NumericValueOutOfRange, "%d is out of range for type %s", n, kind)
	}
	return nil
}

func isDate(days int64) bool {
	_, err := types.DateAt(days)
	return err == nil || days == int64(types.DateInfinity) || days == int64(types.DateMinusInfinity)
}

func isTimestamp(micros int64) bool {
	if !types.Timestamp(micros).IsFinite() {
		return true
	}
	_, err := types.TimestampAt(micros/types.MicrosPerDay, micros%types.MicrosPerDay)
	return err == nil
}
