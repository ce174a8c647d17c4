package avro

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	hamba "github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxSchemaDepth bounds the nesting of a schema's JSON, which has up to four levels for each of a value's.
	maxSchemaDepth = 4 * maxDepth
	// defaultProperty is where hideDefaults puts a field's default.
	defaultProperty = "millrace.default"
)

// Names play no part in the bytes, and writers such as Debezium put hyphens in them.
func init() { hamba.SkipNameValidation = true }

// class is how a type is laid out in bytes.
type class uint8

const (
	nullClass class = iota
	booleanClass
	varintClass // int and long
	floatClass
	doubleClass
	bytesClass
	stringClass
	fixedClass
	enumClass
	arrayClass
	mapClass
	unionClass
	recordClass
)

var classes = map[hamba.Type]class{
	hamba.Null: nullClass, hamba.Boolean: booleanClass, hamba.Int: varintClass, hamba.Long: varintClass,
	hamba.Float: floatClass, hamba.Double: doubleClass, hamba.Bytes: bytesClass, hamba.String: stringClass,
	hamba.Fixed: fixedClass, hamba.Enum: enumClass, hamba.Array: arrayClass, hamba.Map: mapClass,
	hamba.Union: unionClass, hamba.Record: recordClass, hamba.Error: recordClass,
}

// node is a type in a schema. Those of a recursive schema form a cycle.
type node struct {
	class class
	// scalar is nil unless the type stands for a SQL type other than an array.
	*scalar
	size     int
	symbols  []string
	items    *node // of an array or a map
	branches []*node
	fields   []field
	// cost is what a record takes from a cursor's allowance.
	cost int
}

type field struct {
	name    string
	aliases []string
	node    *node
	// fallback is the default, as JSON. It is empty if there is none.
	fallback string
}

// optional returns the only type besides null that a union has, or else n itself.
func (n *node) optional() *node {
	switch b := n.branches; {
	case len(b) == 1, len(b) == 2 && b[1].class == nullClass:
		return b[0]
	case len(b) == 2 && b[0].class == nullClass:
		return b[1]
	}
	return n
}

// field returns the position of a record's field, or -1.
func (n *node) field(name string) int {
	for i := range n.fields {
		if n.fields[i].name == name {
			return i
		}
	}
	return -1
}

func parse(s schemas.Schema) (*node, error) {
	if s.Type != sr.TypeAvro {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "the schema is %s, not Avro", s.Type)
	}
	var root hamba.Schema
	names := &hamba.SchemaCache{}
	for _, part := range append(s.References, schemas.Reference{Text: s.Text}) {
		text, err := withoutDefaults(part.Text)
		if err == nil {
			root, err = hamba.ParseBytesWithCache(text, "", names)
		}
		if err != nil {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid Avro schema: %.300q", err.Error())
		}
	}
	return converter{}.convert(root), nil
}

// withoutDefaults keeps defaults from the parser, which would round a long through a float, refuse schemas that Java
// writes, and panic on the default of a recursive field. A writer's defaults are never used anyway.
func withoutDefaults(text string) ([]byte, error) {
	document, err := parseJSON(text)
	if err == nil {
		err = hideDefaults(document, 0)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(document)
}

func parseJSON(text string) (document any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("something follows its end")
	}
	return document, nil
}

func hideDefaults(document any, depth int) error {
	if depth > maxSchemaDepth {
		return errTooDeep
	}
	parts, _ := document.([]any)
	if object, ok := document.(map[string]any); ok {
		if value, ok := object["default"]; ok {
			text, err := json.Marshal(value)
			if err != nil {
				return err
			}
			object[defaultProperty] = string(text)
			delete(object, "default")
		}
		parts = []any{object["type"], object["fields"], object["items"], object["values"]}
	}
	for _, part := range parts {
		if err := hideDefaults(part, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// converter remembers the types that it has begun on, which ends the recursion.
type converter map[hamba.Schema]*node

func (c converter) convert(s hamba.Schema) *node {
	if reference, ok := s.(*hamba.RefSchema); ok {
		s = reference.Schema()
	}
	if n := c[s]; n != nil {
		return n
	}
	n := &node{class: classes[s.Type()]}
	c[s] = n
	switch s := s.(type) {
	case *hamba.FixedSchema:
		n.size = s.Size()
	case *hamba.EnumSchema:
		n.symbols = s.Symbols()
	case *hamba.ArraySchema:
		n.items = c.convert(s.Items())
	case *hamba.MapSchema:
		n.items = c.convert(s.Values())
	case *hamba.UnionSchema:
		for _, branch := range s.Types() {
			n.branches = append(n.branches, c.convert(branch))
		}
	case *hamba.RecordSchema:
		for _, f := range s.Fields() {
			fallback, _ := f.Prop(defaultProperty).(string)
			n.fields = append(n.fields, field{f.Name(), f.Aliases(), c.convert(f.Type()), fallback})
			n.cost += valueCost + len(f.Name())
		}
	}
	n.scalar = scalarOf(s, n)
	return n
}
