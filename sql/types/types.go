// Package types defines the SQL types, the Go values that stand for them, and their text forms and
// arithmetic, which are PostgreSQL's. It knows single values only; columns of them are in package batch.
package types

import "fmt"

// Kind is a type without its modifier. Stored plans and catalogs hold its name, not its number.
// An enum type has bits beyond the low byte: see Generic.
type Kind uint32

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
	TimeKind
	ByteaKind
	UUIDKind
	JSONKind
	// Char is char(n), which pg_type calls bpchar.
	Char
	TimetzKind
	OIDKind
	// NameKind is text of at most MaxNameLength bytes. Its values are Go strings, as are those of the next four.
	NameKind
	// ByteChar is "char", which holds one byte: see ByteCharOf.
	ByteChar
	ACLItem
	// NodeTree is pg_node_tree, which here holds SQL.
	NodeTree
	Void
	// XID has values of type OID.
	XID
	InetKind
	// Int2Vector and OIDVector have values of type Array: see NewVector.
	Int2Vector
	OIDVector
	// The kinds from Regclass to Regdictionary have values of type Reg.
	Regclass
	Regtype
	Regproc
	Regprocedure
	Regoper
	Regoperator
	Regnamespace
	Regrole
	Regcollation
	Regconfig
	Regdictionary
	// EnumKind is what all enum types have in common, and all that an array or a record says of one.
	EnumKind
	RecordKind
	// Opaque is bytes that operators pass to each other. SQL cannot name it. The kinds between RecordKind and
	// Opaque are the arrays of those from Bool to RecordKind, in the same order: see ArrayOf.
	Opaque = 2*RecordKind + 1
)

// Category groups the kinds that implicit casts may mix, as pg_type.typcategory does.
type Category byte

type kindFacts struct {
	name, sqlName string
	oid, arrayOID uint32
	width         int
	category      Category
	preferred     bool
}

