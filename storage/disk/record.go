package disk

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/zeebo/xxh3"
)

// A record and its checksum are stored in parts too small for the value log, whose collector can undo a deletion.
const (
	recordPartBytes = valueThreshold - 1
	partNumberBytes = 4
	sumBytes        = 8
)

// Record is a value under a short key that is not a prefix of another. In a commit, a nil Value deletes the record.
type Record struct{ Key, Value []byte }

func (r Record) sum() []byte {
	return binary.BigEndian.AppendUint64(nil, xxh3.HashSeed(r.Value, xxh3.Hash(r.Key)))
}

func (r Record) partKey(part int) []byte {
	key := make([]byte, 0, 1+len(r.Key)+partNumberBytes)
	return binary.BigEndian.AppendUint32(append(append(key, recordPrefix), r.Key...), uint32(part))
}

// splitRecords returns the mutations that write the records' parts, and delete those they no longer have.
func (db *DB) splitRecords(records []Record) []mutation {
	mutations := make([]mutation, 0, len(records))
	for _, r := range records {
		n := 0
		if r.Value != nil {
			for part := range slices.Chunk(slices.Concat(r.Value, r.sum()), recordPartBytes) {
				mutations = append(mutations, mutation{key: r.partKey(n), value: part})
				n++
			}
		}
		for ; n < max(1, db.recordParts[string(r.Key)]); n++ {
			mutations = append(mutations, mutation{key: r.partKey(n)})
		}
	}
	return mutations
}

func (db *DB) noteParts(r Record) {
	if parts := (len(r.Value) + sumBytes + recordPartBytes - 1) / recordPartBytes; parts > 1 {
		db.recordParts[string(r.Key)] = parts
	} else {
		delete(db.recordParts, string(r.Key))
	}
}

func (db *DB) loadRecords() ([]Record, error) {
	records, err := db.joinRecords()
	if err != nil {
		return nil, err
	}
	for i := range records {
		r := &records[i]
		end := max(0, len(r.Value)-sumBytes)
		sum := r.Value[end:]
		if r.Value = r.Value[:end]; !bytes.Equal(sum, r.sum()) {
			return nil, corrupt("record %x in %q fails its checksum", r.Key, db.folder.root.Name())
		}
		db.noteParts(*r)
	}
	return records, nil
}

// joinRecords reads every record, with its checksum still at the end of its value.
func (db *DB) joinRecords() (records []Record, err error) {
	err = db.view(func(txn *badger.Txn) error {
		it := txn.NewIterator(badger.IteratorOptions{Prefix: []byte{recordPrefix}})
		defer it.Close()
		for it.Rewind(); it.Valid(); it.Next() {
			key := it.Item().Key()
			key = key[1:max(1, len(key)-partNumberBytes)]
			if len(records) == 0 || !bytes.Equal(records[len(records)-1].Key, key) {
				records = append(records, Record{Key: bytes.Clone(key)})
			}
			r := &records[len(records)-1]
			err := it.Item().Value(func(part []byte) error {
				r.Value = append(r.Value, part...)
				return nil
			})
			if err != nil {
				return ioError("read the store", err)
			}
		}
		return nil
	})
	return records, err
}
