package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// Filing is how an operator's keys are arranged in the store.
type Filing uint8

const (
	// ByPartition puts a key behind its partition, so that each worker's keys are one range.
	ByPartition Filing = iota
	// ByTime stores a key as it is. It starts with a time, so that all that has expired is one range.
	ByTime
)

// Append appends a key as it is stored.
func (f Filing) Append(dst, key []byte) []byte {
	if f == ByPartition {
		dst = append(dst, Partition(Hash(key)))
	}
	return append(dst, key...)
}

// Sort puts the numbers of keys in stored order, in place.
func (f Filing) Sort(k *Keys, numbers []int32) []int32 {
	// The first bytes decide most comparisons without a visit to the arena.
	type item struct {
		lead   [2]uint64
		number int32
	}
	items := make([]item, len(numbers))
	for i, number := range numbers {
		var lead [16]byte
		if key := k.At(number); f == ByPartition {
			lead[0] = Partition(Hash(key))
			copy(lead[1:], key)
		} else {
			copy(lead[:], key)
		}
		items[i] = item{[2]uint64{binary.BigEndian.Uint64(lead[:]), binary.BigEndian.Uint64(lead[8:])}, number}
	}
	slices.SortFunc(items, func(a, b item) int {
		switch {
		case a.lead[0] != b.lead[0]:
			return cmp.Compare(a.lead[0], b.lead[0])
		case a.lead[1] != b.lead[1]:
			return cmp.Compare(a.lead[1], b.lead[1])
		}
		return bytes.Compare(k.At(a.number), k.At(b.number))
	})
	for i, item := range items {
		numbers[i] = item.number
	}
	return numbers
}
