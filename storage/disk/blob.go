package disk

import (
	"encoding/binary"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage/internal/codec"
)

const (
	// blobPartBytes is well below the size of a value log file, which no value may exceed.
	blobPartBytes = 4 << 20
	readAttempts  = 4
)

// Blob names a stored byte string. The zero Blob names none.
type Blob struct {
	id   uint64
	size int
	sum  uint64
}

// Extent is the blob ids in [From, To).
type Extent struct{ From, To uint64 }

// Extent returns the ids that the blob occupies, one for each part.
func (b Blob) Extent() Extent { return Extent{b.id, b.id + partsOf(b.size)} }

func partsOf(size int) uint64 { return uint64((size + blobPartBytes - 1) / blobPartBytes) }

// Append encodes b.
func (b Blob) Append(dst []byte) []byte {
	return codec.AppendInt(codec.AppendInt(codec.AppendInt(dst, b.id), b.size), b.sum)
}

// DecodeBlob reads what Append wrote.
func DecodeBlob(d *codec.Decoder) Blob { return Blob{id: d.Uint64(), size: d.Int(), sum: d.Uint64()} }

func blobKey(id uint64) []byte { return binary.BigEndian.AppendUint64([]byte{blobPrefix}, id) }

// Read passes the checked contents of a blob to use, which must not keep them.
func (db *DB) Read(b Blob, use func([]byte) error) error {
	if err := fault.At(fault.Read, ""); err != nil {
		return err
	}
	// While the collector moves a value, Badger can return nothing for it, and no error.
	for attempt := range readAttempts {
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		intact := false
		err := db.readParts(b, func(data []byte) error {
			if intact = len(data) == b.size && xxh3.Hash(data) == b.sum; !intact {
				return nil
			}
			return use(data)
		})
		if intact || err != nil {
			return err
		}
	}
	return corrupt("block %d in %q is missing or fails its checksum", b.id, db.folder.root.Name())
}

func (db *DB) readParts(b Blob, use func([]byte) error) error {
	if b.size <= blobPartBytes {
		return db.get(blobKey(b.id), use)
	}
	whole := make([]byte, 0, b.size)
	for id := b.id; id < b.Extent().To; id++ {
		err := db.get(blobKey(id), func(part []byte) error {
			whole = append(whole, part...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return use(whole)
}

// allocator hands out blob ids. None is ever used twice, even after a crash, because the collector can bring a deleted
// key back with its old value.
type allocator struct {
	mu      sync.Mutex
	next    uint64
	ceiling uint64            // durable; the next Open starts here
	batches map[*Batch]uint64 // the least id that each open batch may hold
}

const ceilingStep = 1 << 32

func (db *DB) loadCeiling() error {
	db.ids = allocator{next: 1, batches: map[*Batch]uint64{}}
	return db.get([]byte{ceilingPrefix}, func(value []byte) error {
		d := codec.NewDecoder(value)
		db.ids.next = d.Uint64()
		return d.Err()
	})
}

// lease reserves n consecutive ids for a batch.
func (db *DB) lease(b *Batch, n uint64) (Extent, error) {
	a := &db.ids
	a.mu.Lock()
	defer a.mu.Unlock()
	ids := Extent{a.next, a.next + n}
	if ids.To > a.ceiling {
		raise := mutation{key: []byte{ceilingPrefix}, value: codec.AppendInt(nil, ids.To+ceilingStep)}
		if err := db.writeAll([]mutation{raise}); err != nil {
			return Extent{}, err
		}
		a.ceiling = ids.To + ceilingStep
	}
	if _, ok := a.batches[b]; !ok {
		a.batches[b] = ids.From
	}
	a.next = ids.To
	return ids, nil
}

func (a *allocator) release(b *Batch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.batches, b)
}

// horizon returns an id below which every blob belongs to a batch that has been closed.
func (a *allocator) horizon() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	least := a.next
	for _, first := range a.batches {
		least = min(least, first)
	}
	return least
}
