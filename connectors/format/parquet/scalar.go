package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// maxPrecision is the most digits that numeric(p, s) can have.
const maxPrecision = 1000

var errTimeRange = pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")

// scalar is a leaf's SQL type, and how its physical values get it. Those that fail become NULL.
type scalar struct {
	types.Type
	convert func(*batch.Vector, *kernel.Failures) *batch.Vector
}

// newScalar relies on the library to have checked that the logical type suits the physical one.
func newScalar(leaf *schema.PrimitiveNode) scalar {
	physical := physicalKind(leaf.PhysicalType())
	switch logical := leaf.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		return checked(types.Text, allText, func(s string) (string, error) { return s, types.CheckText(s) })
	case schema.JSONLogicalType:
		return byKernel(kernel.Append1(appendDocument).Returning(types.JSONKind))
	case schema.UUIDLogicalType:
		return byKernel(kernel.Total1(func(s string) (id types.UUID) { copy(id[:], s); return id }))
	case schema.Float16LogicalType:
		return byKernel(kernel.Total1(widenFloat))
	case schema.IntervalLogicalType:
		return byKernel(kernel.Total1(readInterval))
	case schema.IntLogicalType:
		return integerScalar(logical)
	case schema.DecimalLogicalType:
		return decimalScalar(logical, physical)
	case schema.DateLogicalType:
		return checked(types.DateKind, allWithin[int32](types.JulianEpoch, 1<<30), readDate)
	case schema.TimeLogicalType:
		if physical == types.Int4 {
			return timeScalar[int32](logical.TimeUnit())
		}
		return timeScalar[int64](logical.TimeUnit())
	case schema.TimestampLogicalType:
		return timestampScalar(logical)
	case schema.NullLogicalType:
		return scalar{types.Text.Type(), func(v *batch.Vector, _ *kernel.Failures) *batch.Vector {
			return batch.Nulls(types.Text, v.Len)
		}}
	}
	if leaf.PhysicalType() == parquet.Types.Int96 {
		return byKernel(kernel.Strict1(readInt96))
	}
	return asIs(physical)
}

func asIs(kind types.Kind) scalar {
	return scalar{kind.Type(), func(v *batch.Vector, _ *kernel.Failures) *batch.Vector { return v }}
}

func byKernel(overload kernel.Overload) scalar {
	call := kernel.Call{Result: overload.Result.Type()}
	return scalar{call.Result, func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		return overload.Bind(call)([]*batch.Vector{v}, v.Len, failures).As(overload.Result)
	}}
}

// checked keeps the memory of a column whose values are all plainly right as they are. Otherwise it converts each.
func checked[A, R types.Value](kind types.Kind, plain func(*batch.Vector) bool, each func(A) (R, error)) scalar {
	slow := byKernel(kernel.Strict1(each))
	return scalar{kind.Type(), func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		if !plain(v) {
			v = slow.convert(v, failures)
		}
		return v.As(kind)
	}}
}

func refused(err error) scalar {
	return scalar{types.Text.Type(), func(v *batch.Vector, failures *kernel.Failures) *batch.Vector {
		for row := range v.Len {
			if !v.IsNull(row) {
				failures.Add(row, err)
			}
		}
		return batch.Nulls(types.Text, v.Len)
	}}
}

// allText checks the values as one string, and then that none begins inside a character.
func allText(v *batch.Vector) bool {
	return types.CheckText(unsafe.String(unsafe.SliceData(v.Data), len(v.Data))) == nil &&
		!slices.ContainsFunc(v.Offsets, func(at int64) bool { return int(at) < len(v.Data) && !utf8.RuneStart(v.Data[at]) })
}

func allWithin[T int32 | int64](least, greatest T) func(*batch.Vector) bool {
	return func(v *batch.Vector) bool {
		for _, value := range batch.Fixed[T](v) {
			if value < least || value > greatest {
				return false
			}
		}
		return true
	}
}

func appendDocument(dst []byte, s string) ([]byte, error) {
	if err := types.CheckText(s); err != nil {
		return dst, err
	}
	return types.AppendJSON(dst, s)
}

// widenFloat reads a half-precision float. The library's own conversion gets subnormal ones wrong.
func widenFloat(s string) float32 {
	const exponentMask = 0x7c00
	bits := uint32(s[0]) | uint32(s[1])<<8
	wide := bits&0x8000<<16 | bits&0x7fff<<13
	if bits&exponentMask == exponentMask {
		return math.Float32frombits(wide | 0x7f800000)
	}
	return math.Float32frombits(wide) * 0x1p112 // the difference between the biases of the exponents
}

// integerScalar chooses the narrowest type that has all the values.
func integerScalar(t schema.IntLogicalType) scalar {
	switch bits := t.BitWidth(); {
	case bits == 64 && t.IsSigned():
		return asIs(types.Int8)
	case bits == 64:
		s := byKernel(kernel.Total1(func(n int64) types.Numeric {
			return types.NumericFromInt128(types.Int128{Lo: uint64(n)}, 0)
		}))
		s.Limited, s.Precision = true, 20
		return s
	case bits == 32 && !t.IsSigned():
		return byKernel(kernel.Total1(func(n int32) int64 { return int64(uint32(n)) }))
	case bits == 32 || bits == 16 && !t.IsSigned():
		return asIs(types.Int4)
	}
	return byKernel(kernel.Total1(func(n int32) int16 { return int16(n) }))
}

