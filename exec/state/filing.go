package state

import "github.com/millrace-db/millrace/sql/bytesort"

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
	if f == ByTime {
		return bytesort.Sort(numbers, nil, k.At)
	}
	return bytesort.Sort(numbers, func(number int32) uint64 { return uint64(Partition(Hash(k.At(number)))) }, k.At)
}
