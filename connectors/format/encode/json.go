package encode

import (
	"strconv"
	"time"

	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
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
		dst = m.print(append(dst, m.label...), b.Columns[m.column], row)
	}
	return append(dst, '}')
}

// jsonPrinter spells values as PostgreSQL's to_json does, but on one line.
func jsonPrinter(kind types.Kind, zone *time.Location) codec.Printer {
	encode := jsonb.Encoder(kind, zone)
	if element, _ := kind.Element(); element != types.JSONKind && element != types.RecordKind {
		return encode
	}
	// A json value keeps the white space that it was written with, and has line ends nowhere else.
	return func(dst []byte, v *batch.Vector, row int) []byte {
		start := len(dst)
		dst = encode(dst, v, row)
		for i, c := range dst[start:] {
			if c == '\n' || c == '\r' {
				dst[start+i] = ' '
			}
		}
		return dst
	}
}
