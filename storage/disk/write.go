package disk

import (
	"cmp"

	"github.com/dgraph-io/badger/v4"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

const (
	// maxTreeBytes is what one transaction may put into Badger's tree, whose own limit is 15% of a memtable.
	maxTreeBytes = memTableBytes / 8
	// entryOverhead is charged for each entry, so that Badger's limit on their number is never reached either.
	entryOverhead = 128
	// maxTxnBytes bounds how long a small commit can wait behind a bulk write.
	maxTxnBytes = 8 << 20
)

// mutation sets a Badger key, or deletes it if the value is empty.
type mutation struct {
	key, value []byte
	expired    bool
}

// txn is a list of mutations and what they weigh.
type txn struct {
	mutations        []mutation
	bytes, treeBytes int
}

func (t *txn) add(mutations ...mutation) {
	for _, m := range mutations {
		t.mutations = append(t.mutations, m)
		t.bytes += len(m.key) + len(m.value)
		t.treeBytes += len(m.key) + entryOverhead
		if len(m.value) < valueThreshold {
			t.treeBytes += len(m.value)
		}
	}
}

// full reports that t should be written. It stays within Badger's limits if that is checked after every mutation.
func (t *txn) full() bool { return t.treeBytes >= maxTreeBytes || t.bytes >= maxTxnBytes }

// write applies t atomically and durably, provided that reserve bytes of the disk stay free.
func (db *DB) write(t txn, reserve int) error {
	return db.whileOpen(func() error {
		db.writeMu.Lock()
		defer db.writeMu.Unlock()
		if err := db.failure(); err != nil {
			return err
		}
		if err := db.space.claim(t.bytes, reserve); err != nil {
			return err
		}
		if err := db.apply(t); err != nil {
			db.breakDown(err)
		}
		return db.failure()
	})
}

// writeAll applies any number of mutations, in order but not atomically.
func (db *DB) writeAll(mutations []mutation) error {
	var t txn
	for i, m := range mutations {
		if t.add(m); t.full() || i == len(mutations)-1 {
			if err := db.write(t, minimumReserve); err != nil {
				return err
			}
			t = txn{}
		}
	}
	return nil
}

func (db *DB) apply(t txn) error {
	if err := fault.At(fault.Write, ""); err != nil {
		return err
	}
	update := db.kv.NewTransactionAt(db.version, true)
	defer update.Discard()
	for _, m := range t.mutations {
		if err := m.addTo(update); err != nil {
			return err
		}
	}
	db.version++
	if err := update.CommitAt(db.version, nil); err != nil {
		return err
	}
	db.kv.SetDiscardTs(db.version)
	return cmp.Or(db.folder.syncNames(), fault.At(fault.Wrote, ""))
}

func (m mutation) addTo(update *badger.Txn) error {
	if len(m.value) == 0 {
		return update.Delete(m.key)
	}
	entry := badger.NewEntry(m.key, m.value)
	if m.expired {
		entry.ExpiresAt = 1
	}
	return update.SetEntry(entry)
}

func (db *DB) breakDown(cause error) {
	db.broken.CompareAndSwap(nil, pgerr.New(pgerr.IOError, "could not write to the store: %v", cause).
		Hintf("No more writes are accepted. Fix the cause and restart Millrace."))
}

func (db *DB) failure() error {
	if err := db.broken.Load(); err != nil {
		return err
	}
	return nil
}
