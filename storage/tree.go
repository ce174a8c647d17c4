package storage

import (
	"slices"
	"sort"
)

const fanout = 64

// tree maps ids to the collections that have runs. It is persistent: set copies the path that it changes, so a
// snapshot costs the same however many collections there are. An owner's collections share a bucket, sorted by id.
type tree [fanout]*branch

type branch [fanout][]collection

type collection struct {
	id   ID
	runs runList
}

func pathOf(owner uint64) (top, bottom uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := owner * goldenRatio >> 52
	return hash / fanout, hash % fanout
}

// search returns the bucket of an id, and where in it the id is or belongs.
func (t *tree) search(id ID) (bucket []collection, i int, found bool) {
	if top, bottom := pathOf(id.Owner); t[top] != nil {
		bucket = t[top][bottom]
	}
	i = sort.Search(len(bucket), func(i int) bool { return bucket[i].id.compare(id) >= 0 })
	return bucket, i, i < len(bucket) && bucket[i].id == id
}

func (t *tree) get(id ID) runList {
	if bucket, i, found := t.search(id); found {
		return bucket[i].runs
	}
	return nil
}

func (t *tree) set(id ID, runs runList) {
	bucket, i, found := t.search(id)
	after := bucket[i:]
	if found {
		after = after[1:]
	}
	var changed []collection
	if len(runs) > 0 {
		changed = []collection{{id, runs}}
	}
	top, bottom := pathOf(id.Owner)
	var copied branch
	if t[top] != nil {
		copied = *t[top]
	}
	copied[bottom] = slices.Concat(bucket[:i], changed, after)
	t[top] = &copied
}

func (t *tree) owned(owner uint64) []collection {
	bucket, start, _ := t.search(ID{Owner: owner})
	end := start
	for end < len(bucket) && bucket[end].id.Owner == owner {
		end++
	}
	return bucket[start:end]
}

// all yields every collection, in no particular order.
func (t *tree) all(yield func(collection) bool) {
	for _, b := range t {
		if b == nil {
			continue
		}
		for _, bucket := range b {
			for _, c := range bucket {
				if !yield(c) {
					return
				}
			}
		}
	}
}
