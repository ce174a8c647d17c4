package types

import (
	"bytes"
	"encoding/binary"
)

// AppendKey appends bytes that sort as the documents do, are equal when they are, and are no prefix of
// another key. A key is the value's JSONType and then:
//
//	string          its characters and a zero byte
//	number          its key as a numeric
//	boolean         'f' or 't'
//	array, object   the count of elements or members, big-endian, then the key of each part in order
//
// PostgreSQL sorts an outermost empty array before everything, so that is a lone zero.
func (j JSONB) AppendKey(dst []byte) []byte {
	if j == "[]" {
		return append(dst, 0)
	}
	return j.appendNestedKey(dst)
}

func (j JSONB) appendNestedKey(dst []byte) []byte {
	dst = append(dst, byte(j.Type()))
	switch j.Type() {
	case JSONNull:
		return dst
	case JSONString:
		return append(j.AppendUnquoted(dst), 0)
	case JSONNumber:
		number, _ := ParseNumeric(string(j)) // a stored number is a numeric's own text
		return number.AppendKey(dst)
	case JSONBoolean:
		return append(dst, j[0])
	}
	// Keys and values are laid out alike, so an object counts twice its members, which sorts the same.
	countAt, parts := len(dst), uint32(0)
	dst = append(dst, 0, 0, 0, 0)
	for at := 1; at < len(j)-1; parts++ {
		end := j.skip(at)
		dst = j[at:end].appendNestedKey(dst)
		at = end + jsonSeparator
	}
	binary.BigEndian.PutUint32(dst[countAt:], parts)
	return dst
}

// Compare returns −1, 0 or +1 as j sorts before, with or after other. Numbers compare by value.
func (j JSONB) Compare(other JSONB) int {
	if j == other {
		return 0
	}
	var left, right [256]byte
	return bytes.Compare(j.AppendKey(left[:0]), other.AppendKey(right[:0]))
}
