package txn

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// keyed is rows with their values of one key, encoded as they start the entries of the key's store.
type keyed struct {
	*batch.Batch
	values batch.Packed
	// nullable lists the columns in which a NULL exempts a row from the key.
	nullable []*batch.Vector
}

func keyRows(key catalog.UniqueKey, b *batch.Batch) *keyed {
	k, columns := &keyed{Batch: b}, b.Pick(key.Columns).Columns
	k.values.EncodeKeys(columns, key.Store.Layout.Orders, b.Len())
	if !key.NullsEqual {
		k.nullable = slices.DeleteFunc(columns, func(v *batch.Vector) bool { return v.Valid == nil })
	}
	return k
}

func keyAll(key catalog.UniqueKey, batches []*batch.Batch) []*keyed {
	all := make([]*keyed, len(batches))
	for i, b := range batches {
		all[i] = keyRows(key, b)
	}
	return all
}

// identity is the key that a table is stored under, be it a primary key or the row number.
func identity(table *catalog.Object) catalog.UniqueKey {
	return catalog.UniqueKey{Name: table.KeyName, Indexing: catalog.Indexing{Columns: table.Layout.Key}, Store: table}
}

// value returns a row's value of the key, or nil if it is exempt.
func (k *keyed) value(row int) []byte {
	for _, v := range k.nullable {
		if v.IsNull(row) {
			return nil
		}
	}
	return k.values.At(row)
}

// all yields the rows that are not exempt, with their values.
func (k *keyed) all(yield func(row int, value []byte) bool) {
	for row := range k.Len() {
		if value := k.value(row); value != nil && !yield(row, value) {
			return
		}
	}
}

// valueSet is a set of values of a key.
type valueSet struct{ keys state.Keys }

func (s *valueSet) has(value []byte) bool { return s.keys.Has(value, state.Hash(value)) }

// add reports whether the value is new.
func (s *valueSet) add(value []byte) bool {
	_, added := s.keys.Number(value, state.Hash(value))
	return added
}

// lock reports whether the values all differ, from each other and from any that the transaction has locked before.
func (t *Txn) lock(
	ctx context.Context, key catalog.UniqueKey, batches []*keyed, mode locks.Mode,
) (allNew bool, _ error) {
	allNew = true
	for _, b := range batches {
		fresh, err := t.manager.locks.LockAll(ctx, t.locks, key.Store.ID, b.all, b.Len(), mode, t.LockTimeout)
		if err != nil {
			return false, err
		}
		allNew = allNew && fresh
	}
	return allNew, nil
}

// holders finds the row that has each value of a key.
type holders struct {
	key  catalog.UniqueKey
	rows storage.Reader
}

// holdersOf reads a key of a table in the latest epoch, with the transaction's own writes.
func (t *Txn) holdersOf(key catalog.UniqueKey, table *catalog.Object, latest *storage.Snapshot) (holders, error) {
	err := rejects.Stopped(latest, key.Store)
	if err == nil && key.Store.ID != table.ID && t.Creates(key.Store) && t.writeTo(table).lacksBase(key.Store) {
		// The index is not built, so its overlay must be all of it. ProveUnique keeps the table as it is.
		o := t.writeTo(table).overlayOf(key.Store)
		err = relation.ScanAll(latest.Read(rowsOf(table)), table, func(b *batch.Batch) error {
			o.apply(b)
			return nil
		})
	}
	return holders{key, t.Rows(latest, key.Store)}, err
}

// find returns the encoded row that has a value, or nil.
func (h holders) find(value []byte) ([]byte, error) {
	if len(h.key.Columns) == len(h.key.Store.Layout.Key) {
		row, _, err := h.rows.Get(value, len(value))
		return row, err
	}
	entries := h.rows.Scan(value, state.PrefixEnd(value))
	if entries.Next() {
		return entries.Value(), nil
	}
	return nil, entries.Err()
}

func (h holders) has(value []byte) (bool, error) {
	row, err := h.find(value)
	return row != nil, err
}

