package operator

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/bytesort"
	"github.com/millrace-db/millrace/storage"
)

// countedRows is an arrangement of rows that can be retracted, or whose matches are tracked. Changing one
// costs the same however many share its key.
//
// State: partition, key, row → count, degree.
type countedRows struct {
	storedSide
	// identities numbers the entries by the number of their key, in four bytes, and then their row.
	identities state.Keys
	entries    []countedRow
	// heads links to each key's first entry. A link is an index plus one, or 0 for none.
	heads []int32
	dirty []int32
	// unread lists the entries whose counts lack what the store has of them, until settle.
	unread []int32
}

// countedRow holds a row's whole count, and is in its key's list exactly while that is not zero.
type countedRow struct {
	count int64
	// degree is the weight of the rows on the other side that it matches, if that is tracked.
	degree              int64
	key, previous, next int32
	dirty               bool
}

const keyNumberSize = 4

func (a *countedRows) insert(keys []int32, rows *batch.Packed, weights, degrees []int64) error {
	a.admit()
	a.heads = grown(a.heads, a.keys.Len())
	for i, key := range keys {
		index, added := a.identify(key, rows.At(i))
		if added && !a.loaded[key] {
			a.unread = append(a.unread, index)
		}
		if a.add(index, weights[i]); degrees != nil {
			a.entries[index].degree = degrees[i]
		}
		a.touch(index)
	}
	return nil
}

// settle reads the stored counts of the rows that insert met first. The filters cover only join keys, so under a key
// with millions of rows each is a search of every run. In stored order, those searches share their blocks.
func (a *countedRows) settle() error {
	if len(a.unread) == 0 {
		return nil
	}
	sealed := a.ctx.sealed(a.slot)
	for _, index := range bytesort.Sort(a.unread, func(i int32) uint64 { return uint64(a.entries[i].key) }, a.row) {
		group := a.storedKey(a.entries[index].key)
		a.scratch = append(group, a.row(index)...)
		count, _, err := sealed.Get(a.scratch, len(group))
		if err != nil {
			return err
		}
		a.add(index, state.Count(count))
		a.noteReload(0)
	}
	a.unread = a.unread[:0]
	return nil
}

// touch returns an entry that is about to change.
func (a *countedRows) touch(index int32) *countedRow {
	e := &a.entries[index]
	if !e.dirty {
		e.dirty, a.dirty = true, append(a.dirty, index)
	}
	return e
}

// identify returns the entry for a row, adding one with no copies if there is none.
func (a *countedRows) identify(key int32, row []byte) (index int32, added bool) {
	a.scratch = append(binary.LittleEndian.AppendUint32(a.scratch[:0], uint32(key)), row...)
	if index, added = a.identities.Number(a.scratch, state.Hash(a.scratch)); added {
		a.entries = append(a.entries, countedRow{key: key})
	}
	return index, added
}

func (a *countedRows) row(index int32) []byte { return a.identities.At(index)[keyNumberSize:] }

func (a *countedRows) add(index int32, weight int64) {
	e := &a.entries[index]
	head, linked := &a.heads[e.key], e.count != 0
	switch e.count += weight; {
	case !linked && e.count != 0:
		if e.next, e.previous, *head = *head, 0, index+1; e.next != 0 {
			a.entries[e.next-1].previous = index + 1
		}
	case linked && e.count == 0:
		if e.next != 0 {
			a.entries[e.next-1].previous = e.previous
		}
		if e.previous != 0 {
			head = &a.entries[e.previous-1].next
		}
		*head = e.next
	}
}

func (a *countedRows) load(keys []int32) error {
	a.heads = grown(a.heads, a.keys.Len())
	return a.readMissing(keys, func(key int32, row, value []byte) {
		if index, added := a.identify(key, row); added {
			count, n := binary.Varint(value)
			a.add(index, count)
			a.entries[index].degree = state.Count(value[n:])
		}
	})
}

func (a *countedRows) each(key int32, yield func([]byte, int64, int32) bool) {
	for link := a.heads[key]; link != 0 && yield(a.row(link-1), a.entries[link-1].count, link-1); {
		link = a.entries[link-1].next
	}
}

func (a *countedRows) seal() *storage.Piece {
	draft := storage.NewDraft(a.ctx.collection(a.slot))
	var value []byte
	for _, index := range a.dirty {
		e := &a.entries[index]
		if e.dirty = false; a.expiry.isPast(a.keys.At(e.key)) {
			continue
		}
		group := a.storedKey(e.key)
		a.scratch = append(group, a.row(index)...)
		if value = binary.AppendVarint(binary.AppendVarint(value[:0], e.count), e.degree); e.count == 0 {
			draft.Delete(a.scratch, len(group))
		} else {
			draft.Put(a.scratch, len(group), value)
		}
	}
	a.dirty = a.dirty[:0]
	return draft.Seal()
}

func (a *countedRows) renumber(numbers []int32) {
	kept := countedRows{storedSide: a.renumbered(numbers), heads: make([]int32, a.keys.Len())}
	for old, e := range a.entries {
		if key := numbers[e.key]; key >= 0 && (e.count != 0 || e.dirty) {
			index, _ := kept.identify(key, a.row(int32(old)))
			kept.add(index, e.count)
			if kept.entries[index].degree = e.degree; e.dirty {
				kept.touch(index)
			}
		}
	}
	*a = kept
}

func (a *countedRows) evict() { *a = countedRows{storedSide: a.emptied()} }

func (a *countedRows) bytes() int { return a.identities.Bytes() + sizeOf(a.entries) + sizeOf(a.heads) }
