package types

import (
	"fmt"
	"math/bits"
)

// intervalFieldNames are by their bits in an interval's mask. Month has a lower bit than year.
var intervalFieldNames = map[int]string{1: "month", 2: "year", 3: "day", 10: "hour", 11: "minute", 12: "second"}

// Format returns how SQL writes a built-in kind with a modifier as the protocol carries it. It is format_type.
func (k Kind) Format(typmod int32) string {
	if element, ok := k.Element(); ok {
		return element.Format(typmod) + "[]"
	}
	t := Type{Kind: k, Limited: true, Precision: typmod}
	switch {
	case k == Char && typmod < typmodHeader:
		return k.Name() // character alone has a length of 1
	case typmod < 0:
		return k.String()
	case k == IntervalKind:
		return formatInterval(uint16(typmod>>16), uint16(typmod))
	case (k == Varchar || k == Char) && typmod > typmodHeader:
		t.Precision -= typmodHeader
	case k == NumericKind && typmod >= typmodHeader:
		const scaleBits = 11
		typmod -= typmodHeader
		t.Precision, t.Scale = typmod>>16, typmod<<(32-scaleBits)>>(32-scaleBits)
	case k != TimeKind && k != TimetzKind && k != TimestampKind && k != TimestamptzKind:
		t.Limited = false
	}
	return t.String()
}

func formatInterval(mask, precision uint16) string {
	const allFields, yearToMonth = 0x7fff, 1<<1 | 1<<2
	first, last := intervalFieldNames[bits.TrailingZeros16(mask)], intervalFieldNames[bits.Len16(mask)-1]
	text := "interval"
	switch {
	case mask == allFields:
	case mask == yearToMonth:
		text += " year to month"
	case first == last:
		text += " " + first
	default:
		text += " " + first + " to " + last
	}
	if precision < maxFractionalDigits || precision == maxFractionalDigits && mask == allFields {
		text += fmt.Sprintf("(%d)", precision)
	}
	return text
}
