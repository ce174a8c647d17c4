package operator

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// arrangement is one side of a join: its rows by key, stored as
//
//	partition, key, row             → count              if rows can be retracted
//	partition, key, epoch, number   → a bundle of rows   if not, which spares a lookup for each row
//
// A key's stored rows are read only when the other side probes for it.
type arrangement struct {
	ctx        *Context
	slot       catalog.Slot
	keys       *state.Keys
	kinds      []types.Kind
	appendOnly bool
	cache
	scratch []byte
}

// cache is the part of an arrangement that is in memory.
type cache struct {
	coverage
	// chains has an element for each number in keys.
	chains  []chain
	entries []entry
	arena   state.Arena
	// dirty lists what Seal must write: keys if the side is append-only, and otherwise entries.
	dirty []int32

	// identities numbers the entries of a side that retracts by key and row, and details adds to them.
	identities state.Keys
	details    []entryDetail
}

// chain lists a key's entries, newest first. A link is an index in entries plus one, or 0 for none.
type chain struct {
	head int32
	// fresh counts the leading entries of an append-only side that are not sealed.
	fresh int32
	// whole is set once the stored rows are in the chain.
	whole bool
}

type entry struct {
	row    state.Ref
	next   int32
	weight int64
}

// entryDetail lets an entry leave its chain in constant time when its weight reaches zero.
type entryDetail struct {
	key, previous int32
	dirty         bool
}

// coverage knows whether memory holds all of an operator's state, in which case a key that is not there
// need not be looked for in the store.
type coverage struct{ known, complete bool }

func (c *coverage) isComplete(sealed storage.Reader) bool {
	if !c.known {
		c.known, c.complete = true, sealed.Empty()
	}
	return c.complete
}

// prepare makes room for new keys, and returns the sealed rows unless they are all in memory.
func (a *arrangement) prepare() (sealed storage.Reader, complete bool) {
	a.chains = append(a.chains, make([]chain, a.keys.Len()-len(a.chains))...)
	sealed = a.ctx.sealed(a.slot)
	return sealed, a.isComplete(sealed)
}

func (a *arrangement) insert(keys []int32, rows *batch.Packed, weights []int64) error {
	sealed, complete := a.prepare()
	for i, key := range keys {
		if !a.appendOnly {
			if err := a.update(key, rows.At(i), weights[i], sealed, complete); err != nil {
				return err
			}
			continue
		}
		c := &a.chains[key]
		a.entries = append(a.entries, entry{a.arena.Add(rows.At(i)), c.head, weights[i]})
		if c.head, c.fresh = int32(len(a.entries)), c.fresh+1; c.fresh == 1 {
			a.dirty = append(a.dirty, key)
		}
	}
	return nil
}

// update adds a weight to a row of a side that retracts. An entry in memory holds the row's whole count.
func (a *arrangement) update(key int32, row []byte, weight int64, sealed storage.Reader, complete bool) error {
	index, added := a.identify(key, row)
	if added && !complete && !a.chains[key].whole {
		group := a.storedKey(key)
		count, _, err := sealed.Get(append(group, row...), len(group))
		if err != nil {
			return err
		}
		weight += state.Count(count)
	}
	a.reweigh(index, weight)
	if detail := &a.details[index]; !detail.dirty {
		detail.dirty, a.dirty = true, append(a.dirty, index)
	}
	return nil
}

// identify returns the entry for a row, adding one of weight zero if there is none.
func (a *arrangement) identify(key int32, row []byte) (index int32, added bool) {
	a.scratch = append(binary.LittleEndian.AppendUint32(a.scratch[:0], uint32(key)), row...)
	if index, added = a.identities.Number(a.scratch, state.Hash(a.scratch)); added {
		a.entries, a.details = append(a.entries, entry{row: a.arena.Add(row)}), append(a.details, entryDetail{key: key})
	}
	return index, added
}

// reweigh keeps an entry in its chain exactly while its weight is not zero.
func (a *arrangement) reweigh(index int32, change int64) {
	e, detail := &a.entries[index], &a.details[index]
	head, linked := &a.chains[detail.key].head, e.weight != 0
	switch e.weight += change; {
	case !linked && e.weight != 0:
		if e.next, detail.previous, *head = *head, 0, index+1; e.next != 0 {
			a.details[e.next-1].previous = index + 1
		}
	case linked && e.weight == 0:
		if e.next != 0 {
			a.details[e.next-1].previous = detail.previous
		}
		if detail.previous != 0 {
			head = &a.entries[detail.previous-1].next
		}
		*head = e.next
	}
}

