package txn

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

// checkReferring fails if the child still has one of some values, and the parent does not. It locks the parents.
func (l *link) checkReferring(ctx context.Context, batches []*batch.Batch) error {
	var seen valueSet
	var orphans []*batch.Batch
	for _, values := range batches {
		var own batch.Packed
		var rows []int32
		own.EncodeKeys(values.Columns, nil, values.Len())
		for row := range values.Len() {
			if l.needsParent(values, row) && seen.add(own.At(row)) {
				rows = append(rows, int32(row))
			}
		}
		if rows == nil {
			continue
		}
		values = values.Keep(rows)
		missing, err := l.lockParents(ctx, values)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return err
		}
		if missing != nil {
			orphans = append(orphans, values.Keep(missing))
		}
	}
	if orphans == nil {
		return nil
	}
	return l.refuseOrphans(ctx, concat(orphans))
}

// refuseOrphans fails unless the rows that had some values have since been deleted or changed.
func (l *link) refuseOrphans(ctx context.Context, values *batch.Batch) error {
	encode := func(b *batch.Batch) (*keyed, error) {
		k := &keyed{Batch: b}
		k.values.EncodeKeys(b.Columns, nil, b.Len())
		return k, nil
	}
	wanted, _ := encode(values)
	found, err := l.search(ctx, wanted, values.Columns, encode, nil)
	if err != nil || found.rows == nil {
		return err
	}
	return l.errOrphan(values, found.first())
}

// lockParents locks the rows that some values of the child refer to, and returns the values that refer to none.
func (l *link) lockParents(ctx context.Context, values *batch.Batch) (missing []int32, _ error) {
	t := l.txn
	keys, err := l.childKeys(values)
	if err != nil {
		return nil, err
	}
	if l.Index == l.To {
		if _, err := t.lock(ctx, l.Key, []*keyed{keys}, locks.ForKeyShare); err != nil {
			return nil, err
		}
	}
	// Behind a unique index, the row to lock is known only once it has been found, and it may then have changed.
	for settled := false; !settled; {
		var parents relation.Gatherer
		latest := t.manager.clock.Now()
		epoch := latest.Epoch()
		missing, err = l.lookUp(latest.Snapshot, keys, func(row []byte) { parents.Add(row, 1) })
		latest.Release()
		if settled = l.Index == l.To || len(missing) == keys.Len(); err == nil && !settled {
			settled, err = t.shareKeys(ctx, l.Parent, []*batch.Batch{parents.Batch(l.Parent.Kinds(), nil)}, epoch)
		}
		if err != nil {
			return nil, err
		}
	}
	if t.pinned == nil || t.Precedes(l.Key.Store) {
		return missing, nil
	}
	// As in PostgreSQL, a repeatable transaction refers only to rows that it can see.
	unseen, err := l.lookUp(t.pinned.Snapshot, keys, func([]byte) {})
	for _, row := range missing {
		if _, neverThere := slices.BinarySearch(unseen, row); !neverThere {
			return nil, cmp.Or(err, error(errConcurrentUpdate))
		}
	}
	return unseen, err
}

// shareKeys locks rows FOR KEY SHARE. It reports whether that is too late for their keys to have changed since the
// epoch at which they were read. If not, the caller reads again.
func (t *Txn) shareKeys(ctx context.Context, table *catalog.Object, rows []*batch.Batch, read uint64) (bool, error) {
	key, before := identity(table), t.locks.Mark()
	_, err := t.lock(ctx, key, keyAll(key, rows), locks.ForKeyShare)
	return t.manager.epoch() == read || t.locks.Mark().Equal(before), err
}

// lookUp visits the encoded rows of the parent that have some keys, and returns the keys that none has.
func (l *link) lookUp(in *storage.Snapshot, keys *keyed, visit func(row []byte)) (missing []int32, _ error) {
	parents, err := l.txn.holdersOf(l.Key, l.Parent, in)
	for row := 0; row < keys.Len() && err == nil; row++ {
		var parent []byte
		if value := keys.value(row); value != nil {
			parent, err = parents.find(value)
		}
		if parent == nil {
			missing = append(missing, int32(row))
		} else {
			visit(parent)
		}
	}
	return missing, err
}

// ProveReference checks all the rows of a child. It locks none, so other writers must either be locked out of both
// tables or know of the foreign key.
func (t *Txn) ProveReference(ctx context.Context, r catalog.Reference, env *expr.Env) error {
	l, latest := &link{t, r, env}, t.manager.clock.Now()
	defer latest.Release()
	return relation.ScanAll(t.Rows(latest.Snapshot, r.Child), r.Child, func(b *batch.Batch) error {
		values := b.Pick(r.Columns)
		keys, err := l.childKeys(values)
		if err != nil {
			return err
		}
		missing, err := l.lookUp(latest.Snapshot, keys, func([]byte) {})
		for _, row := range missing {
			if err == nil && l.needsParent(values, int(row)) {
				return l.errOrphan(values, int(row))
			}
		}
		return cmp.Or(err, context.Cause(ctx))
	})
}
