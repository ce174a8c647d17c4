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

// bulk is keys of one table that a transaction has locked many at a time, in one mode. They are kept in a set of its
// own, which has no pointers and is dropped whole. A key becomes an ordinary lock only when it is asked for singly, or
// by another transaction.
type bulk struct {
	holder *Owner
	table  uint64
	mode   Mode
	keys   state.Keys
	// contested names those ordinary locks.
	contested []name
}

// LockAll is Lock for each of about so many keys, in order. It reports whether they all are new to the owner, and so
// differ from each other too.
func (m *Manager) LockAll(
	ctx context.Context, o *Owner, table uint64, keys iter.Seq2[int, []byte], count int, mode Mode, timeout time.Duration,
) (allNew bool, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var own *bulk
	if count >= bulkKeys {
		own = m.bulkOf(o, table, mode)
	}
	allNew = true
	for _, key := range keys {
		isNew, added := false, false
		if own != nil {
			isNew, added = m.addTo(own, key)
		}
		if !added {
			var err error
			if isNew, err = m.take(ctx, o, claim{name: name{table, string(key)}, mode: mode}, timeout); err != nil {
				return false, err
			}
		}
		allNew = allNew && isNew
	}
	return allNew, nil
}

func (m *Manager) bulkOf(o *Owner, table uint64, mode Mode) *bulk {
	for _, b := range o.bulks {
		if b.table == table && b.mode == mode {
			return b
		}
	}
	b := &bulk{holder: o, table: table, mode: mode}
	o.bulks, m.bulks = append(o.bulks, b), append(m.bulks, b)
	return b
}

// addTo locks a key in bulk, unless it needs an ordinary lock.
func (m *Manager) addTo(own *bulk, key []byte) (isNew, ok bool) {
	if m.held[name{own.table, string(key)}] != nil {
		return false, false
	}
	hash, weaker := state.Hash(key), false
	for _, b := range m.bulks {
		if b == own || b.table != own.table || !b.keys.Has(key, hash) {
			continue
		}
		if b.holder != own.holder || b.mode > own.mode {
			return false, b.holder == own.holder
		}
		weaker = true
	}
	_, added := own.keys.Number(key, hash)
	return added && !weaker, true
}

// find returns the lock with a name, or nil if nobody holds it.
func (m *Manager) find(n name) *lock {
	l := m.held[n]
	if l != nil || len(m.bulks) == 0 {
		return l
	}
	key := []byte(n.key)
	hash := state.Hash(key)
	for _, b := range m.bulks {
		if b.table == n.object && b.keys.Has(key, hash) {
			if l == nil {
				l = m.create(n)
			}
			l.admit(b.holder).modes |= b.mode.set()
			b.contested = append(b.contested, n)
		}
	}
	return l
}

// releaseBulks keeps so many of the first keys of each of an owner's first bulks.
func (m *Manager) releaseBulks(o *Owner, kept []int) {
	for i, b := range o.bulks {
		if i < len(kept) {
			m.shrink(b, kept[i])
			continue
		}
		m.shrink(b, 0)
		m.bulks = slices.DeleteFunc(m.bulks, func(other *bulk) bool { return other == b })
	}
	o.bulks = slices.Delete(o.bulks, len(kept), len(o.bulks))
}

func (m *Manager) shrink(b *bulk, size int) {
	if b.keys.Len() == size {
		return
	}
	var kept state.Keys
	for number := range int32(size) {
		key := b.keys.At(number)
		kept.Number(key, state.Hash(key))
	}
	contested := b.contested
	b.keys, b.contested = kept, nil
	for _, n := range contested {
		if key := []byte(n.key); b.keys.Has(key, state.Hash(key)) {
			b.contested = append(b.contested, n)
		} else {
			m.giveUp(b.holder, claim{name: n, mode: b.mode})
		}
	}
}
