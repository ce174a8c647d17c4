package run

import (
	"bytes"
	"sort"

	"github.com/klauspost/compress/s2"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage/disk"
)

// blockBytes is the most that a block holds before compression, unless it is a single entry. Larger blocks compress
// a little better, but a lookup that misses the cache must decompress a whole one.
const blockBytes = 16 << 10

// block is a line of a run's index. Having a filter of its own lets a block move between runs unread.
type block struct {
	summary
	filter filter
	packed []byte    // the contents, if they are in memory
	blob   disk.Blob // the contents otherwise
	slot   *slot     // shared by every run that has this block
}

func (b block) isStored() bool { return len(b.packed) == 0 }

// packer compresses a run's blocks. Compressing costs about as much as writing, so where it gains little it is tried on
// ever fewer of them.
type packer struct{ skipping, backoff int }

const maxPackerBackoff = 16

// pack writes raw to dst, compressed if that saves an eighth, and returns how many bytes it wrote.
func (p *packer) pack(dst, raw []byte) int {
	if p.skipping > 0 {
		p.skipping--
		return copy(dst, raw)
	}
	size := len(s2.Encode(dst, raw))
	if size <= len(raw)*2/3 {
		p.backoff = 0
	} else {
		p.skipping, p.backoff = p.backoff, min(2*p.backoff+1, maxPackerBackoff)
	}
	if size < len(raw)-len(raw)/8 {
		return size
	}
	return copy(dst, raw)
}

// read returns the block's entries in memory of their own.
func (b *block) read(db *disk.DB) (raw []byte, err error) {
	unpack := func(packed []byte) (err error) {
		if len(packed) == b.RawBytes {
			raw = bytes.Clone(packed)
		} else if raw, err = s2.Decode(nil, packed); err != nil {
			return pgerr.New(pgerr.DataCorrupted, "could not decompress a block: %v", err)
		}
		return nil
	}
	if b.isStored() {
		err = db.Read(b.blob, unpack)
	} else {
		err = unpack(b.packed)
	}
	return raw, err
}

// page is a block decompressed. Where its entries start is worked out only if it is to be searched.
type page struct {
	data   []byte
	starts []uint16
}

func (p *page) findStarts(entries int) {
	p.starts = make([]uint16, entries)
	var e Entry
	for i, at := 0, 0; i < entries; i++ {
		p.starts[i] = uint16(at)
		at += e.decode(p.data[at:])
	}
}

// from returns the entries from key on. There must be one.
func (p *page) from(key []byte) []byte { return p.data[p.starts[p.search(key)]:] }

// search returns how many entries are before key.
func (p *page) search(key []byte) int {
	return sort.Search(len(p.starts), func(i int) bool { return bytes.Compare(keyOf(p.data[p.starts[i]:]), key) >= 0 })
}

func (p *page) bytes() int64 {
	const bookkeeping = 96
	return int64(cap(p.data) + 2*len(p.starts) + bookkeeping)
}
