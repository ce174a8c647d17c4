package types

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// The stored form is the first of these that can hold the value:
//
//	scale, 8 bytes of coefficient       little-endian two's complement; the scale is below storedPositive
//	scale, 16 bytes of coefficient      the same, for any narrow coefficient
//	storedPositive or storedNegative    then 2 bytes of scale and the magnitude, both big-endian
//	storedClass + class                 for NaN and the infinities
//
// Fixed widths read in one load, unlike varints, and storage compresses their zeros away.
const (
	storedPositive = 0xf0
	storedNegative = 0xf1
	storedClass    = 0xf8
)

// AppendStored appends the form that columns hold. Equal value and scale give equal bytes.
func (n Numeric) AppendStored(dst []byte) []byte {
	switch {
	case !n.IsFinite():
		return append(dst, storedClass+byte(n.class))
	case n.wide != nil || n.scale >= storedPositive:
		tag := byte(storedPositive)
		if n.Sign() < 0 {
			tag = storedNegative
		}
		return append(binary.BigEndian.AppendUint16(append(dst, tag), uint16(n.scale)), n.big().Bytes()...)
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, byte(n.scale)), n.narrow.Lo)
	if _, fits := n.narrow.Int64(); fits {
		return dst
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(n.narrow.Hi))
}

// StoredNumeric reads what AppendStored wrote. No bytes at all, which is a NULL's slot, read as 0.
func StoredNumeric(stored []byte) Numeric {
	if len(stored) == 1+8 && stored[0] < storedPositive {
		return Numeric{narrow: widenInt(int64(binary.LittleEndian.Uint64(stored[1:]))), scale: int32(stored[0])}
	}
	return unusualStoredNumeric(stored)
}

func unusualStoredNumeric(stored []byte) Numeric {
	switch {
	case len(stored) == 0:
		return Numeric{}
	case stored[0] < storedPositive:
		coefficient := Int128{binary.LittleEndian.Uint64(stored[1:]), int64(binary.LittleEndian.Uint64(stored[9:]))}
		return Numeric{narrow: coefficient, scale: int32(stored[0])}
	case stored[0] > storedClass:
		return Numeric{class: numericClass(stored[0] - storedClass)}
	}
	coefficient := new(apd.BigInt).SetBytes(stored[3:])
	if stored[0] == storedNegative {
		coefficient.Neg(coefficient)
	}
	return numericFromBig(coefficient, int32(binary.BigEndian.Uint16(stored[1:])))
}

// A key starts with one of these. A finite value other than zero goes on with 3 bytes of biased exponent,
// its significant digits in pairs, and a zero byte, all inverted if the value is negative.
const (
	numericKeyMinusInfinity = iota
	numericKeyNegative
	numericKeyZero
	numericKeyPositive
	numericKeyPlusInfinity
	numericKeyNaN
)

var numericClassKeys = [...]byte{
	numericMinusInfinity: numericKeyMinusInfinity,
	numericPlusInfinity:  numericKeyPlusInfinity,
	numericNaN:           numericKeyNaN,
}

// AppendKey appends bytes that sort as the values do, are equal when they are, and are no prefix of
// another key.
func (n Numeric) AppendKey(dst []byte) []byte {
	if !n.IsFinite() {
		return append(dst, numericClassKeys[n.class])
	}
	sign := n.Sign()
	if dst = append(dst, byte(numericKeyZero+sign)); sign == 0 {
		return dst
	}
	invert := byte(sign >> 1)
	var buffer [int128Digits + 1]byte
	digits := n.appendDigits(buffer[:0])
	exponent := len(digits) - int(n.scale) + maxNumericScale
	dst = append(dst, byte(exponent>>16)^invert, byte(exponent>>8)^invert, byte(exponent)^invert)
	for digits = append(bytes.TrimRight(digits, "0"), '0'); len(digits) >= 2; digits = digits[2:] {
		dst = append(dst, (1+10*(digits[0]-'0')+digits[1]-'0')^invert)
	}
	return append(dst, invert)
}

// The protocol's form is four 16-bit fields (the number of base-10000 digits, the place of the first, the
// sign and the scale) and then the digits.
const (
	numericWireHeader   = 8
	numericWireNegative = 0x4000
)

var numericWireSigns = []uint16{
	numericFinite: 0, numericMinusInfinity: 0xf000, numericPlusInfinity: 0xd000, numericNaN: 0xc000,
}

// AppendBinary appends the protocol's binary form.
func (n Numeric) AppendBinary(dst []byte) []byte {
	sign := numericWireSigns[n.class]
	if n.IsFinite() && n.Sign() < 0 {
		sign = numericWireNegative
	}
	var buffer [int128Digits + 2*numericGroup]byte
	exponent := n.exponent()
	padded := append(buffer[:0], "000"[exponent&(numericGroup-1):]...)
	digits := append(bytes.TrimRight(n.appendDigits(padded), "0"), "000"...)
	header := [...]uint16{uint16(len(digits) / numericGroup), uint16(exponent >> 2), sign, uint16(n.scale)}
	for _, field := range header {
		dst = binary.BigEndian.AppendUint16(dst, field)
	}
	for ; len(digits) >= numericGroup; digits = digits[numericGroup:] {
		var group uint16
		for _, digit := range digits[:numericGroup] {
			group = 10*group + uint16(digit-'0')
		}
		dst = binary.BigEndian.AppendUint16(dst, group)
	}
	return dst
}

// NumericFromBinary reads the protocol's binary form. Digits beyond its scale are dropped.
func NumericFromBinary(src []byte) (Numeric, error) {
	field := func(i int) uint16 { return binary.BigEndian.Uint16(src[2*i:]) }
	invalid := func(part string) (Numeric, error) {
		return Numeric{}, pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
	}
	if len(src) < numericWireHeader || len(src) != numericWireHeader+2*int(field(0)) {
		return invalid("length")
	}
	groups, weight, sign, scale := int(field(0)), int(int16(field(1))), field(2), int32(field(3))
	switch class := slices.Index(numericWireSigns, sign); {
	case class < 0 && sign != numericWireNegative:
		return invalid("sign")
	case scale > maxNumericScale:
		return invalid("scale")
	case class > 0:
		return Numeric{class: numericClass(class)}, nil
	}
	digits := make([]byte, 0, int128Digits)
	for i := range groups {
		group := field(numericWireHeader/2 + i)
		if group > 9999 {
			return invalid("digit")
		}
		digits = append(digits, byte('0'+group/1000), byte('0'+group/100%10), byte('0'+group/10%10), byte('0'+group%10))
	}
	n := numericFromDigits(string(digits), int32((groups-1-weight)*numericGroup), sign == numericWireNegative)
	return n.rescale(scale, towardZero), nil
}
