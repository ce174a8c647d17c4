package run

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// groupsPerWord makes about one probe in a hundred a false positive.
const groupsPerWord = 5

// Group is the hash of a group, computed once to probe many runs.
type Group uint64

// HashGroup returns the hash of a group.
func HashGroup(group []byte) Group { return Group(xxh3.Hash(group)) }

// filter is a Bloom filter that keeps a group's five bits in one 64-bit word, so that a probe is one memory access.
type filter []byte

func filterBytes(groups int) int { return (groups + groupsPerWord - 1) / groupsPerWord * 8 }

func (f filter) locate(g Group) (word []byte, bits uint64) {
	i := uint64(g>>32) * uint64(len(f)/8) >> 32
	return f[i*8:], 1<<(g&63) | 1<<(g>>6&63) | 1<<(g>>12&63) | 1<<(g>>18&63) | 1<<(g>>24&63)
}

func (f filter) add(g Group) {
	word, bits := f.locate(g)
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bits)
}

func (f filter) mayHold(g Group) bool {
	word, bits := f.locate(g)
	return binary.LittleEndian.Uint64(word)&bits == bits
}
