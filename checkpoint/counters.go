package checkpoint

import (
	"context"
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/storage"
)

// counters is the collection that holds the positions of sequences. It belongs to no sequence, because recovery drops
// what an uncommitted object owns, and a transaction that has drawn from a new sequence may still commit it.
var counters = relation.Collection(catalog.Root, catalog.RowNumberSlot)

// Counters returns all that StoreCounters has stored.
func (m Moment) Counters() (map[uint64]string, error) {
	all := map[uint64]string{}
	entries := m.Read(counters).Scan(nil, nil)
	for entries.Next() {
		all[binary.BigEndian.Uint64(entries.Key())] = string(entries.Value())
	}
	return all, entries.Err()
}

// StoreCounters commits values by name, outside any transaction. An empty one deletes. Calls take effect in order, even
// those that are cancelled, if they do at all.
func (c *Clock) StoreCounters(ctx context.Context, values map[uint64]string) error {
	return c.submit(ctx, &request{durable: true, begin: func(l *loop) error {
		draft := storage.NewDraft(counters)
		for name, value := range values {
			if key := binary.BigEndian.AppendUint64(nil, name); value == "" {
				draft.Delete(key, len(key))
			} else {
				draft.Put(key, len(key), []byte(value))
			}
		}
		l.open.pieces = append(l.open.pieces, draft.Seal())
		return nil
	}})
}
