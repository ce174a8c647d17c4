package aggregate

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// document appends a group as JSON text, spaced as PostgreSQL's json aggregates space it.
type document func(dst []byte, group span) ([]byte, error)

func asJSON(bind func(kernel.Call) document, args ...types.Kind) []Overload {
	return []Overload{gathering(func(call kernel.Call) fold {
		write := bind(call)
		return func(results *batch.Builder, group span) error {
			dst, err := write(results.Buffer(), group)
			return commit(results, dst, err)
		}
	}, types.JSONKind, args...)}
}

func asJSONB(bind func(kernel.Call) document, args ...types.Kind) []Overload {
	return []Overload{gathering(func(call kernel.Call) fold {
		write := bind(call)
		return func(results *batch.Builder, group span) error {
			text, err := write(nil, group)
			if err != nil {
				return err
			}
			dst, err := types.AppendJSONB(results.Buffer(), string(text))
			return commit(results, dst, err)
		}
	}, types.JSONBKind, args...)}
}

func isStructured(kind types.Kind) bool { return kind.IsArray() || kind == types.RecordKind }

func jsonArray(call kernel.Call) document {
	kind := call.Args[0].Kind
	encode := jsonb.Encoder(kind, call.Zone)
	return func(dst []byte, group span) ([]byte, error) {
		values, start := group.Columns[0], len(dst)
		separator := func(row int) string {
			if isStructured(kind) && !values.IsNull(row) {
				return ", \n "
			}
			return ", "
		}
		dst, err := group.appendEach(dst, func(dst []byte, row int) ([]byte, error) {
			return encode(append(dst, separator(row)...), values, row), nil
		})
		if err != nil {
			return nil, err
		}
		return append(slices.Replace(dst, start, start+len(separator(group.from)), '['), ']'), nil
	}
}

var (
	errNullField  = pgerr.New(pgerr.InvalidParameterValue, "field name must not be null")
	errFieldShape = pgerr.New(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json")
)

func jsonObject(call kernel.Call) document {
	field, encode := fieldEncoder(call), jsonb.Encoder(call.Args[1].Kind, call.Zone)
	return func(dst []byte, group span) ([]byte, error) {
		start := len(dst)
		dst, err := group.appendEach(dst, func(dst []byte, row int) ([]byte, error) {
			dst, err := field(append(dst, ", "...), group.Columns[0], row)
			return encode(append(dst, " : "...), group.Columns[1], row), err
		})
		if err != nil {
			return nil, err
		}
		dst[start] = '{'
		return append(dst, " }"...), nil
	}
}

// fieldEncoder writes the first argument as a JSON string, even if it is a number or a boolean.
func fieldEncoder(call kernel.Call) func(dst []byte, names *batch.Vector, row int) ([]byte, error) {
	kind := call.Args[0].Kind
	encode := jsonb.Encoder(kind, call.Zone)
	return func(dst []byte, names *batch.Vector, row int) ([]byte, error) {
		switch {
		case names.IsNull(row):
			return nil, errNullField
		case isStructured(kind) || kind == types.JSONKind || kind == types.JSONBKind:
			return nil, errFieldShape
		}
		start := len(dst)
		if dst = encode(dst, names, row); dst[start] != '"' {
			dst = append(slices.Insert(dst, start, '"'), '"')
		}
		return dst, nil
	}
}
