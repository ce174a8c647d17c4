package operator

import (
	"encoding/binary"
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// bundledRows is an arrangement of rows that are never retracted, and so never looked for one by one. The
// rows that a batch brings for a key stay together, so probing and sealing read memory in order.
//
// State: partition, key, epoch, number → a bundle of rows.
type bundledRows struct {
	storedSide
	chains  []bundleChain
	bundles []bundleLink
	arena   state.Arena
	// dirty lists the keys with fresh bundles.
	dirty []int32

	// following links each row of the batch being inserted to the next with its key.
	following []int32
	bundle    state.Bundle
}

// bundleChain heads a key's two lists of bundles. A link is an index plus one, or 0 for none.
type bundleChain struct {
	// fresh bundles are not sealed. Those that are stay in memory only if the key is loaded.
	fresh, sealed int32
	// first links to the key's first row in the batch being inserted.
	first int32
}

type bundleLink struct {
	rows state.Ref
	next int32
}

func (a *bundledRows) insert(keys []int32, rows *batch.Packed, weights, _ []int64) error {
	a.admit()
	a.chains, a.following = grown(a.chains, a.keys.Len()), grown(a.following[:0], len(keys))
	for i, key := range slices.Backward(keys) {
		a.following[i], a.chains[key].first = a.chains[key].first, int32(i+1)
	}
	for _, key := range keys {
		c := &a.chains[key]
		if c.first != 0 && c.fresh == 0 {
			a.dirty = append(a.dirty, key)
		}
		for c.first != 0 {
			row := int(c.first - 1)
			c.first, a.bundle = a.following[row], a.bundle.Add(rows.At(row), weights[row])
			if c.first == 0 || len(a.bundle) >= state.BundleSize {
				c.fresh, a.bundle = a.link(a.bundle, c.fresh), a.bundle[:0]
			}
		}
	}
	return nil
}

func (a *bundledRows) link(rows []byte, next int32) int32 {
	a.bundles = grown(a.bundles, len(a.bundles)+1)
	a.bundles[len(a.bundles)-1] = bundleLink{a.arena.Add(rows), next}
	return int32(len(a.bundles))
}

func (a *bundledRows) load(keys []int32) error {
	a.chains = grown(a.chains, a.keys.Len())
	return a.readMissing(
		keys,
		func(key int32, _, rows []byte) { a.chains[key].sealed = a.link(rows, a.chains[key].sealed) },
	)
}

func (a *bundledRows) each(key int32, yield func([]byte, int64, int32) bool) {
	for _, link := range [...]int32{a.chains[key].fresh, a.chains[key].sealed} {
		for ; link != 0; link = a.bundles[link-1].next {
			for row, weight := range state.Bundle(a.arena.At(a.bundles[link-1].rows)).All {
				if !yield(row, weight, 0) {
					return
				}
			}
		}
	}
}

func (a *bundledRows) seal() *storage.Piece {
	writer := storage.NewWriter(a.ctx.collection(a.slot))
	a.dirty = slices.DeleteFunc(a.dirty, func(key int32) bool { return a.expiry.isPast(a.keys.At(key)) })
	for keys := range slices.Chunk(a.expiry.filing.Sort(a.keys, a.dirty), state.Stride) {
		a.prefetch(keys)
		for key := range a.keys.Visit(keys) {
			a.write(writer, key)
		}
	}
	a.dirty = a.dirty[:0]
	return writer.Finish()
}

// prefetch touches the newest bundle of up to state.Stride keys.
func (a *bundledRows) prefetch(keys []int32) {
	refs := make([]state.Ref, 0, state.Stride)
	for _, key := range keys {
		refs = append(refs, a.bundles[a.chains[key].fresh-1].rows)
	}
	a.arena.Prefetch(refs)
}

// write stores a key's fresh rows.
func (a *bundledRows) write(writer *storage.Writer, key int32) {
	c, group := &a.chains[key], len(a.storedKey(key))
	for number := uint32(0); c.fresh != 0; {
		link, b := c.fresh, &a.bundles[c.fresh-1]
		if c.fresh, a.bundle = b.next, append(a.bundle, a.arena.At(b.rows)...); a.loaded[key] {
			b.next, c.sealed = c.sealed, link
		}
		if c.fresh == 0 || len(a.bundle) >= state.BundleSize {
			a.scratch = binary.BigEndian.AppendUint64(a.scratch[:group], a.ctx.Epoch)
			writer.Put(binary.BigEndian.AppendUint32(a.scratch, number), group, a.bundle)
			a.bundle, number = a.bundle[:0], number+1
		}
	}
}

func (a *bundledRows) renumber(numbers []int32) {
	kept := bundledRows{storedSide: a.renumbered(numbers), chains: make([]bundleChain, a.keys.Len())}
	relink := func(link int32) (head int32) {
		for ; link != 0; link = a.bundles[link-1].next {
			head = kept.link(a.arena.At(a.bundles[link-1].rows), head)
		}
		return head
	}
	for old, c := range a.chains {
		if key := numbers[old]; key >= 0 {
			if kept.chains[key] = (bundleChain{fresh: relink(c.fresh), sealed: relink(c.sealed)}); c.fresh != 0 {
				kept.dirty = append(kept.dirty, key)
			}
		}
	}
	*a = kept
}

func (a *bundledRows) evict() { *a = bundledRows{storedSide: a.emptied()} }

func (a *bundledRows) bytes() int { return a.arena.Bytes() + sizeOf(a.chains) + sizeOf(a.bundles) }
