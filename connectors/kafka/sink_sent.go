package kafka

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/sql/batch"
)

// maxSentKeys bounds a sink's state, which is stored anew with each commit.
const maxSentKeys = 8192

// sentKeys remembers which keys a topic has had, for an UPSERT sink that left out its snapshot and so sees rows go that
// it never saw come. A needless tombstone is harmless and a missing one is not, so wherever it cannot be sure (two keys
// share a hash, there are too many, the topic had messages before) it takes a key to have been sent.
type sentKeys struct {
	key []int
	// complete says that hashes, which are sorted, cover every key in the topic.
	complete bool
	hashes   []uint32
	keys     batch.Packed
}

// add notes the keys of the inserted rows.
func (s *sentKeys) add(changes *batch.Batch) {
	if !s.complete {
		return
	}
	s.keys.EncodeKeys(changes.Pick(s.key).Columns, nil, changes.Len())
	for row, weight := range changes.Weights {
		if weight > 0 {
			s.hashes = append(s.hashes, s.hash(row))
		}
	}
	slices.Sort(s.hashes)
	if s.hashes = slices.Compact(s.hashes); len(s.hashes) > maxSentKeys {
		s.complete, s.hashes = false, nil
	}
}

// withoutStrangers drops the retractions of keys that were never sent.
func (s *sentKeys) withoutStrangers(changes *batch.Batch) *batch.Batch {
	if !s.complete {
		return changes
	}
	s.keys.EncodeKeys(changes.Pick(s.key).Columns, nil, changes.Len())
	kept := make([]int32, 0, changes.Len())
	for row, weight := range changes.Weights {
		if _, sent := slices.BinarySearch(s.hashes, s.hash(row)); sent || weight > 0 {
			kept = append(kept, int32(row))
		}
	}
	return changes.Keep(kept)
}

func (s *sentKeys) hash(row int) uint32 { return uint32(xxh3.Hash(s.keys.At(row))) }

// append appends a byte and the hashes if they are complete, and otherwise nothing.
func (s *sentKeys) append(dst []byte) []byte {
	if s.complete {
		dst = append(dst, 1)
	}
	for _, hash := range s.hashes {
		dst = binary.BigEndian.AppendUint32(dst, hash)
	}
	return dst
}

func (s *sentKeys) load(stored []byte) {
	s.complete = len(stored) > 0
	for i := 1; i+4 <= len(stored); i += 4 {
		s.hashes = append(s.hashes, binary.BigEndian.Uint32(stored[i:]))
	}
}
