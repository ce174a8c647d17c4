package avro

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var errRank = errors.New("an array of more than one dimension cannot be written as Avro")

// encoder appends a value.
type encoder func(dst []byte, value types.Datum) ([]byte, error)

// object is part of a schema. Its keys are marshalled in order, so equal columns give equal text.
type object = map[string]any

// rowEncoder spells rows as records, of which every field is nullable.
type rowEncoder struct {
	schema   string
	columns  []types.Column
	encoders []encoder
}

func newRowEncoder(columns []types.Column, zone *time.Location) (*rowEncoder, error) {
	d := designer{zone: zone, records: map[types.Fields]string{}}
	schema, encoders := d.record("Row", columns)
	schema["namespace"] = "millrace"
	text, err := json.Marshal(schema)
	return &rowEncoder{string(text), columns, encoders}, err
}

func (e *rowEncoder) append(dst []byte, rows *batch.Batch, row int) (_ []byte, err error) {
	for i, encode := range e.encoders {
		if dst, err = encode(dst, rows.Columns[i].Datum(row)); err != nil {
			return nil, pgerr.New(pgerr.DataException, "column %q: %v", e.columns[i].Name, err)
		}
	}
	return dst, nil
}

// designer makes the schema and the encoder of a type together.
type designer struct {
	zone *time.Location
	// records names the nested records so far. Avro defines each once, and refers to it by name after that.
	records map[types.Fields]string
}

func (d designer) record(name string, columns []types.Column) (object, []encoder) {
	fields, encoders, taken := make([]object, len(columns)), make([]encoder, len(columns)), map[string]bool{}
	for _, column := range columns {
		taken[column.Name] = false
	}
	for i, column := range columns {
		fieldName := validName(column.Name, taken)
		var schema any
		schema, encoders[i] = d.nullable(name+"_"+strconv.Itoa(i+1), column.Type)
		fields[i] = object{"name": fieldName, "type": schema, "default": nil}
	}
	return object{"type": "record", "name": name, "fields": fields}, encoders
}

var invalidInName = regexp.MustCompile(`[^A-Za-z0-9_]`)

// validName returns a name that Avro allows and that is not taken, and takes it. One that maps to false is kept for the
// column that has it.
func validName(name string, taken map[string]bool) string {
	base := invalidInName.ReplaceAllString(name, "_")
	if base == "" || base[0] <= '9' {
		base = "_" + base
	}
	for valid, n := base, 2; ; valid, n = fmt.Sprintf("%s_%d", base, n), n+1 {
		if used, reserved := taken[valid]; !reserved || !used && valid == name {
			taken[valid] = true
			return valid
		}
	}
}

func (d designer) nullable(name string, t types.Type) (any, encoder) {
	schema, encode := d.value(name, t)
	return []any{"null", schema}, func(dst []byte, value types.Datum) ([]byte, error) {
		if value.Null {
			return appendLong(dst, 0), nil
		}
		return encode(appendLong(dst, 1), value)
	}
}

func logical(base, name string) object { return object{"type": base, "logicalType": name} }

func (d designer) value(name string, t types.Type) (any, encoder) {
	if element, ok := t.Element(); ok {
		items, encode := d.nullable(name, element)
		return object{"type": "array", "items": items}, arrayEncoder(encode)
	}
	switch t.Kind {
	case types.Bool:
		return "boolean", encodeVerbatim
	case types.Int2:
		return "int", encodeLong[int16]
	case types.Int4:
		return "int", encodeLong[int32]
	case types.Int8:
		return "long", encodeLong[int64]
	case types.Float4:
		return "float", encodeVerbatim
	case types.Float8:
		return "double", encodeVerbatim
	case types.Text, types.Varchar, types.Char, types.JSONKind, types.JSONBKind:
		return "string", encodeBytes
	case types.ByteaKind:
		return "bytes", encodeBytes
	case types.DateKind:
		return logical("int", "date"), encodeLong[types.Date]
	case types.TimeKind:
		return logical("long", "time-micros"), encodeLong[types.Time]
	case types.TimestampKind:
		return logical("long", "local-timestamp-micros"), encodeLong[types.Timestamp]
	case types.TimestamptzKind:
		return logical("long", "timestamp-micros"), encodeLong[types.Timestamptz]
	case types.UUIDKind:
		return logical("string", "uuid"), printingEncoder(codec.TextPrinter(t.Kind, d.zone))
	case types.RecordKind:
		return d.nested(name, t)
	case types.NumericKind:
		if t.Limited && 0 <= t.Scale && t.Scale <= t.Precision {
			return decimalEncoder(t)
		}
	}
	return "string", printingEncoder(codec.TextPrinter(t.Kind, d.zone))
}

func (d designer) nested(name string, t types.Type) (schema any, _ encoder) {
	if !t.Fields.Known() {
		return "string", printingEncoder(jsonb.Encoder(t.Kind, d.zone))
	}
	schema, encoders := d.record(name, t.Fields.Columns())
	if earlier, defined := d.records[t.Fields]; defined {
		schema = earlier
	} else {
		d.records[t.Fields] = name
	}
	return schema, func(dst []byte, value types.Datum) (_ []byte, err error) {
		rest := types.Record(value.Stored)
		for _, encode := range encoders {
			_, value, rest = rest.Cut()
			if dst, err = encode(dst, value); err != nil {
				return nil, err
			}
		}
		return dst, nil
	}
}

func decimalEncoder(t types.Type) (object, encoder) {
	schema := logical("bytes", "decimal")
	schema["precision"], schema["scale"] = t.Precision, t.Scale
	return schema, func(dst []byte, value types.Datum) ([]byte, error) {
		return appendDecimal(dst, types.ValueOf[types.Numeric](value), t.Scale)
	}
}

func arrayEncoder(encode encoder) encoder {
	return func(dst []byte, value types.Datum) (_ []byte, err error) {
		array := types.Array(value.Stored)
		if array.Rank() > 1 {
			return nil, errRank
		}
		if array.Len() > 0 {
			dst = appendLong(dst, int64(array.Len()))
		}
		for element := range array.Elements() {
			if dst, err = encode(dst, element); err != nil {
				return nil, err
			}
		}
		return appendLong(dst, 0), nil
	}
}

func printingEncoder(printer codec.Printer) encoder {
	var scratch schemas.Scratch
	var text []byte
	return func(dst []byte, value types.Datum) ([]byte, error) {
		text = scratch.Print(text[:0], printer, value)
		return appendBytes(dst, text), nil
	}
}

// encodeVerbatim is for the types whose stored form is Avro's.
func encodeVerbatim(dst []byte, value types.Datum) ([]byte, error) {
	return append(dst, value.Stored...), nil
}

func encodeBytes(dst []byte, value types.Datum) ([]byte, error) {
	return appendBytes(dst, value.Stored), nil
}

func encodeLong[T types.Integer | types.Date | types.Time | types.Timestamp | types.Timestamptz](
	dst []byte, value types.Datum,
) ([]byte, error) {
	return appendLong(dst, int64(types.ValueOf[T](value))), nil
}

func appendLong(dst []byte, n int64) []byte { return binary.AppendVarint(dst, n) }

func appendBytes[T string | []byte](dst []byte, value T) []byte {
	return append(appendLong(dst, int64(len(value))), value...)
}
