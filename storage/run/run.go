// Package run is the format of sorted runs, and the algorithms that build, search and merge them.
//
// A run is an immutable sequence of entries in key order. An entry is a key with a value or a tombstone, and the
// key's first bytes are its group. Entries are packed into blocks, each compressed with s2 unless that gains little:
//
//	entry      = varint(key length) varint(value length + 1, or 0) varint(group length) key value
//	block      = entry...
//	index      = for each block: its blob or its bytes, sizes, counts, first key, last key, Bloom filter of groups
//	descriptor = sizes, counts, first key, last key, then the index itself or its blob and the extents of all blobs
//
// A Builder makes a run in memory, Save makes its stored twin, and Decode gets that back from its descriptor. A Buffer
// holds entries that arrive in any order. Runs and Views may be shared between goroutines, and every byte slice that
// they return stays valid and unchanged.
package run

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/internal/codec"
)

// inlineBytes is the size, before compression, up to which a run is stored in its descriptor.
const inlineBytes = 4 << 10

// Stats measure a block or a run.
type Stats struct {
	Bytes      int // as stored
	RawBytes   int // before compression
	Entries    int // tombstones included
	Tombstones int
}

// Add adds other to s.
func (s *Stats) Add(other Stats) {
	s.Bytes += other.Bytes
	s.RawBytes += other.RawBytes
	s.Entries += other.Entries
	s.Tombstones += other.Tombstones
}

// summary is what can be known of a block or a run without reading it.
type summary struct {
	Stats
	First, Last []byte // keys; never nil
}

func (s *summary) append(dst []byte) []byte {
	for _, n := range [...]int{s.Bytes, s.RawBytes, s.Entries, s.Tombstones} {
		dst = codec.AppendInt(dst, n)
	}
	return codec.AppendBytes(codec.AppendBytes(dst, s.First), s.Last)
}

func decodeSummary(d *codec.Decoder) summary {
	return summary{Stats{d.Int(), d.Int(), d.Int(), d.Int()}, d.Bytes(), d.Bytes()}
}

// Run is a run of at least one entry.
type Run struct {
	summary
	// Descriptor is all that Decode needs to find the run again. It is nil unless the run is stored.
	Descriptor []byte
	// Extents cover the blobs that the run needs.
	Extents []disk.Extent

	indexBlob disk.Blob
	directory atomic.Pointer[directory] // nil until first used
	loading   sync.Mutex
}

// index lists a run's blocks in key order.
type index []block

func newRun(blocks index) *Run {
	r := &Run{summary: summary{First: blocks[0].First, Last: blocks[len(blocks)-1].Last}}
	for i := range blocks {
		r.Add(blocks[i].Stats)
	}
	r.directory.Store(newDirectory(blocks))
	return r
}

// Concat joins runs from a Builder without rewriting them, or returns nil if their key ranges overlap.
func Concat(runs []*Run) *Run {
	if len(runs) == 1 {
		return runs[0]
	}
	runs = slices.SortedFunc(slices.Values(runs), func(a, b *Run) int { return bytes.Compare(a.First, b.First) })
	var blocks index
	for i, r := range runs {
		if i > 0 && bytes.Compare(runs[i-1].Last, r.First) >= 0 {
			return nil
		}
		blocks = append(blocks, r.directory.Load().blocks...)
	}
	return newRun(blocks)
}

// Save writes a run from a Builder to the batch. It returns the same run as stored, which holds no blocks in memory
// unless it is tiny, and can be read once the batch has committed.
func (r *Run) Save(batch *disk.Batch) (_ *Run, err error) {
	blocks := slices.Clone(r.directory.Load().blocks)
	saved := newRun(blocks)
	if r.RawBytes <= inlineBytes && !slices.ContainsFunc(blocks, block.isStored) {
		saved.Descriptor = blocks.append(saved.indexBlob.Append(saved.append(nil)))
		return saved, nil
	}
	if err := blocks.save(batch); err != nil {
		return nil, err
	}
	if saved.indexBlob, err = batch.Put(blocks.append(nil)); err != nil {
		return nil, err
	}
	extents := []disk.Extent{saved.indexBlob.Extent()}
	for i := range blocks {
		extents = append(extents, blocks[i].blob.Extent())
	}
	saved.Extents = slices.Clone(disk.Coalesce(extents))
	saved.Descriptor = appendExtents(saved.indexBlob.Append(saved.append(nil)), saved.Extents)
	return saved, nil
}

func appendExtents(dst []byte, extents []disk.Extent) []byte {
	var end uint64
	for _, e := range extents {
		dst = codec.AppendInt(codec.AppendInt(dst, e.From-end), e.To-e.From)
		end = e.To
	}
	return dst
}

// Decode returns the run that a descriptor describes, without reading anything.
func Decode(descriptor []byte) (*Run, error) {
	d := codec.NewDecoder(descriptor)
	r := &Run{summary: decodeSummary(d), indexBlob: disk.DecodeBlob(d), Descriptor: descriptor}
	if r.indexBlob == (disk.Blob{}) {
		r.directory.Store(newDirectory(decodeIndex(d)))
	}
	for end := uint64(0); d.More(); {
		from := end + d.Uint64()
		end = from + d.Uint64()
		r.Extents = append(r.Extents, disk.Extent{From: from, To: end})
	}
	return r, d.Err()
}

func (r *Run) loadDirectory(c *Cache) (*directory, error) {
	if d := r.directory.Load(); d != nil {
		return d, nil
	}
	r.loading.Lock()
	defer r.loading.Unlock()
	if d := r.directory.Load(); d != nil {
		return d, nil
	}
	var blocks index
	err := c.db.Read(r.indexBlob, func(data []byte) error {
		d := codec.NewDecoder(bytes.Clone(data))
		blocks = decodeIndex(d)
		return d.Err()
	})
	if err != nil {
		return nil, err
	}
	r.directory.Store(newDirectory(blocks))
	return r.directory.Load(), nil
}

// blocksFrom returns the blocks that hold keys from key on.
func (r *Run) blocksFrom(c *Cache, key []byte) (index, error) {
	if bytes.Compare(key, r.Last) > 0 {
		return nil, nil
	}
	d, err := r.loadDirectory(c)
	if err != nil {
		return nil, err
	}
	return d.from(key), nil
}

// Get finds the entry of a key.
func (r *Run) Get(c *Cache, key []byte, group Group) (e Entry, found bool, err error) {
	blocks, err := r.blocksFrom(c, key)
	if len(blocks) == 0 || !blocks[0].filter.mayHold(group) || bytes.Compare(key, blocks[0].First) < 0 {
		return e, false, err
	}
	p, err := c.page(&blocks[0], true)
	if err != nil {
		return e, false, err
	}
	e.decode(p.from(key))
	return e, bytes.Equal(e.Key, key), nil
}

func (x index) append(dst []byte) []byte {
	for i := range x {
		b := &x[i]
		dst = codec.AppendBytes(codec.AppendBytes(b.blob.Append(b.append(dst)), b.packed), b.filter)
	}
	return dst
}

func decodeIndex(d *codec.Decoder) index {
	var x index
	for d.More() {
		x = append(x, block{
			summary: decodeSummary(d), blob: disk.DecodeBlob(d), packed: d.Bytes(), filter: d.Bytes(), slot: new(slot),
		})
	}
	return x
}

// save moves the blocks that are in memory to the batch.
func (x index) save(batch *disk.Batch) (err error) {
	for i := range x {
		if b := &x[i]; !b.isStored() {
			if b.blob, err = batch.Put(b.packed); err != nil {
				return err
			}
			b.packed = nil
		}
	}
	return nil
}
