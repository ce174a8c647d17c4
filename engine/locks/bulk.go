package locks

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/millrace-db/millrace/exec/state"
)

// bulkKeys is the number of keys from which on a request is held in bulk.
const bulkKeys = 256

// bulk is keys of one table that a transaction has locked many at a time. They are kept in a set of its own, which has
// no pointers and is dropped whole. A key becomes an ordinary lock only when another transaction asks for it.
type bulk struct {
	holder *Owner
	table  uint64
	keys   state.Keys
	// contested names those ordinary locks.
	contested []name
}

// LockAll is Lock for each of about so many keys, in order, except that only Release is sure to give them up. It
// reports whether they all are new to the owner, and so differ from each other too.
func (m *Manager) LockAll(
	ctx context.Context, o *Owner, table uint64, keys iter.Seq2[int, []byte], count int, timeout time.Duration,
) (allNew bool, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var own *bulk
	if count >= bulkKeys {
		own = m.bulkOf(o, table)
	}
	allNew = true
	for _, key := range keys {
		hash := state.Hash(key)
		if own != nil && m.held[name{table: table, key: string(key)}] == nil && m.bulkWith(table, key, hash, own) == nil {
			_, added := own.keys.Number(key, hash)
			allNew = allNew && added
			continue
		}
		mark := o.Mark()
		if err := m.take(ctx, o, name{table: table, key: string(key)}, timeout); err != nil {
			return false, err
		}
		allNew = allNew && o.Mark() > mark
	}
	return allNew, nil
}

func (m *Manager) bulkOf(o *Owner, table uint64) *bulk {
	for _, b := range o.bulks {
		if b.table == table {
			return b
		}
	}
	b := &bulk{holder: o, table: table}
	o.bulks, m.bulks = append(o.bulks, b), append(m.bulks, b)
	return b
}

// bulkWith returns the bulk that has a key, or nil. It does not look in except.
func (m *Manager) bulkWith(table uint64, key []byte, hash uint64, except *bulk) *bulk {
	for _, b := range m.bulks {
		if b != except && b.table == table && b.keys.Has(key, hash) {
			return b
		}
	}
	return nil
}

// find returns the lock with a name, or nil if nobody holds it.
func (m *Manager) find(n name) *lock {
	if l := m.held[n]; l != nil || len(m.bulks) == 0 {
		return l
	}
	key := []byte(n.key)
	b := m.bulkWith(n.table, key, state.Hash(key), nil)
	if b == nil {
		return nil
	}
	b.contested = append(b.contested, n)
	return m.create(b.holder, n)
}

func (m *Manager) releaseBulks(o *Owner) {
	for _, b := range o.bulks {
		m.handOn(b.contested)
	}
	o.bulks, m.bulks = nil, slices.DeleteFunc(m.bulks, func(b *bulk) bool { return b.holder == o })
}
