package txn

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// arbiters are the keys that ON CONFLICT watches, applied to one batch of proposed rows.
type arbiters []*arbiter

type arbiter struct {
	holders
	proposed *keyed
	// taken holds the values of the proposed rows that have been let in.
	taken valueSet
}

func (u *upsert) arbitersOf(proposed *batch.Batch) (all arbiters) {
	for _, key := range u.keys {
		if u.Arbitrates(key) {
			all = append(all, &arbiter{holders: holders{key: key}, proposed: keyRows(key, proposed)})
		}
	}
	return all
}

// open must come before holder.
func (all arbiters) open(t *Txn, table *catalog.Object, latest *storage.Snapshot) (err error) {
	for _, a := range all {
		if a.holders, err = t.holdersOf(a.key, table, latest); err != nil {
			return err
		}
	}
	return nil
}

// holder returns the encoded row of the table that is in a proposed row's way, or nil.
func (all arbiters) holder(row int) ([]byte, error) {
	for _, a := range all {
		if value := a.proposed.value(row); value != nil {
			if holder, err := a.find(value); holder != nil || err != nil {
				return holder, err
			}
		}
	}
	return nil, nil
}

// repeat reports whether a proposed row shares a value with one that has been taken.
func (all arbiters) repeat(row int) bool {
	return slices.ContainsFunc(all, func(a *arbiter) bool {
		value := a.proposed.value(row)
		return value != nil && a.taken.has(value)
	})
}

func (all arbiters) take(row int) {
	for _, a := range all {
		if value := a.proposed.value(row); value != nil {
			a.taken.add(value)
		}
	}
}

func (all arbiters) forget() {
	for _, a := range all {
		a.taken = valueSet{}
	}
}
