// Package bytesort sorts things by byte strings that lie elsewhere in memory. It carries eight bytes of each key at a
// time, so that it seldom has to go there.
package bytesort

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	// minRadixItems is the number of items below which comparing is quicker than counting.
	minRadixItems = 48
	// maxRadixDepth is how far into keys the radix sort goes, which bounds its recursion.
	maxRadixDepth = 64
	// superseded replaces the ref of a key that occurs again.
	superseded = -1
)

// Ref stands for a key. It is not negative.
type Ref interface{ ~int32 | ~int64 }

type item struct {
	word uint64
	ref  int64
}

type sorter[R Ref] struct {
	key     func(R) []byte
	scratch []item
}

// Sort orders refs in place by their rank, unless that is nil, and then by their key. Of those that tie, it returns
// only the greatest.
func Sort[R Ref](refs []R, rank func(R) uint64, key func(R) []byte) []R {
	if len(refs) < 2 {
		return refs
	}
	items := make([]item, 2*len(refs))
	items, s := items[:len(refs)], sorter[R]{key, items[len(refs):]}
	for i, r := range refs {
		if items[i].ref = int64(r); rank != nil {
			items[i].word = rank(r)
		}
	}
	s.sortByWord(items, 0)
	refs = refs[:0]
	for _, it := range items {
		if it.ref != superseded {
			refs = append(refs, R(it.ref))
		}
	}
	return refs
}

// sortByWord sorts items by their words, and each tie by its keys from a depth on.
func (s *sorter[R]) sortByWord(items []item, depth int) {
	if len(items) < minRadixItems {
		insertionSort(items)
	} else {
		radixSort(items, s.scratch[:len(items)])
	}
	for len(items) > 0 {
		tie := 1
		for tie < len(items) && items[tie].word == items[0].word {
			tie++
		}
		if tie > 1 {
			s.sortFrom(items[:tie], depth)
		}
		items = items[tie:]
	}
}

// sortFrom sorts items whose keys agree before a depth.
func (s *sorter[R]) sortFrom(items []item, depth int) {
	longest := 0
	for i := range items {
		key := s.key(R(items[i].ref))
		items[i].word, longest = wordAt(key, depth), max(longest, len(key))
	}
	if longest <= depth || depth >= maxRadixDepth {
		s.sortByComparing(items)
		return
	}
	s.sortByWord(items, depth+8)
}

func (s *sorter[R]) sortByComparing(items []item) {
	slices.SortFunc(items, func(x, y item) int {
		return cmp.Or(bytes.Compare(s.key(R(x.ref)), s.key(R(y.ref))), cmp.Compare(x.ref, y.ref))
	})
	for i := 1; i < len(items); i++ {
		if bytes.Equal(s.key(R(items[i-1].ref)), s.key(R(items[i].ref))) {
			items[i-1].ref = superseded
		}
	}
}

func insertionSort(items []item) {
	for i, it := range items {
		for ; i > 0 && items[i-1].word > it.word; i-- {
			items[i] = items[i-1]
		}
		items[i] = it
	}
}

// wordAt returns the eight bytes of key from depth on, padded with zeros.
func wordAt(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	if left := len(key) - depth; left > 0 && len(key) >= 8 {
		return binary.BigEndian.Uint64(key[len(key)-8:]) << (64 - 8*left)
	}
	var padded [8]byte
	copy(padded[:], key[min(depth, len(key)):])
	return binary.BigEndian.Uint64(padded[:])
}

// radixSort sorts by word, with one pass for each byte in which the words differ.
func radixSort(items, scratch []item) {
	var differ uint64
	for _, it := range items {
		differ |= it.word ^ items[0].word
	}
	from, to := items, scratch
	for shift := uint(0); shift < 64; shift += 8 {
		if byte(differ>>shift) == 0 {
			continue
		}
		var next [256]int
		for _, it := range from {
			next[byte(it.word>>shift)]++
		}
		start := 0
		for digit, count := range &next {
			next[digit], start = start, start+count
		}
		for _, it := range from {
			digit := byte(it.word >> shift)
			to[next[digit]] = it
			next[digit]++
		}
		from, to = to, from
	}
	if &from[0] != &items[0] {
		copy(items, from)
	}
}
