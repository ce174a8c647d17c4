package batch

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/millrace-db/millrace/sql/types"
)

var arrowTypes = map[types.Kind]arrow.DataType{
	types.Bool:            arrow.FixedWidthTypes.Boolean,
	types.Int2:            arrow.PrimitiveTypes.Int16,
	types.Int4:            arrow.PrimitiveTypes.Int32,
	types.Int8:            arrow.PrimitiveTypes.Int64,
	types.OIDKind:         arrow.PrimitiveTypes.Uint32,
	types.Float4:          arrow.PrimitiveTypes.Float32,
	types.Float8:          arrow.PrimitiveTypes.Float64,
	types.DateKind:        arrow.FixedWidthTypes.Date32,
	types.TimeKind:        arrow.FixedWidthTypes.Time64us,
	types.TimestampKind:   &arrow.TimestampType{Unit: arrow.Microsecond},
	types.TimestamptzKind: arrow.FixedWidthTypes.Timestamp_us,
	types.IntervalKind:    arrow.FixedWidthTypes.MonthDayNanoInterval,
	types.UUIDKind:        &arrow.FixedSizeBinaryType{ByteWidth: 16},
	types.ByteaKind:       arrow.BinaryTypes.LargeBinary,
}

// ArrowType returns the type in which other Arrow programs would hold the values. For one that Arrow lacks, such as a
// numeric of any size, that is their text.
func ArrowType(t types.Type) arrow.DataType {
	if element, isArray := t.Kind.Element(); isArray {
		t.Kind = element
		return arrow.LargeListOf(ArrowType(t))
	}
	switch isDecimal := t.Kind == types.NumericKind && t.Limited; {
	case isDecimal && t.Precision <= decimal128.MaxPrecision:
		return &arrow.Decimal128Type{Precision: t.Precision, Scale: t.Scale}
	case isDecimal && t.Precision <= decimal256.MaxPrecision:
		return &arrow.Decimal256Type{Precision: t.Precision, Scale: t.Scale}
	}
	if known, ok := arrowTypes[t.Kind]; ok {
		return known
	}
	return arrow.BinaryTypes.LargeString
}
