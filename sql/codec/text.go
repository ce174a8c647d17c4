package codec

import (
	"cmp"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// TextParser returns the parser of a type's text form, which applies the modifier as an assignment does.
// A timestamptz with no offset of its own is read in zone. Unknown acts as text.
func TextParser(t types.Type, zone *time.Location) Parser {
	switch t.Kind.Generic() {
	case types.EnumKind:
		return publishedParser(t.Kind)
	case types.Unknown, types.Text, types.Varchar:
		return stringParser(t)
	case types.Char:
		return charParser(t)
	case types.JSONKind:
		return appendingParser(types.AppendJSON)
	case types.JSONBKind:
		return appendingParser(types.AppendJSONB)
	case types.ByteaKind:
		return checkedFirst(appendingParser(types.ParseBytea))
	case types.RecordKind:
		return checkedFirst(recordParser(t, func(t types.Type) Parser { return TextParser(t, zone) }, readTextRecord))
	}
	if element, ok := t.Element(); ok {
		return checkedFirst(arrayTextParser(element.Kind, TextParser(element, zone)))
	}
	if parse := catalogTextParser(t.Kind); parse != nil {
		return checkedFirst(parse)
	}
	parse := scalarParser(t, zone)
	return func(column *batch.Builder, input string) error {
		err := parse(column, input)
		if err == nil {
			return nil
		}
		// Bad bytes never parse, so only a failure needs the check, which keeps them out of the message.
		return cmp.Or(types.CheckText(input), err)
	}
}

func checkedFirst(parse Parser) Parser {
	return func(column *batch.Builder, input string) error {
		if err := types.CheckText(input); err != nil {
			return err
		}
		return parse(column, input)
	}
}

func scalarParser(t types.Type, zone *time.Location) Parser {
	switch t.Kind {
	case types.Bool:
		return fixedParser(types.ParseBool)
	case types.Int2:
		return fixedParser(types.ParseInt[int16])
	case types.Int4:
		return fixedParser(types.ParseInt[int32])
	case types.Int8:
		return fixedParser(types.ParseInt[int64])
	case types.Float4:
		return fixedParser(types.ParseFloat[float32])
	case types.Float8:
		return fixedParser(types.ParseFloat[float64])
	case types.NumericKind:
		return numericParser(t, types.ParseNumeric)
	case types.DateKind:
		return fixedParser(types.ParseDate)
	case types.UUIDKind:
		return fixedParser(types.ParseUUID)
	case types.TimeKind:
		return fixedParser(fitted(t, types.ParseTime))
	case types.TimetzKind:
		return fixedParser(fitted(t, func(s string) (types.Timetz, error) { return types.ParseTimetz(s, zone) }))
	case types.TimestampKind:
		return fixedParser(fitted(t, types.ParseTimestamp))
	case types.TimestamptzKind:
		inZone := func(s string) (types.Timestamptz, error) { return types.ParseTimestamptz(s, zone) }
		return fixedParser(fitted(t, inZone))
	case types.IntervalKind:
		return fixedParser(fitted(t, func(s string) (types.Interval, error) { return types.ParseInterval(s, t) }))
	}
	return refusing(t.Kind)
}

// TextPrinter returns the printer of a kind's text form, which shows a timestamptz in zone.
func TextPrinter(k types.Kind, zone *time.Location) Printer {
	if isNested(k) {
		return datumTextPrinter(zone).overColumn()
	}
	return scalarPrinter(k, zone)
}

// datumTextPrinter is TextPrinter for values whose kinds vary, such as the fields of a record.
func datumTextPrinter(zone *time.Location) datumPrinter {
	parts := &partPrinter{array: printArray, record: printRecord}
	return parts.withScalars(func(k types.Kind) Printer { return scalarPrinter(k, zone) })
}

func scalarPrinter(k types.Kind, zone *time.Location) Printer {
	switch k.Generic() {
	case types.EnumKind:
		return printLabel
	case types.Bool:
		return fixedPrinter(appendLetter)
	case types.Int2:
		return printInteger[int16]
	case types.Int4:
		return printInteger[int32]
	case types.Int8:
		return printInteger[int64]
	case types.Float4:
		return fixedPrinter(types.AppendFloat[float32])
	case types.Float8:
		return fixedPrinter(types.AppendFloat[float64])
	case types.NumericKind:
		return func(dst []byte, column *batch.Vector, row int) []byte {
			return types.StoredNumeric(column.At(row)).AppendText(dst)
		}
	case types.DateKind:
		return fixedPrinter(func(dst []byte, d types.Date) []byte { return d.AppendText(dst) })
	case types.TimestampKind:
		return fixedPrinter(func(dst []byte, t types.Timestamp) []byte { return t.AppendText(dst) })
	case types.TimestamptzKind:
		return fixedPrinter(func(dst []byte, t types.Timestamptz) []byte { return t.AppendText(dst, zone) })
	case types.IntervalKind:
		return fixedPrinter(func(dst []byte, v types.Interval) []byte { return v.AppendText(dst) })
	case types.TimeKind:
		return fixedPrinter(func(dst []byte, t types.Time) []byte { return t.AppendText(dst) })
	case types.TimetzKind:
		return fixedPrinter(func(dst []byte, t types.Timetz) []byte { return t.AppendText(dst) })
	case types.UUIDKind:
		return fixedPrinter(func(dst []byte, u types.UUID) []byte { return u.AppendText(dst) })
	case types.ByteaKind:
		return func(dst []byte, column *batch.Vector, row int) []byte {
			return types.Bytea(column.StringAt(row)).AppendText(dst)
		}
	}
	if printer := catalogTextPrinter(k); printer != nil {
		return printer
	}
	return printStored
}

// CastPrinter returns the printer of what a cast to text gives. That is the text form, except that a
// boolean is spelled out, a char(n) loses its padding and an inet always has its prefix.
func CastPrinter(k types.Kind, zone *time.Location) Printer {
	switch k {
	case types.Bool:
		return fixedPrinter(strconv.AppendBool)
	case types.Char:
		return func(dst []byte, column *batch.Vector, row int) []byte {
			return append(dst, types.Bpchar(column.StringAt(row)).Trimmed()...)
		}
	case types.InetKind:
		return verbatimPrinter(func(n types.Inet, dst []byte) []byte { return n.Prefix().AppendTo(dst) })
	}
	return TextPrinter(k, zone)
}

func appendLetter(dst []byte, b bool) []byte {
	if b {
		return append(dst, 't')
	}
	return append(dst, 'f')
}

func printInteger[T types.Integer](dst []byte, column *batch.Vector, row int) []byte {
	return strconv.AppendInt(dst, int64(batch.Fixed[T](column)[row]), 10)
}
