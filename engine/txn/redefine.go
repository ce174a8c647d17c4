package txn

import (
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// ErrReshaped says that a relation was replaced or given other columns while a statement waited. Nothing has been
// written, and the statement can be planned again.
var ErrReshaped = catalog.Conflict("a relation that the statement names was changed")

// Vacate visits the latest rows of a table that is about to get other columns, and forgets them. From then on the
// transaction's writes are all that the table has. If it has a watermark, the transaction's own rows are returned
// instead, since they have yet to be judged.
func (t *Txn) Vacate(
	ctx context.Context, table *catalog.Object, visit func(*batch.Batch) error,
) (unjudged []*batch.Batch, _ error) {
	if p := t.pendingFor(table); p != nil && table.Watermark != nil {
		unjudged = slices.Clone(p.Changes[p.carried:])
		t.tables[slices.Index(t.tables, p)] = &pending{
			Write:    checkpoint.Write{Table: table, Changes: p.Changes[:p.carried]},
			overlays: map[catalog.ID]*overlay{}, truncated: p.truncated,
		}
	}
	if err := t.scanExclusively(ctx, table, locks.AccessExclusive, visit); err != nil {
		return nil, err
	}
	// A savepoint may still need the writes so far.
	t.tables = slices.DeleteFunc(t.tables, func(p *pending) bool { return p.Table.ID == table.ID })
	t.writeTo(table).truncated = true
	return unjudged, nil
}

// Refill writes what Vacate visited, and then what it returned, in the table's new columns.
func (t *Txn) Refill(ctx context.Context, table *catalog.Object, env *expr.Env, rows, unjudged []*batch.Batch) error {
	if err := t.Write(ctx, Change{Table: table, Added: rows, Env: env, Existing: true}); err != nil {
		return err
	}
	if table.Watermark != nil {
		p := t.writeTo(table)
		p.carried = len(p.Changes)
	}
	return t.Write(ctx, Change{Table: table, Added: unjudged, Env: env, Existing: true})
}

// Prove checks a table's latest rows against its NOT NULL and CHECK constraints. Other writers must either be
// locked out or know of those.
func (t *Txn) Prove(ctx context.Context, table *catalog.Object, env *expr.Env) error {
	return t.scanExclusively(ctx, table, locks.ShareUpdateExclusive, func(b *batch.Batch) error {
		return Change{Table: table, Added: []*batch.Batch{b}, Env: env, Existing: true}.checkRows()
	})
}

// MayRead fails if a repeatable transaction's epoch has a table under other columns than it now has.
func (t *Txn) MayRead(o *catalog.Object) error {
	if t.pinned == nil || o.Kind != catalog.Table || t.Creates(o) {
		return nil
	}
	if then := t.pinned.Catalog; then.Object(o.ID) != nil && !then.Has(o) {
		return catalog.Conflict("the columns of %s were changed", o)
	}
	return nil
}
