//go:build wasip1

// Package udf is the module's side of the calling convention in docs/wasm.md. Copy it into a project of your own.
package udf

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"
)

var order = binary.LittleEndian

// The host reads and writes these between calls, so they must stay reachable.
var input, output []byte

//go:wasmexport millrace_buffer
func buffer(size uint32) unsafe.Pointer {
	input = slices.Grow(input[:0], int(size))[:size]
	return unsafe.Pointer(unsafe.SliceData(input))
}

type column struct {
	layout             byte
	nulls, words, data []byte
}

// Row is a row of arguments, which are numbered from 0.
type Row struct {
	columns []column
	index   int
}

// IsNull reports whether an argument is NULL, in which case the other methods give zero.
func (r Row) IsNull(arg int) bool { return r.columns[1+arg].nulls[r.index] != 0 }

// Int returns an integer, a boolean, a date or a time.
func (r Row) Int(arg int) int64 { return int64(order.Uint64(r.columns[1+arg].words[8*r.index:])) }

// Float returns a real or a double precision.
func (r Row) Float(arg int) float64 { return math.Float64frombits(uint64(r.Int(arg))) }

// Text returns a value of any other type.
func (r Row) Text(arg int) string {
	c, start := &r.columns[1+arg], uint32(0)
	if r.index > 0 {
		start = order.Uint32(c.words[4*r.index-4:])
	}
	return string(c.data[start:order.Uint32(c.words[4*r.index:])])
}

func (r Row) call() int64 { return r.Int(-1) }

// Result gathers the rows that calls return.
type Result struct {
	columns []column
	call    int64
}

// Add returns a row, whose values are each nil, an int64, a float64 or a string.
func (r *Result) Add(values ...any) {
	r.columns[0].addWord(uint64(r.call))
	r.columns[1].add(nil)
	for i, value := range values {
		r.columns[2+i].add(value)
	}
}

// Fail makes the call fail, in place of returning a row.
func (r *Result) Fail(message string) {
	r.columns[0].addWord(uint64(r.call))
	r.columns[1].add(message)
	for i := range r.columns[2:] {
		r.columns[2+i].add(nil)
	}
}

func (c *column) addWord(word uint64) {
	c.nulls, c.words = append(c.nulls, 0), order.AppendUint64(c.words, word)
}

func (c *column) add(value any) {
	switch value := value.(type) {
	case int64:
		c.addWord(uint64(value))
	case float64:
		c.addWord(math.Float64bits(value))
	case string:
		c.nulls, c.data = append(c.nulls, 0), append(c.data, value...)
		c.words = order.AppendUint32(c.words, uint32(len(c.data)))
	case nil:
		if c.layout == 'b' {
			c.add("")
		} else {
			c.addWord(0)
		}
		c.nulls[len(c.nulls)-1] = 1
	default:
		panic("a result must be nil, an int64, a float64 or a string")
	}
}

// Run calls body for each call in the input, with the call's rows: one, or those of a group. The layouts have a letter
// for each column of the result: i for an int64, f for a float64 and b for a string. An export returns what Run does.
func Run(layouts string, body func(rows []Row, result *Result)) uint64 {
	count, columns := readTable(input)
	result := &Result{}
	for _, layout := range []byte("ib" + layouts) {
		result.columns = append(result.columns, column{layout: layout})
	}
	var rows []Row
	for i := range count {
		row := Row{columns, i}
		if rows = append(rows, row); i+1 == count || (Row{columns, i + 1}).call() != row.call() {
			result.call = row.call()
			body(rows, result)
			rows = rows[:0]
		}
	}
	output = order.AppendUint32(output[:0], uint32(len(result.columns[0].nulls)))
	output = order.AppendUint32(output, uint32(len(result.columns)))
	for _, c := range result.columns {
		output = append(append(append(append(output, c.layout), c.nulls...), c.words...), c.data...)
	}
	return uint64(uintptr(unsafe.Pointer(&output[0])))<<32 | uint64(len(output))
}

func readTable(src []byte) (rows int, columns []column) {
	take := func(n int) (taken []byte) {
		taken, src = src[:n], src[n:]
		return taken
	}
	rows = int(order.Uint32(take(4)))
	for range order.Uint32(take(4)) {
		c := column{layout: take(1)[0], nulls: take(rows)}
		if c.layout == 'b' {
			c.words = take(4 * rows)
			c.data = take(int(order.Uint32(c.words[4*rows-4:])))
		} else {
			c.words = take(8 * rows)
		}
		columns = append(columns, c)
	}
	return rows, columns
}
