package run

import (
	"bytes"
	"slices"
	"sort"

	"github.com/millrace-db/millrace/sql/bytesort"
)

// The chunks of an arena grow with it, between these sizes.
const (
	minChunkBytes = 256
	maxChunkBytes = 1 << 20
)

// arena holds encoded entries in chunks that never move and have no pointers for the garbage collector to follow.
type arena [][]byte

// ref locates an entry in an arena: a chunk's number above an offset. Later entries have greater refs.
type ref int64

func (a arena) at(r ref) []byte  { return a[r>>32][uint32(r):] }
func (a arena) key(r ref) []byte { return keyOf(a.at(r)) }

// from returns the part of a level from key on.
func (a arena) from(level []ref, key []byte) []ref {
	return level[sort.Search(len(level), func(i int) bool { return bytes.Compare(a.key(level[i]), key) >= 0 }):]
}

// merge returns a new level with the keys of two.
func (a arena) merge(older, newer []ref) []ref {
	if bytes.Compare(a.key(older[len(older)-1]), a.key(newer[0])) < 0 {
		return slices.Concat(older, newer)
	}
	merged := make([]ref, 0, len(older)+len(newer))
	for len(older) > 0 && len(newer) > 0 {
		switch order := bytes.Compare(a.key(older[0]), a.key(newer[0])); {
		case order < 0:
			merged, older = append(merged, older[0]), older[1:]
		case order > 0:
			merged, newer = append(merged, newer[0]), newer[1:]
		default:
			older = older[1:]
		}
	}
	return append(append(merged, older...), newer...)
}

// View is the contents of a Buffer at one moment.
type View struct {
	arena arena
	// levels are sorted and without duplicates. Each is newer than the one before, and less than half its length.
	levels [][]ref
}

// Get finds the entry of a key.
func (v *View) Get(key []byte) (e Entry, found bool) {
	for _, level := range slices.Backward(v.levels) {
		if refs := v.arena.from(level, key); len(refs) > 0 && bytes.Equal(v.arena.key(refs[0]), key) {
			e.decode(v.arena.at(refs[0]))
			return e, true
		}
	}
	return e, false
}

// Last returns the greatest key.
func (v *View) Last() []byte {
	last := []byte{}
	for _, level := range v.levels {
		if key := v.arena.key(level[len(level)-1]); bytes.Compare(key, last) > 0 {
			last = slices.Clip(key)
		}
	}
	return last
}

// Buffer collects entries in any order; the last of a key wins. It sorts only when it is read, and then only what is
// new. The zero value is an empty buffer.
type Buffer struct {
	arena arena
	used  int // of the last chunk
	bytes int
	view  *View

	fresh    []ref // the entries that view lacks, as they arrived
	shuffled bool  // their keys are not strictly ascending
}

// Add copies an entry into the buffer.
func (b *Buffer) Add(e *Entry) {
	if n := len(b.fresh); n > 0 && !b.shuffled {
		b.shuffled = bytes.Compare(b.arena.key(b.fresh[n-1]), e.Key) >= 0
	}
	if len(b.arena) == 0 || b.used+e.maxSize() > len(b.arena[len(b.arena)-1]) {
		b.arena = append(b.arena, make([]byte, max(e.maxSize(), min(max(b.bytes, minChunkBytes), maxChunkBytes))))
		b.used = 0
	}
	chunk := len(b.arena) - 1
	if len(b.fresh) == cap(b.fresh) { // Left to itself, append would copy a long slice five times over.
		b.fresh = slices.Grow(b.fresh, len(b.fresh))
	}
	b.fresh = append(b.fresh, ref(chunk)<<32|ref(b.used))
	size := len(e.append(b.arena[chunk][b.used:b.used]))
	b.used += size
	b.bytes += size + 8
}

// Bytes returns about how much memory the buffer takes, overwritten entries included.
func (b *Buffer) Bytes() int { return b.bytes }

// View returns the entries so far, or nil if there are none. Nothing that is done to the buffer later affects it.
func (b *Buffer) View() *View {
	if len(b.fresh) == 0 {
		return b.view
	}
	level := b.fresh
	if b.shuffled {
		level = bytesort.Sort(level, nil, b.arena.key)
	}
	var levels [][]ref
	if b.view != nil {
		levels = b.view.levels
	}
	for n := len(levels); n > 0 && len(levels[n-1]) <= 2*len(level); n-- {
		level, levels = b.arena.merge(levels[n-1], level), levels[:n-1]
	}
	b.view = &View{arena: b.arena, levels: append(slices.Clip(levels), level)}
	b.fresh, b.shuffled = nil, false
	return b.view
}

// Drain adds the entries to a builder and leaves the buffer empty.
func (b *Buffer) Drain(to *Builder) {
	if view := b.View(); view != nil {
		var s Scanner
		for s.AddView(view, nil, nil); s.Next(); {
			to.Add(s.Entry())
		}
	}
	*b = Buffer{}
}
