package codec

import (
	"bytes"
	"slices"
	"sync"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// scratch lets parsers and printers, which work on columns, handle one part of an array or a record. Borrowing it
// for each value leaves them without state.
type scratch struct {
	parsed  batch.Builder
	printed batch.Vector
	offsets [2]int64
	// unquoted is the text of the part being read, and encoded the parts read so far.
	unquoted, encoded []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// nestedParser makes a Parser from a function that appends the stored form of an array or a record.
func nestedParser(read func(dst []byte, input string, s *scratch) ([]byte, error)) Parser {
	return appendingParser(func(dst []byte, input string) ([]byte, error) {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		s.encoded = s.encoded[:0]
		return read(dst, input, s)
	})
}

// parse returns a part that is good until the next call.
func (s *scratch) parse(kind types.Kind, parse Parser, input string) (types.Datum, error) {
	s.parsed.Reset(kind)
	err := parse(&s.parsed, input)
	return types.Datum{Kind: kind, Stored: asString(s.parsed.Buffer())}, err
}

func (s *scratch) print(dst []byte, printer Printer, d types.Datum) []byte {
	s.offsets[1] = int64(len(d.Stored))
	s.printed.Data, s.printed.Offsets = unsafe.Slice(unsafe.StringData(d.Stored), len(d.Stored)), s.offsets[:]
	return printer(dst, &s.printed, 0)
}

func asString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// datumPrinter appends a value of any kind, which is not NULL.
type datumPrinter func(dst []byte, d types.Datum) []byte

func (p datumPrinter) overColumn() Printer {
	return func(dst []byte, column *batch.Vector, row int) []byte { return p(dst, column.Datum(row)) }
}

// partPrinter prints values whose kinds are known only from the arrays and records that hold them.
type partPrinter struct {
	scalars [types.RecordKind]Printer
	array   func(p *partPrinter, dst []byte, a types.Array, s *scratch) []byte
	record  func(p *partPrinter, dst []byte, r types.Record, s *scratch) []byte
}

func (p *partPrinter) withScalars(printerOf func(types.Kind) Printer) datumPrinter {
	for kind := range types.RecordKind {
		p.scalars[kind] = printerOf(kind)
	}
	return func(dst []byte, d types.Datum) []byte {
		s := scratches.Get().(*scratch)
		defer scratches.Put(s)
		return p.print(dst, d, s)
	}
}

func (p *partPrinter) print(dst []byte, d types.Datum, s *scratch) []byte {
	switch {
	case d.Kind == types.RecordKind:
		return p.record(p, dst, types.Record(d.Stored), s)
	case d.Kind.IsArray():
		return p.array(p, dst, types.Array(d.Stored), s)
	}
	return s.print(dst, p.scalars[d.Kind.Generic()], d)
}

func isNested(k types.Kind) bool { return k == types.RecordKind || k.IsArray() }

// spaces are what array and record literals take for white space.
const spaces = " \t\n\v\f\r"

// quote puts the end of dst, from start on, in double quotes. A backslash in it is doubled, and a double quote
// gets beforeQuote.
func quote(dst []byte, start int, beforeQuote byte) []byte {
	end := len(dst)
	if end-start > types.MaxValueBytes {
		return dst // It is too long to be cast or sent as it is, and would double again at each level.
	}
	added := 2 + bytes.Count(dst[start:], []byte{'"'}) + bytes.Count(dst[start:], []byte{'\\'})
	dst = slices.Grow(dst, added)[:end+added]
	to := len(dst) - 1
	dst[to] = '"'
	for from := end - 1; from >= start; from-- {
		c := dst[from]
		to--
		switch dst[to] = c; c {
		case '"':
			to--
			dst[to] = beforeQuote
		case '\\':
			to--
			dst[to] = c
		}
	}
	dst[start] = '"'
	return dst
}
