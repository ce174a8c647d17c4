package storage

import (
	"bytes"
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/internal/codec"
	"github.com/millrace-db/millrace/storage/run"
)

// The committed view is stored as these records:
//
//	'e'                → the epoch
//	'r' owner slot seq → the key below which the run is trimmed, and its descriptor
const (
	epochTag    = 'e'
	runTag      = 'r'
	runKeyBytes = 1 + 8 + 4 + 8
)

func epochRecord(epoch uint64) disk.Record {
	return disk.Record{Key: []byte{epochTag}, Value: codec.AppendInt(nil, epoch)}
}

func runKey(id ID, seq uint64) []byte {
	key := append(make([]byte, 0, runKeyBytes), runTag)
	key = binary.BigEndian.AppendUint64(key, id.Owner)
	key = binary.BigEndian.AppendUint32(key, id.Slot)
	return binary.BigEndian.AppendUint64(key, seq)
}

// delta is what takes the stored records from one state to another.
type delta struct {
	records []disk.Record
	retired int // bytes in blobs that the new state no longer needs
}

// add accounts for a collection whose runs change.
func (d *delta) add(id ID, before, after runList) {
	var gone runList
	for _, old := range before {
		i, kept := after.search(old.seq)
		if !kept {
			d.records = append(d.records, disk.Record{Key: runKey(id, old.seq)})
		}
		if (!kept || after[i].Run != old.Run) && len(old.Extents) > 0 {
			gone = append(gone, old)
		}
	}
	if gone != nil {
		needed := after.extents()
		for _, old := range gone {
			d.retired += old.BytesOutside(needed)
		}
	}
	for _, m := range after {
		if i, had := before.search(m.seq); !had || before[i].Run != m.Run || !bytes.Equal(before[i].Low, m.Low) {
			value := codec.AppendBytes(codec.AppendBytes(nil, m.Low), m.Descriptor)
			d.records = append(d.records, disk.Record{Key: runKey(id, m.seq), Value: value})
		}
	}
}

// decodeRecords rebuilds the committed view from its records, given in key order.
func decodeRecords(records []disk.Record) (loaded state, err error) {
	collections := map[ID]runList{}
	for _, r := range records {
		d := codec.NewDecoder(r.Value)
		switch {
		case len(r.Key) == 1 && r.Key[0] == epochTag:
			loaded.epoch, err = d.Uint64(), d.Err()
		case len(r.Key) == runKeyBytes && r.Key[0] == runTag:
			id := ID{binary.BigEndian.Uint64(r.Key[1:]), binary.BigEndian.Uint32(r.Key[9:])}
			m := member{run.Tail{Low: d.Bytes()}, binary.BigEndian.Uint64(r.Key[13:])}
			m.Run, err = run.Decode(d.Bytes())
			collections[id] = append(collections[id], m)
		default:
			err = pgerr.New(pgerr.DataCorrupted, "the store holds an unknown record %x", r.Key)
		}
		if err != nil {
			return state{}, err
		}
	}
	for id, runs := range collections {
		loaded.tree.set(id, runs)
	}
	return loaded, nil
}
