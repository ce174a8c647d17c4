package infer

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/go-faster/jx"

	"github.com/millrace-db/millrace/connectors/format"
	"github.com/millrace-db/millrace/sql/types"
)

// object is the members of a JSON object, in order.
type object []member

type member struct {
	name string
	raw  []byte
}

// objectOf returns nil for what is not an object.
func objectOf(text []byte) (o object) {
	err := jx.DecodeBytes(text).Obj(func(d *jx.Decoder, name string) error {
		raw, err := d.Raw()
		o = append(o, member{name, bytes.TrimSpace(raw)})
		return err
	})
	if err != nil {
		return nil
	}
	return o
}

func (o object) get(name string) []byte {
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		return o[i].raw
	}
	return nil
}

// unwrap parts an object from the schema that Kafka Connect may have put around it.
func unwrap(o object) (payload object, schema []byte) {
	if len(o) == 2 && o.get("payload") != nil && o.get("schema") != nil {
		return objectOf(o.get("payload")), o.get("schema")
	}
	return o, nil
}

func (in *inference) jsonFields(e *excerpt) ([]field, error) {
	checked, err := e.decode(in.declaring(nil))
	if err != nil {
		return nil, err
	}
	if checked.Rows == 0 {
		return nil, errUnreadable(checked)
	}
	var rows []object
	var key object
	stated := map[string]types.Kind{}
	for _, m := range in.jsonMessages(e, checked) {
		row := objectOf(m.Value)
		if in.config.Format.Envelope == "debezium" {
			event, schema := unwrap(row)
			if row = objectOf(event.get("after")); row == nil {
				row = objectOf(event.get("before"))
			}
			noteStated(stated, schema)
		}
		if own, _ := unwrap(objectOf(m.Key)); own != nil && in.hasEnvelope() {
			key, row = own, append(row, own...)
		}
		rows = append(rows, row)
	}
	return in.gather(rows, key, stated)
}

// jsonMessages returns the records that were found to give rows.
func (in *inference) jsonMessages(e *excerpt, checked *format.Decoded) (messages []format.Message) {
	for row, start := range checked.Starts {
		if e.file == "" {
			messages = append(messages, e.messages[start])
			continue
		}
		m := format.Message{Value: e.text[start:checked.Ends[row]]}
		if in.config.Format.Envelope == "upsert" {
			record := objectOf(m.Value)
			m = format.Message{Key: record.get("key"), Value: record.get("value")}
		}
		messages = append(messages, m)
	}
	return messages
}

// gather makes a field of each name, in order of appearance, and notes those of the key.
func (in *inference) gather(rows []object, key object, stated map[string]types.Kind) ([]field, error) {
	identity := identities(rows)
	var names []string
	values := map[string][]value{}
	for _, m := range slices.Concat(rows...) {
		name := identity(m.name)
		if _, known := values[name]; !known {
			names, values[name] = append(names, name), nil
		}
		if v, ok := valueOf(m.raw); ok {
			values[name] = append(values[name], v)
		}
	}
	columns, err := in.nameColumns(names)
	var fields []field
	for i, c := range columns {
		if c.Name == "" {
			continue
		}
		f := field{name: c.Name, values: values[names[i]]}
		if kind, ok := stated[loosely(c.Name)]; ok {
			f.stated = &kind
		}
		fields = append(fields, f)
		if slices.ContainsFunc(key, func(m member) bool { return identity(m.name) == names[i] }) {
			in.PrimaryKey = append(in.PrimaryKey, c.Name)
		}
	}
	return fields, err
}

// identities returns what makes names one field. As in the decoder, case does not count, unless one row has both.
func identities(rows []object) func(name string) string {
	distinct := map[string]bool{}
	for _, row := range rows {
		spellings := map[string]string{}
		for _, m := range row {
			name, loose := strings.TrimSpace(m.name), loosely(m.name)
			if other, seen := spellings[loose]; seen && other != name {
				distinct[loose] = true
			}
			spellings[loose] = name
		}
	}
	return func(name string) string {
		if distinct[loosely(name)] {
			return strings.TrimSpace(name)
		}
		return loosely(name)
	}
}

func loosely(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func valueOf(raw []byte) (_ value, ok bool) {
	switch raw[0] {
	case 'n':
		return value{}, false
	case '{', '[':
		return value{string(raw), nested}, true
	case '"':
		text, err := jx.DecodeBytes(raw).Str()
		return value{text, quoted}, err == nil
	}
	return value{string(raw), literal}, true
}

// connectKinds has the types of Kafka Connect that a value does not show, by the end of their names.
var connectKinds = map[string]types.Kind{
	"Date": types.DateKind, "Timestamp": types.TimestampKind, "MicroTimestamp": types.TimestampKind,
	"NanoTimestamp": types.TimestampKind, "ZonedTimestamp": types.TimestamptzKind,
	"Time": types.TimeKind, "MicroTime": types.TimeKind, "NanoTime": types.TimeKind,
	"MicroDuration": types.IntervalKind, "NanoDuration": types.IntervalKind,
	"Decimal": types.NumericKind, "VariableScaleDecimal": types.NumericKind, "Json": types.JSONBKind,
	"bytes": types.ByteaKind, "float": types.Float8, "double": types.Float8, "boolean": types.Bool,
	"int8": types.Int8, "int16": types.Int8, "int32": types.Int8, "int64": types.Int8,
}

type connectSchema struct {
	Type, Name, Field string
	Fields            []connectSchema
}

// noteStated adds the types that the schema of a Debezium event gives its row.
func noteStated(stated map[string]types.Kind, schema []byte) {
	var event connectSchema
	if json.Unmarshal(schema, &event) != nil {
		return
	}
	for _, part := range event.Fields {
		if part.Field != "before" && part.Field != "after" {
			continue
		}
		for _, f := range part.Fields {
			for _, name := range []string{f.Type, f.Name[strings.LastIndexByte(f.Name, '.')+1:]} {
				if kind, ok := connectKinds[name]; ok {
					stated[loosely(f.Field)] = kind
				}
			}
		}
	}
}
