package console

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func columnsOf(columns []types.Column) []column {
	all := make([]column, len(columns))
	for i, c := range columns {
		all[i] = column{c.Name, c.Type.String()}
	}
	return all
}

// rowSpeller returns a function that appends a row as a JSON array. Its values are as to_json has them, or else text.
func rowSpeller(columns []types.Column, zone *time.Location, asText bool) func([]byte, *batch.Batch, int) []byte {
	printers := make([]codec.Printer, len(columns))
	for i, c := range columns {
		if printers[i] = jsonb.Encoder(c.Type.Kind, zone); asText {
			printers[i] = quoted(codec.TextPrinter(c.Type.Kind, zone))
		}
	}
	return func(dst []byte, b *batch.Batch, row int) []byte {
		dst = append(dst, '[')
		for i, print := range printers {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = print(dst, b.Columns[i], row)
		}
		return append(dst, ']')
	}
}

func quoted(print codec.Printer) codec.Printer {
	var text []byte
	return func(dst []byte, v *batch.Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "null"...)
		}
		text = print(text[:0], v, row)
		return types.AppendJSONString(dst, string(text))
	}
}

// argumentsOf goes by way of the text form, so that a value is checked and rounded just as a literal is.
func argumentsOf(params []json.RawMessage, kinds []types.Kind, zone *time.Location) ([]*batch.Vector, error) {
	if len(params) != len(kinds) {
		return nil, pgerr.New(pgerr.ProtocolViolation, "the statement has %d parameters, but %d were given",
			len(kinds), len(params))
	}
	arguments := make([]*batch.Vector, len(params))
	for i, kind := range kinds {
		value := batch.NewBuilder(kind, 1)
		if text, isNull := textOf(params[i], kind); isNull {
			value.AppendNull()
		} else if err := parseInto(value, text, kind, zone); err != nil {
			return nil, pgerr.From(err).Wheref("parameter $%d", i+1)
		}
		arguments[i] = value.Finish()
	}
	return arguments, nil
}

func parseInto(to *batch.Builder, text string, kind types.Kind, zone *time.Location) error {
	if err := types.CheckText(text); err != nil {
		return err
	}
	return codec.TextParser(kind.Type(), zone)(to, text)
}

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// textOf takes a string for the text form of any type. Anything else is its own JSON, but for a list that is to be an
// array.
func textOf(param json.RawMessage, kind types.Kind) (text string, isNull bool) {
	var items []json.RawMessage
	switch {
	case string(param) == "null":
		return "", true
	case json.Unmarshal(param, &text) == nil:
		return text, false
	case !kind.IsArray() || json.Unmarshal(param, &items) != nil:
		return string(param), false
	}
	elements := make([]string, len(items))
	for i, item := range items {
		switch element, isNull := textOf(item, kind); {
		case isNull:
			elements[i] = "NULL"
		case item[0] == '[':
			elements[i] = element
		default:
			elements[i] = `"` + elementEscapes.Replace(element) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}", false
}
