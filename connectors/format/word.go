package format

import (
	"encoding/binary"
	"math/bits"
)

// The scanners look at a word of eight bytes at a time. A test on a word marks the bytes that pass it by
// setting their high bits. Carries may also mark bytes after the first that passes, but none before it.
const (
	wordSize = 8
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

func wordAt(data []byte, i int) uint64 {
	return binary.LittleEndian.Uint64(data[i : i+wordSize : i+wordSize])
}

// firstMarked returns the index of the first marked byte.
func firstMarked(marks uint64) int { return bits.TrailingZeros64(marks) >> 3 }

// nonDigits marks the bytes that are not decimal digits.
func nonDigits(word uint64) uint64 {
	values := word ^ '0'*eachByte
	return (values | (values + (0x80-10)*eachByte)) & highBits
}

// skipDigits returns the end of the digits that start at i.
func skipDigits(data []byte, i int) int {
	for ; i+wordSize <= len(data); i += wordSize {
		if marks := nonDigits(wordAt(data, i)); marks != 0 {
			return i + firstMarked(marks)
		}
	}
	for i < len(data) && isDigit(data[i]) {
		i++
	}
	return i
}

func isDigit(b byte) bool { return b-'0' < 10 }

// shortInteger reads a value if it is at most 16 digits after an optional minus, and not so near the
// end of data that words cannot be loaded.
func shortInteger(data []byte, value *cell) (n int64, ok bool) {
	start, end := int(value.start), int(value.end)
	if start+1+2*wordSize > len(data) {
		return 0, false
	}
	sign := int64(1)
	if data[start] == '-' {
		sign, start = -1, start+1
	}
	switch count := end - start; {
	case count < 1 || count > 2*wordSize:
		return 0, false
	case count <= wordSize:
		low := padDigits(wordAt(data, start), count)
		return sign * digitsValue(low), nonDigits(low) == 0
	default:
		high, low := padDigits(wordAt(data, start), count-wordSize), wordAt(data, end-wordSize)
		return sign * (digitsValue(high)*1e8 + digitsValue(low)), nonDigits(high)|nonDigits(low) == 0
	}
}

// padDigits keeps a word's first count bytes, and puts leading zeros before them.
func padDigits(word uint64, count int) uint64 {
	return (word^'0'*eachByte)<<(8*(wordSize-count)&63) ^ '0'*eachByte
}

// digitsValue reads eight digits by joining neighbours: into pairs, then fours, then the whole.
func digitsValue(word uint64) int64 {
	word = (word & 0x0f0f0f0f0f0f0f0f) * (10<<8 + 1) >> 8
	word = (word & 0x00ff00ff00ff00ff) * (100<<16 + 1) >> 16
	return int64((word & 0x0000ffff0000ffff) * (10000<<32 + 1) >> 32)
}
