package codec

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	// The protocol counts time from 2000-01-01, and columns from 1970-01-01.
	epochDays   = 10957
	epochMicros = epochDays * types.MicrosPerDay
	// jsonbVersion comes before a document's text.
	jsonbVersion = 1
)

var errBinaryLength = pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")

// BinaryParser returns the parser of a type's binary form, which applies the modifier as an assignment does.
// Unknown acts as text.
func BinaryParser(t types.Type) Parser {
	switch t.Kind.Generic() {
	case types.EnumKind:
		return publishedParser(t.Kind)
	case types.Bool:
		return fixedParser(word(func(bits uint64) (bool, error) { return bits != 0, nil }))
	case types.Int2:
		return fixedParser(word(decodeInteger[int16]))
	case types.Int4:
		return fixedParser(word(decodeInteger[int32]))
	case types.Int8:
		return fixedParser(word(decodeInteger[int64]))
	case types.Float4:
		return fixedParser(word(func(bits uint64) (float32, error) { return math.Float32frombits(uint32(bits)), nil }))
	case types.Float8:
		return fixedParser(word(func(bits uint64) (float64, error) { return math.Float64frombits(bits), nil }))
	case types.NumericKind:
		return numericParser(t, decodeNumeric)
	case types.Unknown, types.Text, types.Varchar:
		return stringParser(t)
	case types.DateKind:
		return fixedParser(word(decodeDate))
	case types.TimestampKind:
		return fixedParser(fitted(t, word(decodeTimestamp[types.Timestamp])))
	case types.TimestamptzKind:
		return fixedParser(fitted(t, word(decodeTimestamp[types.Timestamptz])))
	case types.IntervalKind:
		return fixedParser(fitted(t, decodeInterval))
	case types.JSONBKind:
		return appendingParser(decodeJSONB)
	case types.JSONKind:
		return appendingParser(types.AppendJSON)
	case types.TimeKind:
		return fixedParser(fitted(t, word(decodeTime)))
	case types.TimetzKind:
		return fixedParser(fitted(t, decodeTimetz))
	case types.UUIDKind:
		return fixedParser(decodeUUID)
	case types.ByteaKind:
		return appendingParser(func(dst []byte, input string) ([]byte, error) { return append(dst, input...), nil })
	case types.Char:
		return charParser(t)
	case types.RecordKind:
		return recordParser(t, BinaryParser, readBinaryRecord)
	}
	if element, ok := t.Element(); ok {
		return arrayBinaryParser(element.Kind, BinaryParser(element))
	}
	if parse := catalogBinaryParser(t.Kind); parse != nil {
		return parse
	}
	return refusing(t.Kind)
}

// word reads a value that is sent as one big-endian number, as wide as it is in a column.
func word[T types.Fixed](decode func(bits uint64) (T, error)) func(string) (T, error) {
	width := types.KindFor[T]().Width()
	return func(input string) (value T, err error) {
		if len(input) != width {
			return value, errBinaryLength
		}
		return decode(bigEndian(input))
	}
}

func bigEndian(input string) (bits uint64) {
	for i := range len(input) {
		bits = bits<<8 | uint64(input[i])
	}
	return bits
}

func decodeInteger[T types.Integer](bits uint64) (T, error) { return T(bits), nil }

func decodeNumeric(input string) (types.Numeric, error) {
	return types.NumericFromBinary(unsafe.Slice(unsafe.StringData(input), len(input)))
}

func decodeDate(bits uint64) (types.Date, error) {
	days := types.Date(bits)
	if !days.IsFinite() {
		return days, nil
	}
	return types.DateAt(int64(days) + epochDays)
}

func decodeTimestamp[T types.Timestamp | types.Timestamptz](bits uint64) (T, error) {
	micros := types.Timestamp(bits)
	if !micros.IsFinite() {
		return T(micros), nil
	}
	if micros >= types.TimestampInfinity-epochMicros {
		return 0, types.ErrTimestampRange
	}
	checked, err := (micros + epochMicros).Checked()
	return T(checked), err
}