var kinds = withArrays([1 << genericBits]kindFacts{
	Unknown:         {"unknown", "unknown", 705, 0, 0, 'X', false},
	Bool:            {"bool", "boolean", 16, 1000, 1, 'B', true},
	Int2:            {"int2", "smallint", 21, 1005, 2, 'N', false},
	Int4:            {"int4", "integer", 23, 1007, 4, 'N', false},
	Int8:            {"int8", "bigint", 20, 1016, 8, 'N', false},
	Float4:          {"float4", "real", 700, 1021, 4, 'N', false},
	Float8:          {"float8", "double precision", 701, 1022, 8, 'N', true},
	NumericKind:     {"numeric", "numeric", 1700, 1231, 0, 'N', false},
	Text:            {"text", "text", 25, 1009, 0, 'S', true},
	Varchar:         {"varchar", "character varying", 1043, 1015, 0, 'S', false},
	DateKind:        {"date", "date", 1082, 1182, 4, 'D', false},
	TimestampKind:   {"timestamp", "timestamp without time zone", 1114, 1115, 8, 'D', false},
	TimestamptzKind: {"timestamptz", "timestamp with time zone", 1184, 1185, 8, 'D', true},
	IntervalKind:    {"interval", "interval", 1186, 1187, 16, 'T', true},
	JSONBKind:       {"jsonb", "jsonb", 3802, 3807, 0, 'U', false},
	TimeKind:        {"time", "time without time zone", 1083, 1183, 8, 'D', false},
	ByteaKind:       {"bytea", "bytea", 17, 1001, 0, 'U', false},
	UUIDKind:        {"uuid", "uuid", 2950, 2951, 16, 'U', false},
	JSONKind:        {"json", "json", 114, 199, 0, 'U', false},
	Char:            {"bpchar", "character", 1042, 1014, 0, 'S', false},
	TimetzKind:      {"timetz", "time with time zone", 1266, 1270, 8, 'D', false},
	OIDKind:         {"oid", "oid", 26, 1028, 4, 'N', true},
	NameKind:        {"name", "name", 19, 1003, 0, 'S', false},
	ByteChar:        {"char", `"char"`, 18, 1002, 0, 'Z', false},
	ACLItem:         {"aclitem", "aclitem", 1033, 1034, 0, 'U', false},
	NodeTree:        {"pg_node_tree", "pg_node_tree", 194, 0, 0, 'Z', false},
	Void:            {"void", "void", 2278, 0, 0, 'P', false},
	XID:             {"xid", "xid", 28, 1011, 4, 'U', false},
	InetKind:        {"inet", "inet", 869, 1041, 0, 'I', true},
	Int2Vector:      {"int2vector", "int2vector", 22, 1006, 0, 'A', false},
	OIDVector:       {"oidvector", "oidvector", 30, 1013, 0, 'A', false},
	Regclass:        {"regclass", "regclass", 2205, 2210, 0, 'N', false},
	Regtype:         {"regtype", "regtype", 2206, 2211, 0, 'N', false},
	Regproc:         {"regproc", "regproc", 24, 1008, 0, 'N', false},
	Regprocedure:    {"regprocedure", "regprocedure", 2202, 2207, 0, 'N', false},
	Regoper:         {"regoper", "regoper", 2203, 2208, 0, 'N', false},
	Regoperator:     {"regoperator", "regoperator", 2204, 2209, 0, 'N', false},
	Regnamespace:    {"regnamespace", "regnamespace", 4089, 4090, 0, 'N', false},
	Regrole:         {"regrole", "regrole", 4096, 4097, 0, 'N', false},
	Regcollation:    {"regcollation", "regcollation", 4191, 4192, 0, 'N', false},
	Regconfig:       {"regconfig", "regconfig", 3734, 3735, 0, 'N', false},
	Regdictionary:   {"regdictionary", "regdictionary", 3769, 3770, 0, 'N', false},
	EnumKind:        {"anyenum", "anyenum", 3500, 2277, 0, 'E', false},
	RecordKind:      {"record", "record", 2249, 2287, 0, 'P', false},
	Opaque:          {"opaque", "opaque", 0, 0, 0, 'P', false},
})

func withArrays(facts [1 << genericBits]kindFacts) [1 << genericBits]kindFacts {
	for k := Bool; k <= RecordKind; k++ {
		facts[ArrayOf(k)] = facts[k].ofArray()
	}
	return facts
}

func (f kindFacts) ofArray() kindFacts {
	return kindFacts{name: "_" + f.name, sqlName: f.sqlName + "[]", oid: f.arrayOID, category: 'A'}
}

// kindsByOID finds the kind that a stored array or record names. Every OID is below its length.
var kindsByOID = func() (byOID [1 << 13]Kind) {
	for k := range Opaque {
		byOID[kinds[k].oid] = k
	}
	return byOID
}()

// ArrayOf returns the kind of an array of k. As in PostgreSQL, the number of dimensions is no part of a type, so
// an array kind is its own array. Unknown acts as text.
func ArrayOf(k Kind) Kind {
	switch {
	case k == Unknown:
		return Text + RecordKind
	case k.Generic() > RecordKind:
		return k
	}
	return k + RecordKind
}

// IsArray reports whether the kind is an array of another.
func (k Kind) IsArray() bool { return RecordKind < k.Generic() && k.Generic() < Opaque }

// Element returns the kind of an array's elements, or else k itself and false.
func (k Kind) Element() (Kind, bool) {
	if k.IsArray() {
		return k - RecordKind, true
	}
	return k, false
}

// Name returns the name in pg_type, such as int4. That of a defined kind is only for storing.
func (k Kind) Name() string {
	if k.IsDefined() {
		return k.definedFacts().name
	}
	return kinds[k].name
}

// String returns the name that messages use, such as integer.
func (k Kind) String() string {
	if k.IsDefined() {
		return k.definedFacts().sqlName
	}
	return kinds[k].sqlName
}

