package txn

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// pending is what a transaction has written to one table: as changes, for the dataflow, and as the table
// and its indexes will be, for its own statements to read.
type pending struct {
	checkpoint.Write
	overlays map[catalog.ID]*overlay
	// truncated says that no committed row shows through.
	truncated bool
	// carried counts the first changes that are only the committed rows of a table with a watermark, in other columns.
	carried int
}

// overlay is the changes in the layout of the table or of an index. It catches up only when it is read, so
// a write pays nothing for an index that the transaction never uses.
type overlay struct {
	layout catalog.Layout
	draft  *storage.Draft
	// applied counts the changes that are in the draft.
	applied int
}

func (o *overlay) apply(b *batch.Batch) {
	var entries relation.Encoder
	entries.Encode(b, o.layout.Key, o.layout.Orders)
	for row, weight := range b.Weights {
		if key := entries.Keys.At(row); weight < 0 {
			o.draft.Delete(key, len(key))
		} else {
			o.draft.Put(key, len(key), entries.Rows.At(row))
		}
	}
}

func (p *pending) overlayOf(store *catalog.Object) *overlay {
	if p.overlays[store.ID] == nil {
		p.overlays[store.ID] = &overlay{layout: store.Layout, draft: storage.NewDraft(rowsOf(store))}
	}
	return p.overlays[store.ID]
}

// lacksBase reports whether the overlay of an index that is not built has yet to be given the table's committed rows.
func (p *pending) lacksBase(index *catalog.Object) bool {
	return !p.truncated && p.overlays[index.ID] == nil
}

func (p *pending) read(from *storage.Snapshot, store *catalog.Object) storage.Reader {
	o := p.overlayOf(store)
	for ; o.applied < len(p.Changes); o.applied++ {
		o.apply(p.Changes[o.applied])
	}
	if p.truncated {
		from = nil
	}
	return o.draft.Read(from)
}

func rowsOf(o *catalog.Object) storage.ID { return relation.Collection(o.ID, catalog.RowsSlot) }

// pendingFor returns the writes to a table, or to the table of an index, or nil.
func (t *Txn) pendingFor(store *catalog.Object) *pending {
	for _, p := range t.tables {
		if p.Table.ID == store.ID || store.Kind == catalog.Index && p.Table.ID == store.Inputs[0] {
			return p
		}
	}
	return nil
}

// writeTo is pendingFor, for a table that is about to be changed.
func (t *Txn) writeTo(table *catalog.Object) *pending {
	p := t.pendingFor(table)
	if p == nil {
		p = &pending{Write: checkpoint.Write{Table: table}, overlays: map[catalog.ID]*overlay{}}
		t.tables = append(t.tables, p)
	}
	return p
}

// Rows reads a table, view or index as of a snapshot, with the transaction's own writes.
func (t *Txn) Rows(from *storage.Snapshot, o *catalog.Object) storage.Reader {
	if p := t.pendingFor(o); p != nil {
		return p.read(from, o)
	}
	return from.Read(rowsOf(o))
}

// Outdates reports whether a view's stored rows are not what this transaction should see, because the view or one under
// it is not built yet, or the transaction has written to a table under it.
func (t *Txn) Outdates(now checkpoint.Moment, view *catalog.Object) bool {
	if len(t.tables)+len(t.change.Added) == 0 && t.pinned == nil {
		return false
	}
	return slices.ContainsFunc(now.Catalog.Upstream(view), func(o *catalog.Object) bool {
		return t.Precedes(o) || t.pendingFor(o) != nil
	})
}

// CanUse reports whether Rows gives the same rows for an index as for its relation.
func (t *Txn) CanUse(now checkpoint.Moment, index *catalog.Object) bool {
	return !t.Precedes(index) && now.Catalog.Has(index) && rejects.Stopped(now.Snapshot, index) == nil
}

// Precedes reports whether the transaction reads an epoch from before an object was built.
func (t *Txn) Precedes(o *catalog.Object) bool {
	return t.Creates(o) || t.pinned != nil && !t.pinned.Catalog.Has(o)
}
