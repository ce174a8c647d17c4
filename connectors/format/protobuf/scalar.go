package protobuf

import (
	"math"
	"strconv"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/millrace-db/millrace/connectors/format/schemas"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/types"
)

// scalar is the SQL type that a Protobuf type stands for.
type scalar struct {
	kind   types.Kind
	toJSON codec.Printer
	// convert returns the stored form of a value. A well-known type has combine instead, for those of its fields.
	convert func(*schemas.Scratch, value) (string, error)
	combine func(*schemas.Scratch, [2]value) (string, error)
}

func newScalar(kind types.Kind, convert func(*schemas.Scratch, value) (string, error)) *scalar {
	return &scalar{kind: kind, toJSON: jsonb.Encoder(kind, time.UTC), convert: convert}
}

func fromBits[T types.Fixed](convert func(uint64) T) *scalar {
	return newScalar(types.KindFor[T](), func(s *schemas.Scratch, v value) (string, error) {
		return schemas.Store(s, convert(v.bits)), nil
	})
}

var (
	signed32   = fromBits(func(x uint64) int32 { return int32(x) })
	signed64   = fromBits(func(x uint64) int64 { return int64(x) })
	unsigned32 = fromBits(func(x uint64) int64 { return int64(uint32(x)) })
	unsigned64 = newScalar(types.NumericKind, func(s *schemas.Scratch, v value) (string, error) {
		return s.Numeric(types.NumericFromInt128(types.Int128{Lo: v.bits}, 0)), nil
	})
)

var scalars = map[protoreflect.Kind]*scalar{
	protoreflect.Int32Kind: signed32, protoreflect.Sfixed32Kind: signed32,
	protoreflect.Int64Kind: signed64, protoreflect.Sfixed64Kind: signed64,
	protoreflect.Uint32Kind: unsigned32, protoreflect.Fixed32Kind: unsigned32,
	protoreflect.Uint64Kind: unsigned64, protoreflect.Fixed64Kind: unsigned64,

	protoreflect.BoolKind:   fromBits(protowire.DecodeBool),
	protoreflect.Sint32Kind: fromBits(func(x uint64) int32 { return int32(protowire.DecodeZigZag(x & math.MaxUint32)) }),
	protoreflect.Sint64Kind: fromBits(protowire.DecodeZigZag),
	protoreflect.FloatKind:  fromBits(func(x uint64) float32 { return math.Float32frombits(uint32(x)) }),
	protoreflect.DoubleKind: fromBits(math.Float64frombits),
	protoreflect.BytesKind: newScalar(types.ByteaKind, func(_ *schemas.Scratch, v value) (string, error) {
		return schemas.Borrow(v.bytes), nil
	}),
	protoreflect.StringKind: newScalar(types.Text, func(_ *schemas.Scratch, v value) (string, error) {
		return schemas.Borrow(v.bytes), types.CheckText(schemas.Borrow(v.bytes))
	}),
}

// wireTypes leaves out the kinds that are varints, whose wire type is zero.
var wireTypes = map[protoreflect.Kind]protowire.Type{
	protoreflect.Fixed32Kind: protowire.Fixed32Type, protoreflect.Fixed64Kind: protowire.Fixed64Type,
	protoreflect.Sfixed32Kind: protowire.Fixed32Type, protoreflect.Sfixed64Kind: protowire.Fixed64Type,
	protoreflect.FloatKind: protowire.Fixed32Type, protoreflect.DoubleKind: protowire.Fixed64Type,
	protoreflect.StringKind: protowire.BytesType, protoreflect.BytesKind: protowire.BytesType,
	protoreflect.MessageKind: protowire.BytesType, protoreflect.GroupKind: protowire.StartGroupType,
}

// scalarOf is for a field that is not a message. An enum gives its name, or its number if it has none.
func scalarOf(d protoreflect.FieldDescriptor) *scalar {
	if d.Enum() == nil {
		return scalars[d.Kind()]
	}
	values, names := d.Enum().Values(), map[int32]string{}
	for i := values.Len() - 1; i >= 0; i-- { // the first of several aliases wins
		names[int32(values.Get(i).Number())] = string(values.Get(i).Name())
	}
	return newScalar(types.Text, func(_ *schemas.Scratch, v value) (string, error) {
		if name, ok := names[int32(v.bits)]; ok {
			return name, nil
		}
		return strconv.Itoa(int(int32(v.bits))), nil
	})
}

// defaultOf returns what an absent field stands for, as it would be on the wire.
func defaultOf(d protoreflect.FieldDescriptor) value {
	if !d.HasDefault() {
		return value{}
	}
	switch x := d.Default().Interface().(type) {
	case bool:
		return value{bits: protowire.EncodeBool(x)}
	case int32, int64:
		if d.Kind() == protoreflect.Sint32Kind || d.Kind() == protoreflect.Sint64Kind {
			return value{bits: protowire.EncodeZigZag(d.Default().Int())}
		}
		return value{bits: uint64(d.Default().Int())}
	case uint32, uint64:
		return value{bits: d.Default().Uint()}
	case float32:
		return value{bits: uint64(math.Float32bits(x))}
	case float64:
		return value{bits: math.Float64bits(x)}
	case protoreflect.EnumNumber:
		return value{bits: uint64(x)}
	case string:
		return value{bytes: []byte(x)}
	}
	return value{bytes: d.Default().Bytes()}
}