func decimalScalar(t schema.DecimalLogicalType, physical types.Kind) (s scalar) {
	scale := t.Scale()
	switch {
	case t.Precision() > maxPrecision || scale < 0 || scale > t.Precision():
		return refused(pgerr.Unsupported("DECIMAL(%d, %d)", t.Precision(), scale))
	case physical == types.Int4:
		s = byKernel(kernel.Total1(func(n int32) types.Numeric { return types.NumericFromScaled(int64(n), scale) }))
	case physical == types.Int8:
		s = byKernel(kernel.Total1(func(n int64) types.Numeric { return types.NumericFromScaled(n, scale) }))
	default:
		s = byKernel(kernel.Strict1(func(stored string) (types.Numeric, error) { return readDecimal(stored, scale) }))
	}
	s.Limited, s.Precision, s.Scale = true, t.Precision(), scale
	return s
}

// readDecimal reads a coefficient in big-endian two's complement.
func readDecimal(stored string, scale int32) (types.Numeric, error) {
	if len(stored) == 0 || len(stored) > maxPrecision {
		return types.Numeric{}, fmt.Errorf("a decimal has %d bytes", len(stored))
	}
	sign := int64(int8(stored[0]) >> 7)
	if len(stored) <= 16 {
		n := types.Int128{Lo: uint64(sign), Hi: sign}
		for i := range len(stored) {
			n.Hi, n.Lo = n.Hi<<8|int64(n.Lo>>56), n.Lo<<8|uint64(stored[i])
		}
		return types.NumericFromInt128(n, scale), nil
	}
	n := new(big.Int).SetBytes([]byte(stored))
	n.Add(n, new(big.Int).Lsh(big.NewInt(sign), uint(8*len(stored))))
	return types.ParseNumeric(fmt.Sprintf("%de-%d", n, scale))
}

// readDate and readTimestamp take the greatest value and its negation for the infinities, as DuckDB writes them.
func readDate(days int32) (types.Date, error) {
	switch {
	case days == math.MaxInt32:
		return types.DateInfinity, nil
	case days <= -math.MaxInt32:
		return types.DateMinusInfinity, nil
	}
	return types.DateAt(int64(days))
}

func readTimestamp(n int64, unit schema.TimeUnitType) (types.Timestamp, error) {
	switch {
	case n == math.MaxInt64:
		return types.TimestampInfinity, nil
	case n <= -math.MaxInt64:
		return types.TimestampMinusInfinity, nil
	}
	micros, ok := toMicros(n, unit)
	if !ok {
		return 0, types.ErrTimestampRange
	}
	return types.Timestamp(micros).Checked()
}

// toMicros rounds down, so that an instant stays in its second and its window.
func toMicros(n int64, unit schema.TimeUnitType) (_ int64, fits bool) {
	switch unit {
	case schema.TimeUnitMillis:
		return types.Product(n, 1000).Int64()
	case schema.TimeUnitNanos:
		return n/1000 + (n%1000)>>63, true
	}
	return n, true
}

func timestampScalar(t schema.TimestampLogicalType) scalar {
	kind, unit := types.TimestampKind, t.TimeUnit()
	if t.IsAdjustedToUTC() {
		kind = types.TimestamptzKind
	}
	inRange := allWithin[int64](types.JulianEpoch*types.MicrosPerDay, 1<<62)
	return checked(kind, func(v *batch.Vector) bool { return unit == schema.TimeUnitMicros && inRange(v) },
		func(n int64) (types.Timestamp, error) { return readTimestamp(n, unit) })
}

func timeScalar[T int32 | int64](unit schema.TimeUnitType) scalar {
	return byKernel(kernel.Strict1(func(n T) (types.Time, error) {
		micros, _ := toMicros(int64(n), unit)
		if micros < 0 || micros > types.MicrosPerDay {
			return 0, errTimeRange
		}
		return types.Time(micros), nil
	}))
}

// readInt96 reads nanoseconds since midnight, and then a Julian day.
func readInt96(s string) (types.Timestamp, error) {
	stored := []byte(s)
	micros, _ := toMicros(int64(binary.LittleEndian.Uint64(stored)), schema.TimeUnitNanos)
	return types.TimestampAt(int64(int32(binary.LittleEndian.Uint32(stored[8:])))+types.JulianEpoch, micros)
}

// readInterval reads months, days and milliseconds.
func readInterval(s string) types.Interval {
	stored, word := []byte(s), binary.LittleEndian.Uint32
	return types.Interval{
		Months: int32(word(stored)), Days: int32(word(stored[4:])), Micros: int64(word(stored[8:])) * 1000,
	}
}
