package state

// Sieve remembers keys in two bytes each, and now and then mistakes another for one of them. It is a chain of Bloom
// filters, each four times the last. The zero value is empty.
type Sieve struct {
	// filters keep a key's bits in one word, so that a probe of each is one memory access.
	filters [][]uint64
	// room is how many more keys the last filter takes.
	room, bytes int
	// sink keeps the loads in Prefetch from being optimized away.
	sink uint64
}

const keysPerWord = 4

// Empty reports whether no key has been added.
func (s *Sieve) Empty() bool { return s.bytes == 0 }

// Bytes returns the memory held.
func (s *Sieve) Bytes() int { return s.bytes }

// AddAll adds the keys of a table.
func (s *Sieve) AddAll(k *Keys) {
	if k.Len() == 0 {
		return
	}
	if k.Len() > s.room {
		words := max(3*s.bytes/8, 4*k.Len()/keysPerWord)
		s.filters, s.room, s.bytes = append(s.filters, zeroed(words)), words*keysPerWord, s.bytes+8*words
	}
	s.room -= k.Len()
	last := s.filters[len(s.filters)-1]
	for _, slot := range k.slots {
		if slot != 0 {
			tag := uint32(slot >> 32)
			last[wordOf(tag, last)] |= bitsOf(tag)
		}
	}
}

// Prefetch is like that of Keys.
func (s *Sieve) Prefetch(hashes []uint64) {
	sum := s.sink
	for _, filter := range s.filters {
		for _, hash := range hashes {
			sum += filter[wordOf(uint32(hash), filter)]
		}
	}
	s.sink = sum
}

// MayHold is true of the hash of each key that was added, and of about one other in a hundred.
func (s *Sieve) MayHold(hash uint64) bool {
	tag := uint32(hash)
	bits := bitsOf(tag)
	for _, filter := range s.filters {
		if filter[wordOf(tag, filter)]&bits == bits {
			return true
		}
	}
	return false
}

func wordOf(tag uint32, filter []uint64) uint64 { return uint64(tag) * uint64(len(filter)) >> 32 }

func bitsOf(tag uint32) uint64 {
	mixed := uint64(tag) * goldenRatio
	return 1<<(mixed>>58) | 1<<(mixed>>52&63) | 1<<(mixed>>46&63) | 1<<(mixed>>40&63) | 1<<(mixed>>34&63)
}