// OID returns PostgreSQL's identifier for the kind.
func (k Kind) OID() uint32 {
	if k.IsDefined() {
		return k.definedFacts().oid
	}
	return kinds[k].oid
}

// Width returns the bytes that a value takes in a column, or 0 if that varies.
func (k Kind) Width() int { return kinds[k.Generic()].width }

// Category returns the group within which the kind may be converted implicitly.
func (k Kind) Category() Category { return kinds[k.Generic()].category }

// Preferred reports whether overload resolution favours the kind within its category.
func (k Kind) Preferred() bool { return kinds[k.Generic()].preferred }

// IsString reports whether the kind is text or varchar, whose values are the same and behave alike. Char is not.
func (k Kind) IsString() bool { return k == Text || k == Varchar }

// IsInteger reports whether the kind is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k == Int2 || k == Int4 || k == Int8 }

// Type returns the kind with no modifier.
func (k Kind) Type() Type { return Type{Kind: k} }

// MarshalText implements encoding.TextMarshaler.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.Name()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *Kind) UnmarshalText(name []byte) error {
	kind, ok := builtinNamed(string(name))
	if !ok {
		kind, ok = enumKindNamed(string(name))
	}
	if !ok {
		return fmt.Errorf("no type is named %q", name)
	}
	*k = kind
	return nil
}

func builtinNamed(name string) (Kind, bool) {
	for k := range Opaque + 1 {
		if kinds[k].name == name {
			return k, true
		}
	}
	return Unknown, false
}

// isAbstract reports whether no column or parameter can have a built-in kind.
func (k Kind) isAbstract() bool { return kinds[k].oid == 0 || k == EnumKind || k == ArrayOf(EnumKind) }

// KindNamed returns the kind that users can write by its name in pg_type.
func KindNamed(name string) (Kind, bool) {
	k, ok := builtinNamed(name)
	return k, ok && k != Unknown && !k.isAbstract()
}

// KindWithOID returns the kind that a client means by oid. Zero leaves the type open.
func KindWithOID(oid uint32) (Kind, bool) {
	for k := Unknown; k < Opaque; k++ {
		if kinds[k].oid == oid && !k.isAbstract() {
			return k, true
		}
	}
	return Unknown, oid == 0
}

// Length returns pg_type.typlen: the bytes that PostgreSQL gives a value, or a negative number if that varies.
func (k Kind) Length() int16 {
	switch {
	case k == NameKind:
		return MaxNameLength + 1
	case k == ByteChar:
		return 1
	case k == ACLItem || k == TimetzKind:
		return 12
	case k.IsReg() || k.IsEnum() || k == Void:
		return 4
	case k == Unknown:
		return -2
	case k.Width() == 0:
		return -1
	}
	return int16(k.Width())
}

// Type is a kind with its modifier, such as varchar(20) or numeric(12,2). An array has the modifier and the
// fields of its elements.
type Type struct {
	Kind Kind `json:"kind"`
	// Limited says whether there is a modifier; Precision and Scale mean nothing without it.
	Limited bool `json:"limited,omitempty"`
	// Precision counts a string's characters, a numeric's digits or a time's fractional digits.
	Precision int32 `json:"precision,omitempty"`
	// Scale counts a numeric's fractional digits. For an interval it is PostgreSQL's mask of fields.
	Scale int32 `json:"scale,omitempty"`
	// Fields describes a record, if its fields are known before it is computed.
	Fields Fields `json:"fields,omitzero"`
}

// Array returns the type of an array of t.
func (t Type) Array() Type {
	t.Kind = ArrayOf(t.Kind)
	return t
}

// Element returns the type of an array's elements, or else t itself and false.
func (t Type) Element() (_ Type, ok bool) {
	t.Kind, ok = t.Kind.Element()
	return t, ok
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
