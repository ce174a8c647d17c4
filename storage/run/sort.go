package run

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	// minRadixItems is the number of items below which comparing is quicker than counting.
	minRadixItems = 64
	// maxRadixDepth is how far into keys the radix sort goes, which bounds its recursion.
	maxRadixDepth = 64
	// superseded replaces the ref of an entry whose key was written again.
	superseded = ^ref(0)
)

// item is an entry being sorted, with eight bytes of its key at hand so that sorting seldom touches the arena.
type item struct {
	word uint64
	ref  ref
}

// sort orders refs by key in place, and returns those that are the last of their key.
func (a arena) sort(refs []ref) []ref {
	items := make([]item, 2*len(refs))
	items, scratch := items[:len(refs)], items[len(refs):]
	for i, r := range refs {
		items[i].ref = r
	}
	a.sortFrom(items, scratch, 0)
	refs = refs[:0]
	for _, it := range items {
		if it.ref != superseded {
			refs = append(refs, it.ref)
		}
	}
	return refs
}

// sortFrom sorts items whose keys agree before depth: by the next eight bytes, and then each tie by the rest. Keys
// often begin alike, with a partition and the high bytes of an integer, so the first eight alone settle little.
func (a arena) sortFrom(items, scratch []item, depth int) {
	longest := 0
	for i := range items {
		key := a.key(items[i].ref)
		items[i].word, longest = wordAt(key, depth), max(longest, len(key))
	}
	if len(items) < minRadixItems || longest <= depth || depth >= maxRadixDepth {
		a.sortByComparing(items)
		return
	}
	radixSort(items, scratch[:len(items)])
	for len(items) > 0 {
		tie := 1
		for tie < len(items) && items[tie].word == items[0].word {
			tie++
		}
		if tie > 1 {
			a.sortFrom(items[:tie], scratch, depth+8)
		}
		items = items[tie:]
	}
}

func (a arena) sortByComparing(items []item) {
	slices.SortFunc(items, func(x, y item) int {
		if x.word != y.word {
			return cmp.Compare(x.word, y.word)
		}
		return cmp.Or(bytes.Compare(a.key(x.ref), a.key(y.ref)), cmp.Compare(x.ref, y.ref))
	})
	for i := 1; i < len(items); i++ {
		if x, y := &items[i-1], items[i]; x.word == y.word && bytes.Equal(a.key(x.ref), a.key(y.ref)) {
			x.ref = superseded
		}
	}
}

// wordAt returns the eight bytes of key from depth on, padded with zeros.
func wordAt(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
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
