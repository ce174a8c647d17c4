package types

import (
	"encoding/binary"
	"errors"
)

// Decimal is a Numeric whose coefficient fits in a word and which has at most 18 decimals, as nearly all do. It holds
// no pointer and travels in two registers, so a column of them computes several times faster. Its operations give
// what Numeric's do, or ErrNotDecimal.
type Decimal struct {
	coefficient int64
	scale       uint8
}

// DecimalWidth is the length of a Decimal's stored form, which is that of the equal Numeric.
const DecimalWidth = 1 + 8

// ErrNotDecimal says that a value needs a Numeric.
var ErrNotDecimal = errors.New("the value does not fit a Decimal")

// DecimalFromInt returns the integer with a scale of 0.
func DecimalFromInt(value int64) Decimal { return Decimal{coefficient: value} }

// StoredDecimal is StoredNumeric for a value that may be a Decimal.
func StoredDecimal(stored []byte) (_ Decimal, ok bool) {
	if len(stored) != DecimalWidth {
		return Decimal{}, len(stored) == 0
	}
	return Decimal{int64(binary.LittleEndian.Uint64(stored[1:])), stored[0]}, stored[0] <= int64Digits
}

// Store writes the stored form.
func (d Decimal) Store(dst *[DecimalWidth]byte) {
	dst[0] = d.scale
	binary.LittleEndian.PutUint64(dst[1:], uint64(d.coefficient))
}

// Add returns d + e, with the greater of their scales.
func (d Decimal) Add(e Decimal) (Decimal, error) { return narrowDecimal(d.plus(e, 1)) }

// Sub returns d − e, with the greater of their scales.
func (d Decimal) Sub(e Decimal) (Decimal, error) { return narrowDecimal(d.plus(e, -1)) }

// Mul returns d × e, with the sum of their scales.
func (d Decimal) Mul(e Decimal) (Decimal, error) {
	return narrowDecimal(Product(d.coefficient, e.coefficient), d.scale+e.scale)
}

// Compare orders values whatever their scales. It does not branch on the outcome, which is seldom predictable.
func (d Decimal) Compare(e Decimal) int {
	difference, _ := d.plus(e, -1)
	either := difference.Lo | uint64(difference.Hi)
	return int(difference.Hi>>63) | int((either|-either)>>63)
}

// plus returns the coefficient and scale of d + sign × e.
func (d Decimal) plus(e Decimal, sign int64) (Int128, uint8) {
	scale := max(d.scale, e.scale)
	left, right := int64(wordPowers[scale-d.scale]), sign*int64(wordPowers[scale-e.scale])
	return Product(d.coefficient, left).Add(Product(e.coefficient, right)), scale
}

func narrowDecimal(coefficient Int128, scale uint8) (Decimal, error) {
	if word, fits := coefficient.Int64(); fits && scale <= int64Digits {
		return Decimal{word, scale}, nil
	}
	return Decimal{}, ErrNotDecimal
}
