package checkpoint

import (
	"context"
	"encoding/binary"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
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
		l.open.pieces = append(l.open.pieces, numbered(counters, values))
		return nil
	}})
}
