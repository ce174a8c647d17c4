package operator

import (
	"slices"

	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/storage"
)

// load gives a list to each group that has just been numbered, from the store if it is there.
func (t *leaders) load() error {
	first := len(t.lists)
	if t.lists = grown(t.lists, t.keys.Len()); t.isComplete() {
		return nil
	}
	sealed := t.ctx.sealed(t.node.Slot)
	for group := int32(first); int(group) < len(t.lists); group++ {
		if !t.mayBeStored(state.Hash(t.keys.At(group))) {
			continue
		}
		t.scratch = t.expiry.filing.Append(t.scratch[:0], t.keys.At(group))
		stored, found, err := sealed.Get(t.scratch, len(t.scratch))
		if err != nil {
			return err
		}
		if found {
			t.restore(group, stored)
			t.noteReload(len(stored))
		}
	}
	return nil
}

// appendList appends a group's leaders, the last first.
func (t *leaderTable) appendList(dst state.Bundle, group int32) state.Bundle {
	for link := t.lists[group].last; link != 0; link = t.leaders[link-1].ahead {
		dst = dst.Add(t.arena.At(t.leaders[link-1].entry), 1)
	}
	return dst
}

// prefetch walks the lists of up to state.Stride groups side by side, as they lie scattered in memory.
func (t *leaderTable) prefetch(groups []int32) {
	links, refs := make([]int32, 0, state.Stride), make([]state.Ref, 0, state.Stride)
	for _, group := range groups {
		links = append(links, t.lists[group].last)
	}
	for ; len(links) > 0; refs = refs[:0] {
		for i, link := range links {
			links[i], refs = t.leaders[link-1].ahead, append(refs, t.leaders[link-1].entry)
		}
		t.arena.Prefetch(refs)
		links = slices.DeleteFunc(links, func(link int32) bool { return link == 0 })
	}
}

// restore gives an empty group the leaders that appendList wrote, all of which have been shown.
func (t *leaders) restore(group int32, stored state.Bundle) {
	first := len(t.leaders)
	for entry := range stored.All {
		t.leaders = append(t.leaders, leader{entry: t.arena.Add(entry), ahead: int32(len(t.leaders) + 2)})
	}
	restored := t.leaders[first:]
	for i := range restored {
		restored[i].shown = max(int32(len(restored)-i)-t.skip, 0)
	}
	restored[len(restored)-1].ahead = 0
	t.lists[group].last, t.lists[group].length = int32(first+1), int16(len(restored))
}

// dropExpired rebuilds the table with only the groups that the frontier has not passed.
func (t *leaders) dropExpired() {
	old := t.leaderTable
	keys, renumbered := old.keys.From(t.expiry.floor)
	t.leaderTable = leaderTable{keys: keys, lists: make([]leaderList, keys.Len())}
	for was, group := range renumbered {
		if group < 0 {
			continue
		}
		t.scratch = old.appendList(t.scratch[:0], int32(was))
		if t.restore(group, t.scratch); old.lists[was].dirty {
			t.lists[group].dirty, t.dirty = true, append(t.dirty, group)
		}
	}
}

func (t *leaders) Seal() ([]*storage.Piece, error) {
	t.dirty = slices.DeleteFunc(t.dirty, func(group int32) bool {
		t.lists[group].dirty = false
		return t.expiry.isPast(t.keys.At(group))
	})
	writer := storage.NewWriter(t.ctx.collection(t.node.Slot))
	var stored []byte
	for groups := range slices.Chunk(t.expiry.filing.Sort(&t.keys, t.dirty), state.Stride) {
		t.prefetch(groups)
		for group, key := range t.keys.Visit(groups) {
			stored, t.scratch = t.expiry.filing.Append(stored[:0], key), t.appendList(t.scratch[:0], group)
			writer.Put(stored, len(stored), t.scratch)
		}
	}
	// Evicting is also what frees the rows that have been displaced.
	if t.dirty = t.dirty[:0]; t.isSpent(t.cached(), t.expiry) {
		t.Evict()
	}
	return append(t.expiry.trim(t.ctx, t.node.Slot), writer.Finish()), nil
}

func (t *leaders) Evict() {
	t.forget(&t.keys, t.expiry)
	t.leaderTable, t.touched = leaderTable{}, nil
}

func (t *leaders) cached() int {
	return t.keys.Bytes() + sizeOf(t.lists) + sizeOf(t.leaders) + t.arena.Bytes() + sizeOf(t.dirty)
}

func (t *leaders) Bytes() int { return t.cached() + t.evicted.Bytes() }