func decodeInterval(input string) (types.Interval, error) {
	if len(input) != types.IntervalKind.Width() {
		return types.Interval{}, errBinaryLength
	}
	micros, days, months := bigEndian(input[:8]), bigEndian(input[8:12]), bigEndian(input[12:])
	return types.Interval{Months: int32(months), Days: int32(days), Micros: int64(micros)}, nil
}

func decodeTime(bits uint64) (types.Time, error) {
	if bits > types.MicrosPerDay {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")
	}
	return types.Time(bits), nil
}

// decodeTimetz reads a time and then an offset, which counts westwards.
func decodeTimetz(input string) (types.Timetz, error) {
	if len(input) != int(types.TimetzKind.Length()) {
		return 0, errBinaryLength
	}
	clock, err := decodeTime(bigEndian(input[:8]))
	if err != nil {
		return 0, err
	}
	return clock.At(-int64(int32(bigEndian(input[8:]))))
}

func decodeUUID(input string) (u types.UUID, _ error) {
	if copy(u[:], input); len(input) != len(u) {
		return u, errBinaryLength
	}
	return u, nil
}

func decodeJSONB(dst []byte, input string) ([]byte, error) {
	switch {
	case input == "":
		return nil, errBinaryLength
	case input[0] != jsonbVersion:
		return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "unsupported jsonb version number %d", input[0])
	}
	return types.AppendJSONB(dst, input[1:])
}

// BinaryPrinter returns the printer of a kind's binary form.
func BinaryPrinter(k types.Kind) Printer {
	if element, ok := k.Element(); ok && k.IsDefined() {
		return enumArraySender(element)
	}
	if k.IsVector() {
		return verbatimPrinter(func(vector types.Array, dst []byte) []byte {
			return binaryDatumPrinter(dst, types.Datum{Kind: k.Unvectored(), Stored: string(vector)})
		})
	}
	if isNested(k) {
		return binaryDatumPrinter.overColumn()
	}
	return scalarBinaryPrinter(k)
}

func scalarBinaryPrinter(k types.Kind) Printer {
	switch k.Generic() {
	case types.EnumKind:
		return printLabel
	case types.Bool:
		return func(dst []byte, column *batch.Vector, row int) []byte { return append(dst, column.Data[row]) }
	case types.Int2:
		return fixedPrinter(func(dst []byte, n int16) []byte { return binary.BigEndian.AppendUint16(dst, uint16(n)) })
	case types.Int4, types.Float4:
		return fixedPrinter(append32)
	case types.Int8, types.Float8, types.TimeKind:
		return fixedPrinter(append64)
	case types.TimetzKind:
		return fixedPrinter(func(dst []byte, t types.Timetz) []byte {
			return append32(append64(dst, int64(t.Time())), int32(-t.Offset()))
		})
	case types.UUIDKind:
		return fixedPrinter(func(dst []byte, u types.UUID) []byte { return append(dst, u[:]...) })
	case types.NumericKind:
		return func(dst []byte, column *batch.Vector, row int) []byte {
			return types.StoredNumeric(column.At(row)).AppendBinary(dst)
		}
	case types.DateKind:
		return fixedPrinter(appendDate)
	case types.TimestampKind, types.TimestamptzKind:
		return fixedPrinter(appendTimestamp)
	case types.IntervalKind:
		return fixedPrinter(func(dst []byte, v types.Interval) []byte {
			return append32(append32(append64(dst, v.Micros), v.Days), v.Months)
		})
	case types.JSONBKind:
		return func(dst []byte, column *batch.Vector, row int) []byte {
			return printStored(append(dst, jsonbVersion), column, row)
		}
	}
	if printer := catalogBinaryPrinter(k); printer != nil {
		return printer
	}
	return printStored
}

func append32(dst []byte, n int32) []byte { return binary.BigEndian.AppendUint32(dst, uint32(n)) }
func append64(dst []byte, n int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(n)) }

func appendDate(dst []byte, d types.Date) []byte {
	if d.IsFinite() {
		d -= epochDays
	}
	return append32(dst, int32(d))
}

func appendTimestamp(dst []byte, t types.Timestamp) []byte {
	if t.IsFinite() {
		t -= epochMicros
	}
	return append64(dst, int64(t))
}
