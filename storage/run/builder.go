package run

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/millrace-db/millrace/storage/disk"
)

// slabBytes is the most that is allocated at a time for blocks to be compressed into.
const slabBytes = 1 << 20

// Builder makes a run from entries in strictly ascending key order. The zero value is ready to use.
type Builder struct {
	blocks index
	saved  int    // how many of the blocks spill has dealt with
	held   int    // the bytes of those that are in memory
	slab   []byte // room for more
	packer packer

	// The open block.
	raw    []byte
	stats  Stats
	groups []Group

	lastKey   []byte // nil at the start of a run
	lastGroup int
}

// Add copies an entry into the run. It panics if the key is out of order.
func (b *Builder) Add(e *Entry) {
	if b.lastKey != nil && bytes.Compare(b.lastKey, e.Key) >= 0 {
		panic(fmt.Sprintf("storage: key %.64x was written after key %.64x", e.Key, b.lastKey))
	}
	if len(b.raw)+e.maxSize() > blockBytes {
		b.closeBlock()
	}
	if group := e.Key[:e.Group]; len(b.raw) == 0 || !bytes.Equal(group, b.lastKey[:b.lastGroup]) {
		b.groups = append(b.groups, HashGroup(group))
	}
	b.raw = e.append(b.raw)
	keyEnd := len(b.raw) - len(e.Value)
	b.lastKey, b.lastGroup = b.raw[keyEnd-len(e.Key):keyEnd], e.Group
	b.stats.Entries++
	if e.Tombstone {
		b.stats.Tombstones++
	}
}

// Bytes returns about how much memory the entries so far take.
func (b *Builder) Bytes() int { return b.held + len(b.raw) }

// Finish returns the run, or nil if it has no entries, and leaves the builder empty.
func (b *Builder) Finish() *Run {
	b.closeBlock()
	blocks := b.blocks
	*b = Builder{raw: b.raw, groups: b.groups}
	if len(blocks) == 0 {
		return nil
	}
	return newRun(blocks)
}

func (b *Builder) closeBlock() {
	if len(b.raw) == 0 {
		return
	}
	closed := block{packed: b.pack(), filter: make(filter, filterBytes(len(b.groups))), slot: new(slot)}
	for _, g := range b.groups {
		closed.filter.add(g)
	}
	b.stats.Bytes, b.stats.RawBytes = len(closed.packed), len(b.raw)
	closed.summary = summary{b.stats, bytes.Clone(keyOf(b.raw)), bytes.Clone(b.lastKey)}
	b.blocks = append(b.blocks, closed)
	b.held += closed.Bytes
	b.raw, b.stats, b.groups, b.lastKey = b.raw[:0], Stats{}, b.groups[:0], closed.Last
	if cap(b.raw) > slabBytes {
		b.raw = nil
	}
}

// pack compresses the open block into its final place. Slabs grow with the run, so that a small one stays small.
func (b *Builder) pack() []byte {
	if need := s2.MaxEncodedLen(len(b.raw)); len(b.slab) < need {
		b.slab = make([]byte, max(need, min(len(b.blocks)*blockBytes, slabBytes)))
	}
	n := b.packer.pack(b.slab, b.raw)
	packed := b.slab[:n:n]
	b.slab = b.slab[n:]
	return packed
}

// adopt continues the run with a stored block of another.
func (b *Builder) adopt(stored *block) {
	b.closeBlock()
	b.blocks, b.lastKey = append(b.blocks, *stored), stored.Last
}

// spill moves the closed blocks from memory to the batch.
func (b *Builder) spill(batch *disk.Batch) error {
	err := b.blocks[b.saved:].save(batch)
	b.saved, b.held = len(b.blocks), 0
	return err
}
