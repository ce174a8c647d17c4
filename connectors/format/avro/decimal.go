package avro

import (
	"encoding/binary"
	"errors"
	"math/big"
	"math/bits"
	"strconv"
	"strings"

	hamba "github.com/hamba/avro/v2"

	"github.com/millrace-db/millrace/sql/types"
)

// A decimal is its digits as an integer, in two's complement and big-endian. The schema has the scale.
const (
	// maxDecimalSize holds the 147,455 digits that a numeric can have.
	maxDecimalSize = 1 << 16
	maxScale       = 16383
)

var (
	errDecimalRange = errors.New("value overflows numeric format")
	errNotFinite    = errors.New("an Avro decimal cannot be NaN or infinite")
)

// decimalOf returns nil unless the type is a decimal.
func decimalOf(s hamba.Schema, n *node) *scalar {
	if property(s, "connect.name") == "io.debezium.data.VariableScaleDecimal" && len(n.fields) == 2 &&
		n.fields[0].node.class == varintClass && n.fields[1].node.class == bytesClass {
		return newScalar(types.NumericKind.Type(), func(c *cursor) string {
			c.charge(n.cost)
			scale := c.long()
			return c.decimal(c.bytes(), scale, types.NumericKind.Type())
		})
	}
	logical, ok := s.(hamba.LogicalTypeSchema)
	if !ok {
		return nil
	}
	d, ok := logical.Logical().(*hamba.DecimalLogicalSchema)
	if !ok {
		return nil
	}
	t, err := types.NumericKind.WithModifiers([]int32{int32(min(d.Precision(), maxScale)), int32(d.Scale())})
	if err != nil {
		t = types.NumericKind.Type()
	}
	scale := int64(d.Scale())
	if n.class == fixedClass {
		return newScalar(t, func(c *cursor) string { return c.decimal(c.take(int64(n.size)), scale, t) })
	}
	return newScalar(t, func(c *cursor) string { return c.decimal(c.bytes(), scale, t) })
}

func (c *cursor) decimal(digits []byte, scale int64, t types.Type) string {
	value, err := readDecimal(digits, scale)
	if err == nil {
		value, err = value.Fit(t)
	}
	c.refuse(err)
	return c.Numeric(value)
}

func readDecimal(digits []byte, scale int64) (types.Numeric, error) {
	if len(digits) > maxDecimalSize || scale > maxScale || scale < -maxScale {
		return types.Numeric{}, errDecimalRange
	}
	negative := len(digits) > 0 && int8(digits[0]) < 0
	if len(digits) <= 16 && scale >= 0 {
		var x types.Int128
		if negative {
			x = types.Int128{Lo: 1<<64 - 1, Hi: -1}
		}
		for _, b := range digits {
			x = types.Int128{Lo: x.Lo<<8 | uint64(b), Hi: x.Hi<<8 | int64(x.Lo>>56)}
		}
		return types.NumericFromInt128(x, int32(scale)), nil
	}
	x := new(big.Int).SetBytes(digits)
	if negative {
		x.Sub(x, modulus(len(digits)))
	}
	return types.ParseNumeric(x.String() + "e" + strconv.FormatInt(-scale, 10))
}

func appendDecimal(dst []byte, value types.Numeric, scale int32) ([]byte, error) {
	if !value.IsFinite() {
		return dst, errNotFinite
	}
	value, err := value.Round(scale)
	if err != nil {
		return dst, err
	}
	if x, _, ok := value.Scaled(); ok {
		var digits [8]byte
		binary.BigEndian.PutUint64(digits[:], uint64(x))
		size := bits.Len64(uint64(x^x>>63))/8 + 1
		return appendBytes(dst, digits[len(digits)-size:]), nil
	}
	x, _ := new(big.Int).SetString(strings.Replace(value.String(), ".", "", 1), 10)
	digits := make([]byte, x.BitLen()/8+1)
	if x.Sign() < 0 {
		x.Add(x, modulus(len(digits)))
	}
	return appendBytes(dst, x.FillBytes(digits)), nil
}

// modulus is the difference between reading so many bytes as signed and as unsigned.
func modulus(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size)) }
