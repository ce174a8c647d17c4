package state

import (
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/sql/batch"
)

// Numbering finds the numbers of a batch's keys. The zero value is ready.
type Numbering struct {
	// Closed is for a table that will be given no more keys. One that it lacks is then not added, and has the number of
	// the empty key, which no column is encoded as.
	Closed bool

	keys                  batch.Packed
	numbers, missed, late []int32
}

// Number returns the number of each row's key, adding those that are new. The result is good until the next call.
func (n *Numbering) Number(k *Keys, key *batch.Batch) []int32 {
	n.numbers = slices.Grow(n.numbers[:0], key.Len())[:key.Len()]
	if len(key.Columns) == 1 && key.Len() >= minMemoRows && key.Columns[0].Valid == nil {
		switch v := key.Columns[0]; v.Kind.Width() {
		case 4:
			return recall(n, k, v, batch.Fixed[int32](v))
		case 8:
			return recall(n, k, v, batch.Fixed[int64](v))
		}
	}
	n.lookUp(k, key.Columns, n.numbers)
	return n.numbers
}

var emptyHash = Hash(nil)

func (n *Numbering) lookUp(k *Keys, columns []*batch.Vector, numbers []int32) {
	n.keys.EncodeKeys(columns, nil, len(numbers))
	var hashes [Stride]uint64
	for start := 0; start < len(numbers); start += Stride {
		some := hashes[:min(Stride, len(numbers)-start)]
		for i := range some {
			some[i] = Hash(n.keys.At(start + i))
		}
		k.Prefetch(some)
		for i, hash := range some {
			key := n.keys.At(start + i)
			if n.Closed && !k.Has(key, hash) {
				key, hash = nil, emptyHash
			}
			numbers[start+i], _ = k.Number(key, hash)
		}
	}
}

const (
	memoBits = 12
	// minMemoRows keeps a memo from the many operators that only ever see a few rows at a time.
	minMemoRows = 128
)

// memo has the numbers of recent keys that are one machine word, by that word's bits. Real keys repeat, and a hit
// spares encoding, hashing and comparing one.
type memo [1 << memoBits]memoSlot

type memoSlot struct {
	word int64
	// link is the number plus one, or 0 for none. Within recall, −1 − i stands for that of the i-th missed row.
	link int32
}

func (m *memo) slot(word int64) *memoSlot { return &m[uint64(word)*goldenRatio>>(64-memoBits)] }

func (m *memo) bytes() int {
	if m == nil {
		return 0
	}
	return int(unsafe.Sizeof(*m))
}

// recall looks up only the words that the memo lacks, and each of those once.
func recall[T int32 | int64](n *Numbering, k *Keys, v *batch.Vector, words []T) []int32 {
	if k.memo == nil {
		k.memo = new(memo)
	}
	m, numbers, missed := k.memo, n.numbers[:len(words)], n.missed[:0]
	for row, word := range words {
		slot := m.slot(int64(word))
		if slot.word != int64(word) || slot.link == 0 {
			missed = append(missed, int32(row))
			*slot = memoSlot{int64(word), -int32(len(missed))}
		}
		numbers[row] = slot.link - 1
	}
	if n.missed = missed; len(missed) == 0 {
		return numbers
	}
	n.late = slices.Grow(n.late[:0], len(missed))[:len(missed)]
	n.lookUp(k, []*batch.Vector{v.Take(missed)}, n.late)
	for i, row := range missed {
		*m.slot(int64(words[row])) = memoSlot{int64(words[row]), n.late[i] + 1}
	}
	for row, number := range numbers {
		if number < 0 {
			numbers[row] = n.late[-number-2]
		}
	}
	return numbers
}
