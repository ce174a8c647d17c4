package state

const (
	firstChunk   = 256
	largestChunk = 1 << 20
	refSize      = 12
)

// Arena holds byte strings in a few large chunks, which never move. The zero value is empty.
type Arena struct {
	chunks [][]byte
	bytes  int
	// sink keeps the loads in Prefetch from being optimized away.
	sink byte
}

// Ref is where a string is in an Arena.
type Ref struct{ chunk, start, end uint32 }

// Add copies a string in.
func (a *Arena) Add(data []byte) Ref {
	last := len(a.chunks) - 1
	if last < 0 || cap(a.chunks[last])-len(a.chunks[last]) < len(data) {
		size := max(min(a.bytes, largestChunk), firstChunk, len(data))
		a.chunks, a.bytes, last = append(a.chunks, make([]byte, 0, size)), a.bytes+size, last+1
	}
	chunk := &a.chunks[last]
	start := len(*chunk)
	*chunk = (*chunk)[:start+len(data)]
	copy((*chunk)[start:], data)
	return Ref{uint32(last), uint32(start), uint32(len(*chunk))}
}

// At returns a string that was added.
func (a *Arena) At(r Ref) []byte { return a.chunks[r.chunk][r.start:r.end:r.end] }

// Prefetch touches the first cache lines of some strings, so that the processor waits for all their misses at once.
func (a *Arena) Prefetch(refs []Ref) {
	const lineBytes, lines = 64, 6
	sum := a.sink
	for _, r := range refs {
		for at, end := r.start, min(r.end, r.start+lines*lineBytes); at < end; at += lineBytes {
			sum += a.chunks[r.chunk][at]
		}
	}
	a.sink = sum
}

// Bytes returns the memory held.
func (a *Arena) Bytes() int { return a.bytes }
