package types

// Date counts days since 1970-01-01. The least and greatest values are the infinities.
type Date int32

// Timestamp counts microseconds since 1970-01-01 00:00 on a clock with no zone. The least and greatest
// values are the infinities.
type Timestamp int64

// Timestamptz counts microseconds since 1970-01-01 00:00 UTC. The least and greatest values are the
// infinities.
type Timestamptz int64

// Time counts microseconds since midnight, up to and including 24:00:00.
type Time int64

// Interval keeps its three units apart, because months and days vary in length.
type Interval struct {
	Months, Days int32
	Micros       int64
}

// JSONB is a document in the text form that PostgreSQL prints, which is also how it is stored.
type JSONB string

// JSON is a valid document, exactly as it was written.
type JSON string

// Bytea is any bytes.
type Bytea string

// Bpchar is a value of kind Char, with its padding.
type Bpchar string

// UUID is an identifier's bytes, in the order in which they are printed.
type UUID [16]byte

// Fixed is a value that a column holds as it is in memory.
type Fixed interface {
	bool | int16 | int32 | int64 | float32 | float64 | Date | Timestamp | Timestamptz | Time | Timetz | Interval |
		UUID | OID
}

// Verbatim is a value of varying width that a column holds as the bytes of a Go string.
type Verbatim interface {
	string | Bpchar | Bytea | JSON | JSONB | Array | Record | Reg | Inet
}

// Value is the Go form of a SQL value other than NULL.
type Value interface {
	Fixed | Numeric | Verbatim
}

// KindFor returns the kind whose values are a T. Array and Reg serve many kinds and give text[] and regclass,
// which a caller with another in mind replaces.
func KindFor[T Value]() Kind {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int16:
		return Int2
	case *int32:
		return Int4
	case *int64:
		return Int8
	case *float32:
		return Float4
	case *float64:
		return Float8
	case *Numeric:
		return NumericKind
	case *Date:
		return DateKind
	case *Timestamp:
		return TimestampKind
	case *Timestamptz:
		return TimestamptzKind
	case *Interval:
		return IntervalKind
	case *JSONB:
		return JSONBKind
	case *Time:
		return TimeKind
	case *Bytea:
		return ByteaKind
	case *UUID:
		return UUIDKind
	case *JSON:
		return JSONKind
	case *Bpchar:
		return Char
	case *Timetz:
		return TimetzKind
	case *OID:
		return OIDKind
	case *Reg:
		return Regclass
	case *Inet:
		return InetKind
	case *Record:
		return RecordKind
	case *Array:
		return ArrayOf(Text)
	}
	return Text
}

// MaxValueBytes is the most that PostgreSQL lets a value take.
const MaxValueBytes = 1<<30 - 1
