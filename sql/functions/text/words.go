package text

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// These routines read text a word at a time, and mark a byte by its high bit.
const (
	wordBytes = 8
	everyByte = 0x0101010101010101
	highBits  = 0x80 * everyByte
)

func firstWord(s string) uint64 {
	return binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(s), len(s)))
}

func isASCII(s string) bool {
	var seen uint64
	for ; len(s) >= wordBytes && seen&highBits == 0; s = s[wordBytes:] {
		seen |= firstWord(s)
	}
	for i := range min(len(s), wordBytes) {
		seen |= uint64(s[i])
	}
	return seen&highBits == 0
}

// charLength counts the bytes that do not continue a character, which is enough since text is valid UTF-8.
func charLength(s string) int32 {
	length := len(s)
	for ; len(s) >= wordBytes; s = s[wordBytes:] {
		word := firstWord(s)
		length -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for i := range len(s) {
		length -= int(s[i] &^ (s[i] << 1) >> 7)
	}
	return int32(length)
}

// afterNth returns what follows the nth occurrence of a byte, which is nothing if there are fewer.
func afterNth(s string, c byte, n int) string {
	for ; n > 0 && len(s) >= wordBytes; s = s[wordBytes:] {
		differences := firstWord(s) ^ uint64(c)*everyByte
		matches := ^(differences&^highBits + ^uint64(highBits) | differences) & highBits
		if count := bits.OnesCount64(matches); count < n {
			n -= count
			continue
		}
		for ; n > 1; n-- {
			matches &= matches - 1
		}
		return s[bits.TrailingZeros64(matches)/8+1:]
	}
	for ; n > 0 && s != ""; s = s[1:] {
		if s[0] == c {
			n--
		}
	}
	return s
}

// whenASCII is a shortcut for a column whose every character is one byte.
func whenASCII(quick func(*batch.Vector) *batch.Vector) kernel.Shortcut {
	return kernel.Stateless(func(args []*batch.Vector, rows int) *batch.Vector {
		if args[0].Len != rows || !isASCII(view(args[0].Data)) {
			return nil
		}
		return quick(args[0])
	})
}

func byteLengths(v *batch.Vector) *batch.Vector {
	lengths := make([]int32, v.Len)
	for i := range lengths {
		lengths[i] = int32(v.Offsets[i+1] - v.Offsets[i])
	}
	return batch.FromValues(lengths, v.Valid)
}

// recased changes the case of the ASCII letters that start at firstLetter, with no regard to where values end.
func recased(v *batch.Vector, firstLetter byte) *batch.Vector {
	data := make([]byte, len(v.Data)+wordBytes)
	copy(data, v.Data)
	toFirst, pastLast := uint64(0x80-firstLetter)*everyByte, uint64(0x80-firstLetter-letters)*everyByte
	for rest := data; len(rest) >= wordBytes; rest = rest[wordBytes:] {
		word := binary.LittleEndian.Uint64(rest)
		binary.LittleEndian.PutUint64(rest, word^(word+toFirst)&^(word+pastLast)&highBits>>2)
	}
	return &batch.Vector{Len: v.Len, Valid: v.Valid, Offsets: v.Offsets, Data: data[:len(v.Data)]}
}
