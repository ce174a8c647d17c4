package jsonb

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// Encoder returns a printer of a kind's values as to_json writes them, which also writes NULL, as null.
// Goroutines may share it.
func Encoder(kind types.Kind, zone *time.Location) codec.Printer {
	encode := scalarEncoder(kind, zone)
	if kind.Unvectored().IsArray() || kind == types.RecordKind {
		nested := newNestedEncoder(zone)
		encode = func(dst []byte, v *batch.Vector, row int) []byte { return nested.append(dst, v.Datum(row), ",") }
	}
	return func(dst []byte, v *batch.Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "null"...)
		}
		return encode(dst, v, row)
	}
}

func scalarEncoder(kind types.Kind, zone *time.Location) codec.Printer {
	text := codec.CastPrinter(kind, zone)
	if kind.IsReg() {
		return func(dst []byte, v *batch.Vector, row int) []byte {
			return types.AppendJSONString(dst, string(text(nil, v, row)))
		}
	}
	switch kind.Generic() {
	case types.OIDKind, types.XID, types.InetKind:
		return quoted(codec.TextPrinter(kind, zone))
	case types.EnumKind:
		return func(dst []byte, v *batch.Vector, row int) []byte {
			return types.AppendJSONString(dst, types.Enum(v.StringAt(row)).Label())
		}
	case types.Bool, types.Int2, types.Int4, types.Int8, types.JSONKind, types.JSONBKind:
		return text
	case types.Float4, types.Float8, types.NumericKind:
		return quotedUnlessFinite(text)
	case types.DateKind, types.TimeKind, types.TimetzKind, types.IntervalKind, types.UUIDKind:
		return quoted(text)
	case types.TimestampKind, types.TimestamptzKind:
		return quoted(iso8601(text))
	case types.ByteaKind: // its text begins with a backslash, which needs another
		return quoted(func(dst []byte, v *batch.Vector, row int) []byte { return text(append(dst, '\\'), v, row) })
	}
	return func(dst []byte, v *batch.Vector, row int) []byte { return types.AppendJSONString(dst, v.StringAt(row)) }
}

// quoted makes strings of values that never need an escape.
func quoted(text codec.Printer) codec.Printer {
	return func(dst []byte, v *batch.Vector, row int) []byte {
		return append(text(append(dst, '"'), v, row), '"')
	}
}

// quotedUnlessFinite makes strings of NaN and the infinities, which JSON has no numbers for.
func quotedUnlessFinite(text codec.Printer) codec.Printer {
	asString := quoted(text)
	return func(dst []byte, v *batch.Vector, row int) []byte {
		if number := text(dst, v, row); number[len(number)-1] <= '9' {
			return number
		}
		return asString(dst, v, row)
	}
}

// iso8601 turns "2024-01-02 03:04:05+01" into "2024-01-02T03:04:05+01:00".
func iso8601(text codec.Printer) codec.Printer {
	return func(dst []byte, v *batch.Vector, row int) []byte {
		start := len(dst)
		dst = text(dst, v, row)
		space := bytes.IndexByte(dst[start:], ' ')
		if space < 0 { // an infinity
			return dst
		}
		dst[start+space] = 'T'
		end := len(bytes.TrimSuffix(dst, []byte(" BC")))
		if sign := dst[end-len("+01")]; sign == '+' || sign == '-' {
			return slices.Insert(dst, end, ':', '0', '0')
		}
		return dst
	}
}

// nestedEncoder has a printer for each scalar kind, since only its value tells what a record holds.
type nestedEncoder [types.RecordKind]codec.Printer

func newNestedEncoder(zone *time.Location) *nestedEncoder {
	var e nestedEncoder
	for kind := range types.RecordKind {
		e[kind] = scalarEncoder(kind, zone)
	}
	return &e
}

// cells are the columns of one row through which a datum reaches a printer.
var cells = sync.Pool{New: func() any { return &batch.Vector{Len: 1, Offsets: make([]int64, 2)} }}

// append writes a value with a separator between its outermost parts.
func (e *nestedEncoder) append(dst []byte, value types.Datum, separator string) []byte {
	switch {
	case value.Null:
		return append(dst, "null"...)
	case value.Kind == types.RecordKind:
		return e.appendRecord(dst, types.Record(value.Stored), separator)
	case value.Kind.Unvectored().IsArray():
		array := types.Array(value.Stored)
		dst, _ = e.appendDimension(dst, array, 0, array.Encoded(), separator)
		return dst
	}
	cell := cells.Get().(*batch.Vector)
	defer cells.Put(cell)
	cell.Kind, cell.Data, cell.Offsets[1] = value.Kind, append(cell.Data[:0], value.Stored...), int64(len(value.Stored))
	return e[value.Kind.Generic()](dst, cell, 0)
}

func (e *nestedEncoder) appendRecord(dst []byte, record types.Record, separator string) []byte {
	dst = append(dst, '{')
	for name, value := range record.Fields() {
		dst = e.append(append(types.AppendJSONString(separate(dst, separator), name), ':'), value, ",")
	}
	return append(dst, '}')
}

// appendDimension also returns the encoded elements that it did not use.
func (e *nestedEncoder) appendDimension(
	dst []byte, array types.Array, dimension int, elements, separator string,
) (_ []byte, rest string) {
	dst = append(dst, '[')
	for i := int32(0); elements != "" && i < array.Dimension(dimension).Length; i++ {
		if dst = separate(dst, separator); dimension+1 < array.Rank() {
			dst, elements = e.appendDimension(dst, array, dimension+1, elements, ",")
			continue
		}
		var element types.Datum
		element, elements = types.CutDatum(array.Element(), elements)
		dst = e.append(dst, element, ",")
	}
	return append(dst, ']'), elements
}

// separate appends a separator unless a container has just begun.
func separate(dst []byte, separator string) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, separator...)
}
