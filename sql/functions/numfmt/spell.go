package numfmt

import (
	"bytes"
	"fmt"
	"math"
	"strconv"

	"github.com/millrace-db/millrace/sql/types"
)

// To spell a number is to append the characters that a picture then lays out: digits rounded to its decimals, a
// Roman numeral, or scientific notation.

func spellInt4(dst []byte, value int32, p *picture) ([]byte, error) {
	if p.has(exponent) {
		return spellFloat(dst, float64(value), p)
	}
	return spellInt8(dst, int64(value), p)
}

func spellInt8(dst []byte, value int64, p *picture) ([]byte, error) {
	return spellNumeric(dst, types.NumericFromInt(value), p)
}

func spellNumeric(dst []byte, value types.Numeric, p *picture) (_ []byte, err error) {
	switch {
	case p.has(roman):
		n, err := types.NumericToInt[int32](value)
		return appendRoman(dst, float64(n)), err
	case p.has(exponent) && !value.IsFinite():
		return p.appendNoExponent(dst), nil
	case p.has(exponent):
		return appendScientific(dst, value, p.decimals)
	case p.shifted > 0:
		if value, err = timesPowerOfTen(value, p.shifted); err != nil {
			return nil, err
		}
	}
	value, err = value.Round(int32(p.decimals))
	return value.AppendText(dst), err
}

func timesPowerOfTen(value types.Numeric, power int) (types.Numeric, error) {
	factor, err := types.ParseNumeric("1e" + strconv.Itoa(power))
	if err != nil {
		return factor, err
	}
	return value.Mul(factor)
}

// spellFloat takes from the picture the decimals that are beyond the float's precision.
func spellFloat[T types.Float](dst []byte, value T, p *picture) ([]byte, error) {
	x := float64(value * T(math.Pow10(p.shifted)))
	finite := math.Abs(x) <= math.MaxFloat64
	switch {
	case p.has(roman):
		return appendRoman(dst, math.RoundToEven(float64(value))), nil
	case p.has(exponent) && !finite:
		return p.appendNoExponent(dst), nil
	case p.has(exponent):
		return strconv.AppendFloat(dst, x, 'e', p.decimals, 64), nil
	case !finite:
		p.limitDigits(len(types.AppendFloat(dst, math.Abs(x))), types.KindFor[T]())
		return types.AppendFloat(dst, x), nil
	}
	p.limitDigits(len(strconv.AppendFloat(dst, math.Abs(x), 'f', 0, 64)), types.KindFor[T]())
	return strconv.AppendFloat(dst, x, 'f', p.decimals, 64), nil
}

func (p *picture) limitDigits(whole int, kind types.Kind) {
	reliable := 15
	if kind == types.Float4 {
		reliable = 6
	}
	p.decimals = max(min(p.decimals, reliable-whole), 0)
}

func appendScientific(dst []byte, value types.Numeric, decimals int) ([]byte, error) {
	digits, power := value.Abs().AppendText(dst), 0
	if first := bytes.IndexAny(digits, "123456789"); first >= 0 {
		if power = wholeDigits(digits) - first; power > 0 {
			power--
		}
	}
	mantissa, err := timesPowerOfTen(value, -power)
	if err != nil {
		return nil, err
	}
	mantissa, err = mantissa.Round(int32(decimals))
	return fmt.Appendf(mantissa.AppendText(dst), "e%+03d", power), err
}

func wholeDigits(digits []byte) int {
	whole, _, _ := bytes.Cut(digits, []byte("."))
	return len(whole)
}

// appendNoExponent stands in for a number that has no scientific notation.
func (p *picture) appendNoExponent(dst []byte) []byte {
	return appendOverflow(dst, p.whole, p.decimals+len("e+00"))
}

func appendOverflow(dst []byte, whole, decimals int) []byte {
	return appendRepeated(append(appendRepeated(dst, '#', whole), '.'), '#', decimals)
}

func appendRepeated(dst []byte, c byte, n int) []byte {
	for range n {
		dst = append(dst, c)
	}
	return dst
}

// romanWidth is the length of the longest numeral.
const romanWidth = 15

var numerals = []struct {
	value   float64
	letters string
}{
	{1000, "M"}, {900, "CM"}, {500, "D"}, {400, "CD"}, {100, "C"}, {90, "XC"}, {50, "L"}, {40, "XL"},
	{10, "X"}, {9, "IX"}, {5, "V"}, {4, "IV"}, {1, "I"},
}

func appendRoman(dst []byte, n float64) []byte {
	if math.IsNaN(n) || n < 1 || n > 3999 {
		return appendRepeated(dst, '#', romanWidth)
	}
	for _, numeral := range numerals {
		for ; n >= numeral.value; n -= numeral.value {
			dst = append(dst, numeral.letters...)
		}
	}
	return dst
}