// load makes the chains of the keys whole.
func (a *arrangement) load(keys []int32) error {
	sealed, complete := a.prepare()
	if complete {
		return nil
	}
	for _, key := range keys {
		if a.chains[key].whole {
			continue
		}
		a.chains[key].whole = true
		group := bytes.Clone(a.storedKey(key))
		stored := sealed.ScanGroup(group, nil)
		if a.appendOnly {
			a.loadBundles(key, stored)
		}
		for !a.appendOnly && stored.Next() {
			if index, added := a.identify(key, stored.Key()[len(group):]); added {
				a.reweigh(index, state.Count(stored.Value()))
			}
		}
		if err := stored.Err(); err != nil {
			return err
		}
	}
	return nil
}

// loadBundles puts the stored rows behind the fresh ones.
func (a *arrangement) loadBundles(key int32, stored *storage.Iterator) {
	var loaded int32
	for stored.Next() {
		for row, weight := range state.Bundle(stored.Value()).All {
			a.entries = append(a.entries, entry{a.arena.Add(row), loaded, weight})
			loaded = int32(len(a.entries))
		}
	}
	tail := &a.chains[key].head
	for range a.chains[key].fresh {
		tail = &a.entries[*tail-1].next
	}
	*tail = loaded
}

func (a *arrangement) storedKey(key int32) []byte {
	a.scratch = state.AppendStored(a.scratch[:0], a.keys.At(key))
	return a.scratch
}

func (a *arrangement) seal() *storage.Piece {
	defer func() { a.dirty = a.dirty[:0] }()
	if a.appendOnly {
		return a.sealBundles()
	}
	draft := storage.NewDraft(a.ctx.collection(a.slot))
	var count []byte
	for _, index := range a.dirty {
		e := a.entries[index]
		group := a.storedKey(a.details[index].key)
		a.details[index].dirty, a.scratch = false, append(group, a.arena.At(e.row)...)
		if count = binary.AppendVarint(count[:0], e.weight); e.weight == 0 {
			draft.Delete(a.scratch, len(group))
		} else {
			draft.Put(a.scratch, len(group), count)
		}
	}
	return draft.Seal()
}

// sealBundles sorts keys, not rows, and writes each row once, straight into its block.
func (a *arrangement) sealBundles() *storage.Piece {
	writer := storage.NewWriter(a.ctx.collection(a.slot))
	var bundle state.Bundle
	for _, key := range inStoredOrder(a.keys, a.dirty) {
		c, group := &a.chains[key], len(a.storedKey(key))
		for link, number := c.head, uint32(0); c.fresh > 0; c.fresh-- {
			e := &a.entries[link-1]
			if link, bundle = e.next, bundle.Add(a.arena.At(e.row), e.weight); len(bundle) >= state.BundleSize || c.fresh == 1 {
				a.scratch = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(a.scratch[:group], a.ctx.Epoch), number)
				writer.Put(a.scratch, group, bundle)
				bundle, number = bundle[:0], number+1
			}
		}
	}
	return writer.Finish()
}

// inStoredOrder sorts the numbers of keys by partition and then key, in place.
func inStoredOrder(keys *state.Keys, numbers []int32) []int32 {
	type item struct {
		partition byte
		number    int32
	}
	items := make([]item, len(numbers))
	for i, number := range numbers {
		items[i] = item{state.Partition(state.Hash(keys.At(number))), number}
	}
	slices.SortFunc(items, func(a, b item) int {
		if a.partition != b.partition {
			return cmp.Compare(a.partition, b.partition)
		}
		return bytes.Compare(keys.At(a.number), keys.At(b.number))
	})
	for i, item := range items {
		numbers[i] = item.number
	}
	return numbers
}

func (a *arrangement) bytes() int {
	return a.arena.Bytes() + a.identities.Bytes() + sizeOf(a.chains) + sizeOf(a.entries) + sizeOf(a.details)
}

func sizeOf[T any](items []T) int {
	var item T
	return cap(items) * int(unsafe.Sizeof(item))
}
