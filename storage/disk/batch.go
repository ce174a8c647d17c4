package disk

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage/internal/codec"
)

// leaseIDs is how many ids a batch takes at a time, so that its blobs form few extents while others write too.
const leaseIDs = 1024

// Batch writes blobs and then commits the records that name them. It is for one goroutine.
type Batch struct {
	db      *DB
	ids     Extent // leased and not yet used
	pending txn
}

// NewBatch starts a batch, which the caller must Close.
func (db *DB) NewBatch() *Batch { return &Batch{db: db} }

// Put adds a blob, which is readable after Commit. The data is not copied: it must not be empty, nor change until then.
func (b *Batch) Put(data []byte) (_ Blob, err error) {
	if parts := partsOf(len(data)); b.ids.To-b.ids.From < parts {
		if b.ids, err = b.db.lease(b, max(parts, leaseIDs)); err != nil {
			return Blob{}, err
		}
	}
	blob := Blob{id: b.ids.From, size: len(data), sum: xxh3.Hash(data)}
	for part := range slices.Chunk(data, blobPartBytes) {
		b.pending.add(mutation{key: blobKey(b.ids.From), value: part})
		b.ids.From++
		if b.pending.full() {
			if err := b.flush(blobReserve); err != nil {
				return Blob{}, err
			}
		}
	}
	return blob, nil
}

// flush keeps the mutations if it fails, so that a later Commit cannot succeed without them.
func (b *Batch) flush(reserve int) error {
	if err := b.db.write(b.pending, reserve); err != nil {
		return err
	}
	b.pending = txn{}
	return nil
}

// Commit makes the blobs durable and changes the records, all or none. After a DiskFull error none has changed. After
// an IOError only the next Open can tell, and every write fails until then.
func (b *Batch) Commit(records []Record) error {
	b.db.commitMu.Lock()
	defer b.db.commitMu.Unlock()
	mutations := b.db.splitRecords(records)
	if err := b.commit(mutations); err != nil {
		return err
	}
	for _, r := range records {
		b.db.noteParts(r)
	}
	return nil
}

func (b *Batch) commit(mutations []mutation) error {
	whole := b.pending
	if whole.add(mutations...); whole.treeBytes > maxTreeBytes || len(mutations) > 0 && fault.Takes(fault.ByJournal) {
		return b.commitByJournal(mutations)
	}
	if b.pending.bytes > maxTreeBytes {
		return b.db.write(whole, blobReserve)
	}
	return b.db.write(whole, recordReserve)
}

// commitByJournal commits more than a transaction holds. The mutations are stored as a blob, and the commit is the
// write that names that blob as the journal. They are then applied, by the next Open if need be.
func (b *Batch) commitByJournal(mutations []mutation) error {
	var journal []byte
	for _, m := range mutations {
		journal = codec.AppendBytes(codec.AppendBytes(journal, m.key), m.value)
	}
	blob, err := b.Put(journal)
	if err != nil {
		return err
	}
	b.pending.add(mutation{key: []byte{journalPrefix}, value: blob.Append(nil)})
	if err := b.flush(recordReserve + 2*len(journal)); err != nil {
		return err
	}
	if err := b.db.applyJournal(mutations); err != nil {
		b.db.breakDown(err)
	}
	return b.db.failure()
}

// Close exposes the batch's blobs to Sweep.
func (b *Batch) Close() { b.db.ids.release(b) }

func (db *DB) applyJournal(mutations []mutation) error {
	if err := fault.At(fault.Journal, ""); err != nil {
		return err
	}
	return db.writeAll(append(mutations, mutation{key: []byte{journalPrefix}}))
}

func (db *DB) replayJournal() error {
	var blob Blob
	err := db.get([]byte{journalPrefix}, func(value []byte) error {
		d := codec.NewDecoder(value)
		blob = DecodeBlob(d)
		return d.Err()
	})
	if err != nil || blob == (Blob{}) {
		return err
	}
	var mutations []mutation
	err = db.Read(blob, func(journal []byte) error {
		d := codec.NewDecoder(slices.Clone(journal))
		for d.More() {
			mutations = append(mutations, mutation{key: d.Bytes(), value: d.Bytes()})
		}
		return d.Err()
	})
	if err != nil {
		return err
	}
	return db.applyJournal(mutations)
}
