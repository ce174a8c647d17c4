package types

import (
	"cmp"
	"encoding/binary"
	"unsafe"
)

// Datum is one value of a kind that is known only at run time: an element of an array, a field of a record or a
// row of a column. It points into the memory that it came from, so passing one on allocates nothing.
type Datum struct {
	Kind Kind
	Null bool
	// Stored is the value's bytes in a column. For text, jsonb, an array and the like, that is the Go value.
	Stored string
}

// ValueOf returns the Go value of a datum that is not NULL, and whose kind is T's.
func ValueOf[T Value](d Datum) (value T) {
	switch at := unsafe.Pointer(&value); {
	case d.Kind.Width() > 0:
		copy(unsafe.Slice((*byte)(at), unsafe.Sizeof(value)), d.Stored)
	case d.Kind == NumericKind:
		*(*Numeric)(at) = StoredNumeric(unsafe.Slice(unsafe.StringData(d.Stored), len(d.Stored)))
	default:
		*(*string)(at) = d.Stored
	}
	return value
}

// DatumOf returns a datum that shares the memory of a fixed-width value.
func DatumOf[T Fixed](value *T) Datum {
	return Datum{Kind: KindFor[T](), Stored: unsafe.String((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))}
}

// AppendEncoded appends the datum in the row encoding of package batch, which is how arrays and records hold it.
func (d Datum) AppendEncoded(dst []byte) []byte {
	switch {
	case d.Null:
		return append(dst, 0)
	case d.Kind.Width() > 0:
		return append(append(dst, 1), d.Stored...)
	}
	return append(binary.AppendUvarint(dst, uint64(len(d.Stored))+1), d.Stored...)
}

// CutDatum reads the value at the start of what AppendEncoded wrote.
func CutDatum(kind Kind, encoded string) (_ Datum, rest string) {
	size, start := kind.Width(), 1
	switch {
	case encoded[0] == 0:
		return Datum{Kind: kind, Null: true}, encoded[1:]
	case size == 0:
		announced, n := binary.Uvarint(unsafe.Slice(unsafe.StringData(encoded), len(encoded)))
		size, start = int(announced)-1, n
	}
	return Datum{Kind: kind, Stored: encoded[start : start+size]}, encoded[start+size:]
}

// The key of an array or a record has one of these before each part, and then the first to end it.
const (
	keyEnd = iota
	keyValue
	keyNull
)

// AppendKey appends bytes that sort as Compare does and are no prefix of another key of the same kind.
func (d Datum) AppendKey(dst []byte) []byte {
	if d.Null {
		return append(dst, keyNull)
	}
	dst = append(dst, keyValue)
	switch d.Kind.Generic() {
	case Int2, Int4, Int8, DateKind, TimeKind, TimetzKind, TimestampKind, TimestamptzKind:
		last := len(d.Stored) - 1
		dst = append(dst, d.Stored[last]^0x80)
		for i := last - 1; i >= 0; i-- {
			dst = append(dst, d.Stored[i])
		}
		return dst
	case Float4:
		return binary.BigEndian.AppendUint64(dst, uint64(FloatRank(float64(ValueOf[float32](d))))^1<<63)
	case Float8:
		return binary.BigEndian.AppendUint64(dst, uint64(FloatRank(ValueOf[float64](d)))^1<<63)
	case Bool, UUIDKind:
		return append(dst, d.Stored...)
	case NumericKind:
		return ValueOf[Numeric](d).AppendKey(dst)
	case IntervalKind:
		return ValueOf[Interval](d).AppendKey(dst)
	case JSONBKind:
		return JSONB(d.Stored).AppendKey(dst)
	case Char:
		return Bpchar(d.Stored).AppendKey(dst)
	case OIDKind, XID:
		return ValueOf[OID](d).AppendKey(dst)
	case ByteaKind, InetKind:
		return Bytea(d.Stored).AppendKey(dst)
	case RecordKind:
		return Record(d.Stored).AppendKey(dst)
	case Unknown, Text, Varchar, JSONKind, EnumKind, NameKind, ByteChar, ACLItem, NodeTree, Void:
		return append(append(dst, d.Stored...), 0)
	}
	if d.Kind.IsReg() {
		return Reg(d.Stored).AppendKey(dst)
	}
	return Array(d.Stored).AppendKey(dst)
}

// Compare returns −1, 0 or +1 as d sorts before, with or after a datum of the same kind. NULL is last and equal to
// itself. JSON, which SQL does not order, goes by its bytes.
func (d Datum) Compare(other Datum) int {
	switch {
	case d.Null || other.Null:
		return cmp.Compare(d.nullRank(), other.nullRank())
	case d.Stored == other.Stored:
		return 0
	}
	switch d.Kind.Generic() {
	case Int2:
		return cmp.Compare(ValueOf[int16](d), ValueOf[int16](other))
	case Int4, DateKind:
		return cmp.Compare(ValueOf[int32](d), ValueOf[int32](other))
	case Int8, TimeKind, TimetzKind, TimestampKind, TimestamptzKind:
		return cmp.Compare(ValueOf[int64](d), ValueOf[int64](other))
	case Float4:
		return CompareFloat(ValueOf[float32](d), ValueOf[float32](other))
	case Float8:
		return CompareFloat(ValueOf[float64](d), ValueOf[float64](other))
	case NumericKind:
		return ValueOf[Numeric](d).Compare(ValueOf[Numeric](other))
	case IntervalKind:
		return ValueOf[Interval](d).Compare(ValueOf[Interval](other))
	case JSONBKind:
		return JSONB(d.Stored).Compare(JSONB(other.Stored))
	case Char:
		return Bpchar(d.Stored).Compare(Bpchar(other.Stored))
	case RecordKind:
		return Record(d.Stored).Compare(Record(other.Stored))
	case OIDKind, XID:
		return cmp.Compare(ValueOf[OID](d), ValueOf[OID](other))
	}
	switch {
	case d.Kind.IsReg():
		return cmp.Compare(Reg(d.Stored).OID(), Reg(other.Stored).OID())
	case d.Kind.Unvectored().IsArray():
		return Array(d.Stored).Compare(Array(other.Stored))
	}
	return cmp.Compare(d.Stored, other.Stored)
}

func (d Datum) nullRank() int {
	if d.Null {
		return keyNull
	}
	return keyValue
}

// tagLength is the size of a kind in an array or a record. That is its OID, because a Kind's number may change.
const tagLength = 2

func appendTag(dst []byte, k Kind) []byte {
	return binary.LittleEndian.AppendUint16(dst, uint16(kinds[k.Generic()].oid))
}

func taggedKind(s string) Kind { return kindsByOID[int(s[0])|int(s[1])<<8] }
