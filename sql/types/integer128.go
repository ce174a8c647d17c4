package types

import (
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
)

// Int128 is a two's complement integer whose arithmetic wraps, as Go's own does.
type Int128 struct {
	Lo uint64
	Hi int64
}

// int128Digits is how many decimal digits always fit in an Int128.
const int128Digits = 38

// wordPowers holds the powers of ten that fit in a word.
var wordPowers = [...]uint64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

var int128Powers = func() (powers [int128Digits + 1]Int128) {
	powers[0].Lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].timesWord(10)
	}
	return powers
}()

func widenInt(value int64) Int128 { return Int128{uint64(value), value >> 63} }

// Product returns a × b, which always fits.
func Product(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{lo, int64(hi) - a>>63&b - b>>63&a}
}

// Add returns x + y.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int128{lo, x.Hi + y.Hi + int64(carry)}
}

// Int64 returns x and whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

func (x Int128) negatedIf(negate bool) Int128 {
	if !negate {
		return x
	}
	lo, borrow := bits.Sub64(0, x.Lo, 0)
	return Int128{lo, -x.Hi - int64(borrow)}
}

func (x Int128) abs() Int128 { return x.negatedIf(x.Hi < 0) }

func (x Int128) compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// timesWord multiplies a magnitude, and reports whether the product fits.
func (x Int128) timesWord(factor uint64) (Int128, bool) {
	carry, lo := bits.Mul64(x.Lo, factor)
	lost, hi := bits.Mul64(uint64(x.Hi), factor)
	hi, carry = bits.Add64(hi, carry, 0)
	return Int128{lo, int64(hi)}, lost|carry|hi>>63 == 0
}

// shiftedLeft appends decimal zeros to a magnitude, and reports whether the result fits.
func (x Int128) shiftedLeft(places int) (_ Int128, fits bool) {
	for fits = places <= int128Digits; fits && places > 0; places -= int64Digits {
		x, fits = x.timesWord(wordPowers[min(places, int64Digits)])
	}
	return x, fits
}

// dividedByWord divides a magnitude.
func (x Int128) dividedByWord(divisor uint64) (quotient Int128, remainder uint64) {
	if remainder = uint64(x.Hi); remainder >= divisor {
		quotient.Hi, remainder = int64(remainder/divisor), remainder%divisor
	}
	quotient.Lo, remainder = bits.Div64(remainder, x.Lo, divisor)
	return quotient, remainder
}

// digits counts the decimal digits of a magnitude. Zero has none.
func (x Int128) digits() int {
	length := bits.Len64(x.Lo)
	if x.Hi != 0 {
		length = 64 + bits.Len64(uint64(x.Hi))
	}
	// 1233/4096 is just under log10(2), so the estimate is right or one short.
	estimate := length * 1233 >> 12
	if x.compare(int128Powers[estimate]) >= 0 {
		estimate++
	}
	return estimate
}

// Big sets z to x and returns z.
func (x Int128) Big(z *apd.BigInt) *apd.BigInt {
	if value, fits := x.Int64(); fits {
		return z.SetInt64(value)
	}
	var buffer [16]byte
	magnitude := x.abs()
	binary.BigEndian.PutUint64(buffer[:], uint64(magnitude.Hi))
	binary.BigEndian.PutUint64(buffer[8:], magnitude.Lo)
	if z.SetBytes(buffer[:]); x.Hi < 0 {
		z.Neg(z)
	}
	return z
}

// narrowBig is the inverse of Big, for a value that fits.
func narrowBig(z *apd.BigInt) Int128 {
	var buffer [16]byte
	z.FillBytes(buffer[:])
	magnitude := Int128{binary.BigEndian.Uint64(buffer[8:]), int64(binary.BigEndian.Uint64(buffer[:]))}
	return magnitude.negatedIf(z.Sign() < 0)
}
