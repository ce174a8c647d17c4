package run

import (
	"bytes"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/internal/codec"
)

// A block goes from one store to another still compressed, in a form that names no blob:
//
//	exported = sizes, counts, first key, last key, Bloom filter of groups, bytes

// Export passes each block of a tail to send, which must not keep it. It adds nothing to the cache.
func (t Tail) Export(c *Cache, send func(exported []byte) error) error {
	blocks, err := t.peekIndex(c.db)
	if err != nil {
		return err
	}
	var exported []byte
	add := func(packed []byte) error {
		exported = codec.AppendBytes(exported, packed)
		return nil
	}
	for i := range blocks {
		b := &blocks[i]
		if bytes.Compare(b.Last, t.Low) < 0 {
			continue
		}
		// Sending waits until the read is over, since a slow receiver would otherwise keep the store from closing.
		if exported = codec.AppendBytes(b.append(exported[:0]), b.filter); b.isStored() {
			err = c.db.Read(b.blob, add)
		} else {
			err = add(b.packed)
		}
		if err != nil {
			return err
		}
		if err := send(exported); err != nil {
			return err
		}
	}
	return nil
}

// peekIndex returns the run's index, and does not keep it in memory if it was not there.
func (r *Run) peekIndex(db *disk.DB) (blocks index, _ error) {
	if d := r.directory.Load(); d != nil {
		return d.blocks, nil
	}
	err := db.Read(r.indexBlob, func(data []byte) error {
		d := codec.NewDecoder(bytes.Clone(data))
		blocks = decodeIndex(d)
		return d.Err()
	})
	return blocks, err
}

// Import continues the run with a copy of an exported block, and moves blocks to the batch as they mount up.
func (b *Builder) Import(exported []byte, batch *disk.Batch) error {
	d := codec.NewDecoder(exported)
	next := block{summary: decodeSummary(d), filter: bytes.Clone(d.Bytes()), packed: bytes.Clone(d.Bytes())}
	next.First, next.Last, next.slot = bytes.Clone(next.First), bytes.Clone(next.Last), new(slot)
	if d.Err() != nil || next.isStored() || len(next.packed) != next.Bytes ||
		b.lastKey != nil && bytes.Compare(b.lastKey, next.First) >= 0 {
		return pgerr.New(pgerr.DataCorrupted, "a block is malformed or out of order")
	}
	b.adopt(&next)
	if b.held += next.Bytes; b.held < slabBytes {
		return nil
	}
	return b.spill(batch)
}
