package txn

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// checkVacated is NO ACTION: it fails if a row refers to one of some keys, unless the parent has that again.
func (l *link) checkVacated(ctx context.Context, values *batch.Batch) error {
	latest := l.txn.manager.clock.Now()
	gone, err := l.lookUp(latest.Snapshot, l.parentKeys(values), func([]byte) {})
	latest.Release()
	if err != nil || gone == nil {
		return err
	}
	return l.refuseChildren(ctx, values.Keep(gone))
}

// refuseChildren fails if a row refers to one of some keys. It waits for whoever is deleting that row.
func (l *link) refuseChildren(ctx context.Context, values *batch.Batch) error {
	for {
		found, err := l.childrenOf(ctx, values, nil)
		if err != nil || found.rows == nil {
			return err
		}
		switch settled, err := l.txn.shareKeys(ctx, l.Child, found.rows, found.epoch); {
		case err != nil:
			return err
		case settled:
			return l.errReferenced(values, found.first())
		}
	}
}

// children are rows of the child, as of an epoch.
type children struct {
	rows []*batch.Batch
	// parents gives, for each row, the place of its value among those that were looked for.
	parents [][]int32
	epoch   uint64
}

func (c children) first() int { return int(slices.Min(slices.Concat(c.parents...))) }

// childrenOf returns the rows that refer to some keys of the parent. Charge is as for search.
func (l *link) childrenOf(ctx context.Context, values *batch.Batch, charge func(int) error) (_ children, err error) {
	bounds := make([]*batch.Vector, len(l.Columns))
	for i, position := range l.ParentColumns() {
		from, to := l.Parent.Columns[position].Type.Kind, l.Child.Columns[l.Columns[i]].Type.Kind
		// In other pairs of kinds, several values of the child may equal one key.
		exact := to.IsInteger() && (from.IsInteger() || from == types.NumericKind)
		if exact || from == to || from.IsString() && to.IsString() {
			if bounds[i], err = l.convert(values.Columns[i], from, to); err != nil {
				return children{}, err
			}
		}
	}
	return l.search(ctx, l.parentKeys(values), bounds, l.childKeys, charge)
}

// errEnough ends a search early.
var errEnough = errors.New("enough rows have been found")

// search returns the latest rows of the child whose values, once encoded, are among those wanted. Bounds has those
// in the child's own types, in the columns for which that is known. With no charge, it stops at the first few.
func (l *link) search(
	ctx context.Context, wanted *keyed, bounds []*batch.Vector, encode func(*batch.Batch) (*keyed, error),
	charge func(bytes int) error,
) (children, error) {
	var numbers state.Keys
	var places []int32
	for row, value := range wanted.all {
		if _, added := numbers.Number(value, state.Hash(value)); added {
			places = append(places, int32(row))
		}
	}
	latest, err := l.txn.Now()
	if err != nil {
		return children{}, err
	}
	defer latest.Release()
	found := children{epoch: latest.Epoch()}
	if places == nil {
		return found, nil
	}
	sift := func(b *batch.Batch) error {
		keys, err := encode(b.Pick(l.Columns))
		if err != nil {
			return err
		}
		var rows, parents []int32
		for row, value := range keys.all {
			if hash := state.Hash(value); numbers.Has(value, hash) {
				number, _ := numbers.Number(value, hash)
				rows, parents = append(rows, int32(row)), append(parents, places[number])
			}
		}
		if rows == nil {
			return context.Cause(ctx)
		}
		b = b.Keep(rows)
		if found.rows, found.parents = append(found.rows, b), append(found.parents, parents); charge == nil {
			return errEnough
		}
		return cmp.Or(charge(b.Bytes()), context.Cause(ctx))
	}
	store, leading := l.bestStore(latest, bounds)
	if rows := l.txn.Rows(latest.Snapshot, store); leading == nil {
		err = relation.ScanAll(rows, store, sift)
	} else {
		err = scanPrefixes(rows, store, batch.New(wanted.Len(), leading...).Keep(places), sift)
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return found, err
}

// bestStore returns the child, or an index of it, whose order starts with the most bounds, and those in that order.
func (l *link) bestStore(now checkpoint.Moment, bounds []*batch.Vector) (best *catalog.Object, most []*batch.Vector) {
	best = l.Child
	for _, store := range append([]*catalog.Object{l.Child}, now.Catalog.Indexes(l.Child)...) {
		if store != l.Child && (l.txn.Creates(store) || rejects.Stopped(now.Snapshot, store) != nil) {
			continue
		}
		var leading []*batch.Vector
		for _, position := range store.Layout.Key {
			i := slices.Index(l.Columns, position)
			if i < 0 || bounds[i] == nil {
				break
			}
			leading = append(leading, bounds[i])
		}
		if len(leading) > len(most) {
			best, most = store, leading
		}
	}
	return best, most
}

// scanPrefixes visits the rows of a table or index whose order starts with any of some values.
func scanPrefixes(
	rows storage.Reader, store *catalog.Object, prefixes *batch.Batch, visit func(*batch.Batch) error,
) error {
	var keys batch.Packed
	var seen valueSet
	var gathered relation.Gatherer
	keys.EncodeKeys(prefixes.Columns, store.Layout.Orders, prefixes.Len())
	for i := range prefixes.Len() {
		if !seen.add(keys.At(i)) {
			continue
		}
		entries := rows.Scan(keys.At(i), state.PrefixEnd(keys.At(i)))
		for entries.Next() {
			gathered.Add(entries.Value(), 1)
			if !gathered.Full() {
				continue
			}
			if err := visit(gathered.Batch(store.Kinds(), nil)); err != nil {
				return err
			}
		}
		if err := entries.Err(); err != nil {
			return err
		}
	}
	if gathered.Len() == 0 {
		return nil
	}
	return visit(gathered.Batch(store.Kinds(), nil))
}
