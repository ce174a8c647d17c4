// Package types defines the SQL types, the Go values that stand for them, and their text forms and
// arithmetic, which are PostgreSQL's. It knows single values only; columns of them are in package batch.
package types

import "fmt"

// Kind is a type without its modifier. Stored plans and catalogs hold its name, not its number.
type Kind uint8

// The kinds. Unknown belongs to a quoted literal, NULL or parameter whose context has not yet typed it.
const (
	Unknown Kind = iota
	Bool
	Int2
	Int4
	Int8
	Float4
	Float8
	NumericKind
	Text
	Varchar
	DateKind
	TimestampKind
	TimestamptzKind
	IntervalKind
	JSONBKind
	// Opaque is bytes that operators pass to each other. SQL cannot name it.
	Opaque
)

// Category groups the kinds that implicit casts may mix, as pg_type.typcategory does.
type Category byte

var kinds = [...]struct {
	name, sqlName string
	oid           uint32
	width         int
	category      Category
	preferred     bool
}{
	Unknown:         {"unknown", "unknown", 705, 0, 'X', false},
	Bool:            {"bool", "boolean", 16, 1, 'B', true},
	Int2:            {"int2", "smallint", 21, 2, 'N', false},
	Int4:            {"int4", "integer", 23, 4, 'N', false},
	Int8:            {"int8", "bigint", 20, 8, 'N', false},
	Float4:          {"float4", "real", 700, 4, 'N', false},
	Float8:          {"float8", "double precision", 701, 8, 'N', true},
	NumericKind:     {"numeric", "numeric", 1700, 0, 'N', false},
	Text:            {"text", "text", 25, 0, 'S', true},
	Varchar:         {"varchar", "character varying", 1043, 0, 'S', false},
	DateKind:        {"date", "date", 1082, 4, 'D', false},
	TimestampKind:   {"timestamp", "timestamp without time zone", 1114, 8, 'D', false},
	TimestamptzKind: {"timestamptz", "timestamp with time zone", 1184, 8, 'D', true},
	IntervalKind:    {"interval", "interval", 1186, 16, 'T', true},
	JSONBKind:       {"jsonb", "jsonb", 3802, 0, 'U', false},
	Opaque:          {"opaque", "opaque", 0, 0, 'P', false},
}

// Name returns the name in pg_type, such as int4.
func (k Kind) Name() string { return kinds[k].name }

// String returns the name that messages use, such as integer.
func (k Kind) String() string { return kinds[k].sqlName }

// OID returns PostgreSQL's identifier for the kind.
func (k Kind) OID() uint32 { return kinds[k].oid }

// Width returns the bytes that a value takes in a column, or 0 if that varies.
func (k Kind) Width() int { return kinds[k].width }

// Category returns the group within which the kind may be converted implicitly.
func (k Kind) Category() Category { return kinds[k].category }

// Preferred reports whether overload resolution favours the kind within its category.
func (k Kind) Preferred() bool { return kinds[k].preferred }

// IsString reports whether the kind is text or a relative of it.
func (k Kind) IsString() bool { return k.Category() == 'S' }

// IsInteger reports whether the kind is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k == Int2 || k == Int4 || k == Int8 }

// Type returns the kind with no modifier.
func (k Kind) Type() Type { return Type{Kind: k} }

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.Name()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(name []byte) error {
	for i := range kinds {
		if kinds[i].name == string(name) {
			*k = Kind(i)
			return nil
		}
	}
	return fmt.Errorf("no type is named %q", name)
}

// KindNamed returns the kind that users can write by its name in pg_type.
func KindNamed(name string) (Kind, bool) {
	var k Kind
	err := k.UnmarshalText([]byte(name))
	return k, err == nil && k != Unknown && k != Opaque
}

// KindWithOID returns the kind that a client means by oid. Zero leaves the type open.
func KindWithOID(oid uint32) (Kind, bool) {
	for k := Unknown; k < Opaque; k++ {
		if kinds[k].oid == oid {
			return k, true
		}
	}
	return Unknown, oid == 0
}

// Type is a kind with its modifier, such as varchar(20) or numeric(12,2).
type Type struct {
	Kind Kind `json:"kind"`
	// Limited says whether there is a modifier; Precision and Scale mean nothing without it.
	Limited bool `json:"limited,omitempty"`
	// Precision counts a varchar's characters, a numeric's digits or a time's fractional digits.
	Precision int32 `json:"precision,omitempty"`
	// Scale counts a numeric's fractional digits. For an interval it is PostgreSQL's mask of fields.
	Scale int32 `json:"scale,omitempty"`
}

// Column is a named type.
type Column struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// KindsOf returns the kind of each column.
func KindsOf(columns []Column) []Kind {
	result := make([]Kind, len(columns))
	for i, c := range columns {
		result[i] = c.Type.Kind
	}
	return result
}
