package encode

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/types"
)

// JSONObject returns a function that appends a row as a JSON object on one line, without the line end.
func JSONObject(columns []types.Column, zone *time.Location) func(dst []byte, b *batch.Batch, row int) []byte {
	all := make([]int, len(columns))
	for c := range all {
		all[c] = c
	}
	return newObject(columns, all, zone).append
}

func jsonSpeller(config connectors.SinkConfig) (speller, error) {
	if _, err := connectors.Resolve(nil, config.Format.Options); err != nil {
		return nil, err
	}
	value := JSONObject(config.Columns, config.Zone)
	valueOrNull := func(dst []byte, rows *batch.Batch, row int) []byte {
		if row == none {
			return append(dst, "null"...)
		}
		return value(dst, rows, row)
	}
	switch config.Format.Envelope {
	case upsert:
		key := newObject(config.Columns, config.Key, config.Zone)
		return func(dst []byte, c change) []byte {
			dst = key.append(append(dst, `{"key":`...), c.rows, c.latest())
			dst = valueOrNull(append(dst, `,"value":`...), c.rows, c.after)
			return append(dst, "}\n"...)
		}, nil
	case debezium:
		return func(dst []byte, c change) []byte {
			dst = valueOrNull(append(dst, `{"before":`...), c.rows, c.before)
			dst = valueOrNull(append(dst, `,"after":`...), c.rows, c.after)
			dst = append(append(dst, `,"op":"`...), debeziumOp(c))
			dst = strconv.AppendUint(append(dst, `","source":{"epoch":`...), c.epoch, 10)
			return append(dst, "}}\n"...)
		}, nil
	}
	return func(dst []byte, c change) []byte { return append(value(dst, c.rows, c.after), '\n') }, nil
}

func debeziumOp(c change) byte {
	switch {
	case c.before == none:
		return 'c'
	case c.after == none:
		return 'd'
	}
	return 'u'
}

// object spells some of a row's columns.
type object []member

type member struct {
	// label is all that comes between the previous value and this one.
	label  []byte
	column int
	print  codec.Printer
}

func newObject(columns []types.Column, chosen []int, zone *time.Location) object {
	o := make(object, len(chosen))
	for i, c := range chosen {
		var label []byte
		if i > 0 {
			label = []byte{','}
		}
		label = append(types.AppendJSONString(label, columns[c].Name), ':')
		o[i] = member{label, c, jsonPrinter(columns[c].Type.Kind, zone)}
	}
	return o
}

func (o object) append(dst []byte, b *batch.Batch, row int) []byte {
	dst = append(dst, '{')
	for _, m := range o {
		dst = append(dst, m.label...)
		if v := b.Columns[m.column]; v.IsNull(row) {
			dst = append(dst, "null"...)
		} else {
			dst = m.print(dst, v, row)
		}
	}
	return append(dst, '}')
}

// jsonPrinter spells values as PostgreSQL's to_json does.
func jsonPrinter(kind types.Kind, zone *time.Location) codec.Printer {
	text := codec.TextPrinter(kind, zone)
	switch kind {
	case types.Bool:
		return func(dst []byte, v *batch.Vector, row int) []byte {
			return strconv.AppendBool(dst, batch.Fixed[bool](v)[row])
		}
	case types.Int2, types.Int4, types.Int8, types.JSONBKind:
		return text
	case types.Float4, types.Float8, types.NumericKind:
		return quoteUnlessFinite(text)
	case types.DateKind, types.IntervalKind:
		return quote(text)
	case types.TimestampKind, types.TimestamptzKind:
		return quote(iso8601(text))
	}
	return func(dst []byte, v *batch.Vector, row int) []byte { return types.AppendJSONString(dst, v.StringAt(row)) }
}

// quote makes strings of values that never need an escape.
func quote(text codec.Printer) codec.Printer {
	return func(dst []byte, v *batch.Vector, row int) []byte {
		return append(text(append(dst, '"'), v, row), '"')
	}
}

// quoteUnlessFinite makes strings of NaN and the infinities, which JSON has no numbers for.
func quoteUnlessFinite(text codec.Printer) codec.Printer {
	quoted := quote(text)
	return func(dst []byte, v *batch.Vector, row int) []byte {
		if number := text(dst, v, row); number[len(number)-1] <= '9' {
			return number
		}
		return quoted(dst, v, row)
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
