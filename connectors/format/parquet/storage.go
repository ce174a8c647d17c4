package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/functions/jsonb"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A uuid takes wideLength bytes, and so does a decimal of more than narrowDigits. Most readers stop at wideDigits.
const (
	wideLength   = 16
	narrowDigits = 18
	wideDigits   = 38
)

var errNaN = pgerr.New(pgerr.NumericValueOutOfRange, "a Parquet decimal cannot hold NaN").
	Hintf("Create the sink with nullif(column, 'NaN'), or with the column cast to text.")

// storage is how one of SQL's scalar types is written.
type storage struct {
	logical  schema.LogicalType
	physical parquet.Type
	length   int
	// convert gives values the layout of the physical type. It is nil if they have it already.
	convert func(*batch.Vector, *kernel.Failures) *batch.Vector
}

func (s storage) store(values *batch.Vector) (*batch.Vector, error) {
	if s.convert == nil || values.Len == 0 {
		return values, nil
	}
	var failures kernel.Failures
	if values = s.convert(values, &failures); len(failures) > 0 {
		return nil, failures[0].Err
	}
	return values, nil
}

// newStorage falls back on text where no type of Parquet's has all the values. Its INTERVAL, for one, has neither a
// sign nor microseconds.
func newStorage(t types.Type, zone *time.Location) storage {
	physical, none, micros := parquet.Types, schema.NoLogicalType{}, schema.TimeUnitMicros
	switch t.Kind {
	case types.Bool:
		return storage{logical: none, physical: physical.Boolean}
	case types.Int2:
		return converted(schema.NewIntLogicalType(16, true), physical.Int32,
			kernel.Total1(func(n int16) int32 { return int32(n) }))
	case types.Int4:
		return storage{logical: none, physical: physical.Int32}
	case types.Int8:
		return storage{logical: none, physical: physical.Int64}
	case types.Float4:
		return storage{logical: none, physical: physical.Float}
	case types.Float8:
		return storage{logical: none, physical: physical.Double}
	case types.Text, types.Varchar, types.Char:
		return storage{logical: schema.StringLogicalType{}, physical: physical.ByteArray}
	case types.JSONKind, types.JSONBKind:
		return storage{logical: schema.JSONLogicalType{}, physical: physical.ByteArray}
	case types.ByteaKind:
		return storage{logical: none, physical: physical.ByteArray}
	case types.UUIDKind:
		return storage{logical: schema.UUIDLogicalType{}, physical: physical.FixedLenByteArray, length: wideLength}
	case types.TimeKind:
		return storage{logical: schema.NewTimeLogicalType(false, micros), physical: physical.Int64}
	case types.DateKind: // here and below, −infinity is spelt as DuckDB has it
		return converted(schema.DateLogicalType{}, physical.Int32,
			kernel.Total1(func(days int32) int32 { return max(days, -math.MaxInt32) }))
	case types.TimestampKind, types.TimestamptzKind:
		return converted(schema.NewTimestampLogicalType(t.Kind == types.TimestamptzKind, micros), physical.Int64,
			kernel.Total1(func(n int64) int64 { return max(n, -math.MaxInt64) }))
	case types.RecordKind:
		return printed(schema.JSONLogicalType{}, jsonb.Encoder(t.Kind, zone))
	case types.NumericKind:
		// Parquet's scale is from 0 to the precision, and PostgreSQL's can lie on either side.
		if digits := max(t.Precision-min(t.Scale, 0), t.Scale); t.Limited && digits <= wideDigits {
			return decimalStorage(digits, max(t.Scale, 0))
		}
	}
	return printed(schema.StringLogicalType{}, codec.TextPrinter(t.Kind, zone))
}

func converted(logical schema.LogicalType, physical parquet.Type, convert kernel.Overload) storage {
	return storage{logical: logical, physical: physical, convert: byKernel(convert).convert}
}

func printed(logical schema.LogicalType, printer codec.Printer) storage {
	convert := func(v *batch.Vector, _ *kernel.Failures) *batch.Vector {
		text := batch.NewBuilder(types.Text, v.Len)
		for row := range v.Len {
			text.Commit(printer(text.Buffer(), v, row))
		}
		return text.Finish()
	}
	return storage{logical: logical, physical: parquet.Types.ByteArray, convert: convert}
}

func decimalStorage(digits, scale int32) storage {
	logical := schema.NewDecimalLogicalType(digits, scale)
	if digits <= narrowDigits {
		return converted(logical, parquet.Types.Int64, kernel.Strict1(func(n types.Numeric) (int64, error) {
			wide, err := coefficient(n, scale)
			return int64(binary.BigEndian.Uint64(wide[8:])), err
		}))
	}
	s := converted(logical, parquet.Types.FixedLenByteArray,
		kernel.Strict1(func(n types.Numeric) (types.UUID, error) { return coefficient(n, scale) }))
	s.length = wideLength
	return s
}

// coefficient returns n × 10^scale in big-endian two's complement.
func coefficient(n types.Numeric, scale int32) (stored [wideLength]byte, err error) {
	if !n.IsFinite() {
		return stored, errNaN
	}
	if n.Scale() != scale {
		if n, err = n.Round(scale); err != nil {
			return stored, err
		}
	}
	if narrow, _, ok := n.Scaled(); ok {
		binary.BigEndian.PutUint64(stored[:], uint64(narrow>>63))
		binary.BigEndian.PutUint64(stored[8:], uint64(narrow))
		return stored, nil
	}
	wide, _ := new(big.Int).SetString(strings.Replace(n.String(), ".", "", 1), 10)
	wide.Mod(wide, new(big.Int).Lsh(big.NewInt(1), 8*wideLength)).FillBytes(stored[:])
	return stored, nil
}
