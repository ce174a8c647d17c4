// Package state is what operators keep their state in: hash tables and arenas that hold no pointers, so
// that the garbage collector never scans them, and counted sets that live in the store.
//
// Nothing here is safe for concurrent use. Each task has its own.
package state

import (
	"bytes"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"
)

// Partitions is the fixed number of shares into which keys hash. State is stored under its partition, so
// the number of workers can change between starts.
const Partitions = 256

// Hash returns the hash of a key. Partitions come from it, so it is a stored format.
func Hash(key []byte) uint64 { return xxh3.Hash(key) }

// HashWithin returns the hash of a key within something else, of which the hash is known.
func HashWithin(outer uint64, key []byte) uint64 { return Hash(key) + outer*goldenRatio }

const goldenRatio = 0x9e3779b97f4a7c15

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
	// memo is made when a large batch of integers is first numbered.
	memo *memo
	// sink keeps the loads in Prefetch from being optimized away.
	sink uint64
}

// Len returns the number of keys.
func (k *Keys) Len() int { return len(k.refs) }

// At returns the key with a number.
func (k *Keys) At(number int32) []byte { return k.arena.At(k.refs[number]) }

// Bytes returns the memory held.
func (k *Keys) Bytes() int {
	return 8*len(k.slots) + refSize*cap(k.refs) + k.arena.Bytes() + k.memo.bytes()
}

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

// Stride is how many keys are worth a Prefetch.
const Stride = 32

// Prefetch touches the slots of some hashes, so that the processor waits for all their cache misses at once.
func (k *Keys) Prefetch(hashes []uint64) {
	const cachedSlots = 1 << 13
	if len(k.slots) <= cachedSlots {
		return
	}
	sum, mask := k.sink, uint64(len(k.slots)-1)
	for _, hash := range hashes {
		sum += k.slots[hash&mask]
	}
	k.sink = sum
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
	k.slots = zeroed(max(2*len(old), 16))
	k.refs = append(make([]Ref, 0, len(k.slots)/2), k.refs...)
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

// From returns a table of the keys from floor on, and the new number of each old one, or −1.
func (k *Keys) From(floor []byte) (kept Keys, renumbered []int32) {
	renumbered = make([]int32, k.Len())
	for number := range renumbered {
		renumbered[number] = -1
		if key := k.At(int32(number)); bytes.Compare(key, floor) >= 0 {
			renumbered[number], _ = kept.Number(key, Hash(key))
		}
	}
	return kept, renumbered
}

// Visit yields some numbers with their keys, which it prefetches.
func (k *Keys) Visit(numbers []int32) iter.Seq2[int32, []byte] {
	return func(yield func(int32, []byte) bool) {
		var refs [Stride]Ref
		for some := range slices.Chunk(numbers, Stride) {
			for i, number := range some {
				refs[i] = k.refs[number]
			}
			k.arena.Prefetch(refs[:len(some)])
			for i, number := range some {
				if !yield(number, k.arena.At(refs[i])) {
					return
				}
			}
		}
	}
}

// zeroed writes to what it makes. A fresh page that is read first would fault twice.
func zeroed(words int) []uint64 {
	table := make([]uint64, words)
	clear(table)
	return table
}
