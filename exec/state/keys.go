// Package state is what operators keep their state in: hash tables and arenas that hold no pointers, so
// that the garbage collector never scans them, and counted sets that live in the store.
//
// Nothing here is safe for concurrent use. Each task has its own.
package state

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// Partitions is the fixed number of shares into which keys hash. State is stored under its partition, so
// the number of workers can change between starts.
const Partitions = 256

// Hash returns the hash of a key. Partitions come from it, so it is a stored format.
func Hash(key []byte) uint64 { return xxh3.Hash(key) }

// Partition returns the partition of a key with that hash.
func Partition(hash uint64) byte { return byte(hash >> 56) }

// Owner returns the worker whose range holds a partition.
func Owner(partition byte, workers int) int { return int(partition) * workers / Partitions }

// Keys numbers distinct byte strings from 0, in order of first sight. The zero value is empty.
type Keys struct {
	// slots is probed linearly. Each holds the low half of a key's hash, then its number plus one.
	slots []uint64
	refs  []Ref
	arena Arena
}

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.refs) }

// At returns the key with a number.
func (k *Keys) At(number int32) []byte { return k.arena.At(k.refs[number]) }

// Bytes returns the memory held.
func (k *Keys) Bytes() int { return 8*len(k.slots) + refSize*cap(k.refs) + k.arena.Bytes() }

// Number returns a key's number, adding the key if it is new.
func (k *Keys) Number(key []byte, hash uint64) (number int32, added bool) {
	if 2*len(k.refs) >= len(k.slots) {
		k.grow()
	}
	slot := k.find(key, hash)
	if added = *slot == 0; added {
		k.refs = append(k.refs, k.arena.Add(key))
		*slot = hash<<32 | uint64(len(k.refs))
	}
	return int32(uint32(*slot) - 1), added
}

// Has reports whether a key has been added.
func (k *Keys) Has(key []byte, hash uint64) bool { return k.slots != nil && *k.find(key, hash) != 0 }

// find returns the slot that holds a key, or else the empty one where it belongs.
func (k *Keys) find(key []byte, hash uint64) *uint64 {
	tag, mask := uint64(uint32(hash)), uint64(len(k.slots)-1)
	for i := tag & mask; ; i = (i + 1) & mask {
		if slot := k.slots[i]; slot == 0 || slot>>32 == tag && bytes.Equal(k.At(int32(uint32(slot)-1)), key) {
			return &k.slots[i]
		}
	}
}

func (k *Keys) grow() {
	old := k.slots
	k.slots = make([]uint64, max(2*len(old), 16))
	mask := uint64(len(k.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> 32 & mask
			for k.slots[i] != 0 {
				i = (i + 1) & mask
			}
			k.slots[i] = slot
		}
	}
}

// AppendStored appends a key as it is stored: behind its partition.
func AppendStored(dst, key []byte) []byte {
	return append(append(dst, Partition(Hash(key))), key...)
}

// InStoredOrder sorts the numbers of keys by partition and then key, in place.
func (k *Keys) InStoredOrder(numbers []int32) []int32 {
	// The first bytes decide most comparisons without a visit to the arena.
	type item struct {
		lead   [2]uint64
		number int32
	}
	items := make([]item, len(numbers))
	for i, number := range numbers {
		lead := [16]byte{Partition(Hash(k.At(number)))}
		copy(lead[1:], k.At(number))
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
