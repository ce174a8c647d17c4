package millrace

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Column is a name and a SQL type, such as "bigint".
//
// A value is nil for NULL, or a bool, int64, float64, []byte, time.Time or, for an array, []any. One of any other type
// is a string of its text form. Values that go in may also be of Go's other numeric and slice types, a time.Duration,
// a pointer to any of these, or a string of the text form.
type Column struct{ Name, Type string }

func columnsOf(columns []types.Column) (named []Column) {
	for _, c := range columns {
		named = append(named, Column{c.Name, c.Type.String()})
	}
	return named
}

func rowsOf(b *batch.Batch, columns []types.Column) [][]any {
	rows := make([][]any, b.Len())
	for row := range rows {
		rows[row] = make([]any, len(columns))
		for i, c := range columns {
			rows[row][i] = valueAt(b.Columns[i], c.Type.Kind, row)
		}
	}
	return rows
}

// valueAt returns a value that shares no memory with its column.
func valueAt(v *batch.Vector, kind types.Kind, row int) any {
	if v.IsNull(row) {
		return nil
	}
	switch kind {
	case types.Bool:
		return batch.Fixed[bool](v)[row]
	case types.Int2:
		return int64(batch.Fixed[int16](v)[row])
	case types.Int4:
		return int64(batch.Fixed[int32](v)[row])
	case types.Int8:
		return batch.Fixed[int64](v)[row]
	case types.Float4:
		return float64(batch.Fixed[float32](v)[row])
	case types.Float8:
		return batch.Fixed[float64](v)[row]
	case types.ByteaKind:
		return append([]byte{}, v.At(row)...)
	case types.DateKind:
		if day := batch.Fixed[types.Date](v)[row]; day.IsFinite() {
			return time.Unix(int64(day)*(types.MicrosPerDay/1_000_000), 0).UTC()
		}
	case types.TimestampKind, types.TimestamptzKind:
		if t := batch.Fixed[types.Timestamptz](v)[row]; t.IsFinite() {
			return t.Time()
		}
	}
	if element, ok := kind.Element(); ok {
		return sliceOf(types.Array(v.StringAt(row)), element)
	}
	return string(codec.TextPrinter(kind, time.UTC)(nil, v, row))
}

func sliceOf(array types.Array, element types.Kind) []any {
	builder := batch.NewBuilder(element, array.Len())
	builder.AppendElements(array)
	elements := builder.Finish()
	values := make([]any, elements.Len)
	for i := range values {
		values[i] = valueAt(elements, element, i)
	}
	for i := array.Rank() - 1; i > 0; i-- {
		var outer []any
		for length := int(array.Dimension(i).Length); len(values) > 0; values = values[length:] {
			outer = append(outer, values[:length:length])
		}
		values = outer
	}
	return values
}

// appender appends a Go value to a column or, on an error, nothing.
type appender func(to *batch.Builder, value any) error

// appenderOf goes by way of the text form, so that a value is checked and rounded just as a literal is.
func appenderOf(t types.Type, zone *time.Location) appender {
	parse := codec.TextParser(t, zone)
	return func(to *batch.Builder, value any) error {
		v := indirect(reflect.ValueOf(value))
		if isNull(v) {
			to.AppendNull()
			return nil
		}
		text, err := textOf(v, t.Kind, 0)
		if err == nil {
			err = types.CheckText(text)
		}
		if err != nil {
			return err
		}
		return parse(to, text)
	}
}

func indirect(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	return v
}

func isNull(v reflect.Value) bool { return !v.IsValid() || v.Kind() == reflect.Slice && v.IsNil() }

func textOf(v reflect.Value, kind types.Kind, depth int) (string, error) {
	element, isArray := kind.Element()
	switch value := v.Interface().(type) {
	case time.Time:
		return timeText(value, element), nil
	case time.Duration:
		return fmt.Sprint(value.Microseconds(), " microseconds"), nil
	}
	switch isSlice := v.Kind() == reflect.Slice; {
	case v.Kind() == reflect.String:
		return v.String(), nil
	case v.Kind() == reflect.Bool:
		return strconv.FormatBool(v.Bool()), nil
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10), nil
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10), nil
	case v.CanFloat():
		return strings.Replace(strconv.FormatFloat(v.Float(), 'f', -1, v.Type().Bits()), "Inf", "Infinity", 1), nil
	case isBytes(v) && element == types.ByteaKind:
		return fmt.Sprintf(`\x%x`, v.Bytes()), nil
	case isBytes(v):
		return string(v.Bytes()), nil
	case isSlice && isArray && depth < types.MaxRank:
		return arrayText(v, kind, depth)
	}
	return "", pgerr.New(pgerr.DatatypeMismatch, "a Go %s cannot be a value of type %s", v.Type(), kind)
}

func isBytes(v reflect.Value) bool {
	return v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8
}

// timeText takes a date from the time's own calendar, and anything else from UTC.
func timeText(t time.Time, kind types.Kind) string {
	if kind != types.DateKind {
		t = t.UTC()
	}
	year, era := t.Year(), ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	return fmt.Sprintf("%04d%s+00%s", year, t.Format("-01-02 15:04:05.999999"), era)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func arrayText(v reflect.Value, kind types.Kind, depth int) (_ string, err error) {
	items := make([]string, v.Len())
	for i := 0; i < len(items) && err == nil; i++ {
		item := indirect(v.Index(i))
		if isNull(item) {
			items[i] = "NULL"
		} else if items[i], err = textOf(item, kind, depth+1); item.Kind() != reflect.Slice || isBytes(item) {
			items[i] = `"` + elementEscapes.Replace(items[i]) + `"`
		}
	}
	return "{" + strings.Join(items, ",") + "}", err
}