// checkUnique judges the statement as a whole, so rows may trade values. It locks those that it vacates
// too: another writer may have them only if this one commits.
func (t *Txn) checkUnique(ctx context.Context, c Change, key catalog.UniqueKey) error {
	removed, added := keyAll(key, c.Removed), keyAll(key, c.Added)
	if _, err := t.lock(ctx, key, removed, locks.ForNoKeyUpdate); err != nil {
		return err
	}
	allNew, err := t.lock(ctx, key, added, locks.ForNoKeyUpdate)
	if err != nil || len(added) == 0 {
		return err
	}
	// With the locks held, the latest epoch shows these values as they will be at commit.
	latest := t.manager.clock.Now()
	defer latest.Release()
	if allNew && (key.Store.ID == c.Table.ID || !t.Creates(key.Store)) {
		return t.checkNewValues(c, key, added, latest.Snapshot)
	}
	stored, err := t.holdersOf(key, c.Table, latest.Snapshot)
	if err != nil {
		return err
	}
	var vacated, taken valueSet
	for _, b := range removed {
		for _, value := range b.all {
			vacated.add(value)
		}
	}
	return c.refuseTaken(key, added, func(value []byte) (bool, error) {
		if repeated := !taken.add(value); repeated || vacated.has(value) {
			return repeated, nil
		}
		return stored.has(value)
	})
}

// checkNewValues is checkUnique for values that the transaction had not locked before. It cannot have written or
// removed them, so a load need not keep an overlay of its rows.
func (t *Txn) checkNewValues(c Change, key catalog.UniqueKey, added []*keyed, latest *storage.Snapshot) error {
	if err := rejects.Stopped(latest, key.Store); err != nil {
		return err
	}
	committed := holders{key, latest.Read(rowsOf(key.Store))}
	if p := t.pendingFor(c.Table); committed.rows.Empty() || p != nil && p.truncated {
		return nil
	}
	return c.refuseTaken(key, added, committed.has)
}

func (c Change) refuseTaken(key catalog.UniqueKey, added []*keyed, isTaken func(value []byte) (bool, error)) error {
	for _, b := range added {
		for row, value := range b.all {
			switch taken, err := isTaken(value); {
			case err != nil:
				return err
			case taken:
				return pgerr.New(pgerr.UniqueViolation, "duplicate key value violates unique constraint %q", key.Name).
					Violating(ruleOf(c.Table, key.Name, "")).
					Detailf("Key %s already exists.", showKey(key, b.Batch, row, c.Env.Zone))
			}
		}
	}
	return nil
}

// ProveUnique checks a table's rows against a unique index that the transaction creates. Other writers cannot
// know of the index until it commits, so this waits for those there are and holds up the rest.
func (t *Txn) ProveUnique(ctx context.Context, table, index *catalog.Object, zone *time.Location) error {
	key := index.UniqueKey()
	var seen valueSet
	return t.scanExclusively(ctx, table, locks.ShareRowExclusive, func(b *batch.Batch) error {
		for row, value := range keyRows(key, b).all {
			if !seen.add(value) {
				return pgerr.New(pgerr.UniqueViolation, "could not create unique index %q", key.Name).
					Detailf("Key %s is duplicated.", showKey(key, b, row, zone))
			}
		}
		return nil
	})
}

// scanExclusively makes the transaction a table's only writer, and then visits the latest rows.
func (t *Txn) scanExclusively(
	ctx context.Context, table *catalog.Object, mode locks.Mode, visit func(*batch.Batch) error,
) error {
	if err := t.LockTable(ctx, table, mode, Wait); err != nil {
		return err
	}
	latest := t.manager.clock.Now()
	defer latest.Release()
	return relation.ScanAll(t.Rows(latest.Snapshot, table), table, func(b *batch.Batch) error {
		return cmp.Or(context.Cause(ctx), visit(b))
	})
}

func showKey(key catalog.UniqueKey, b *batch.Batch, row int, zone *time.Location) string {
	names := strings.Join(key.Store.NamesOf(key.Columns), ", ")
	return "(" + names + ")=(" + show(b.Pick(key.Columns).Columns, row, zone) + ")"
}
