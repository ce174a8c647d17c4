package txn

import (
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// ErrReshaped says that a relation was replaced or given other columns while a statement waited. Nothing has been
// written, and the statement can be planned again.
var ErrReshaped = catalog.Conflict("a relation that the statement names was changed")

// Vacate visits the latest rows of a table that is about to get other columns, and forgets them. From then on the
// transaction's writes are all that the table has.
func (t *Txn) Vacate(ctx context.Context, table *catalog.Object, visit func(*batch.Batch) error) error {
	if err := t.scanExclusively(ctx, table, locks.AccessExclusive, visit); err != nil {
		return err
	}
	// A savepoint may still need the writes so far.
	t.tables = slices.DeleteFunc(t.tables, func(p *pending) bool { return p.Table.ID == table.ID })
	t.writeTo(table).truncated = true
	return nil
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
