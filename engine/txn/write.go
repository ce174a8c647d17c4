package txn

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/codec"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// ErrOvertaken says that a row changed after the statement read it. Nothing has been written, and the
// locks taken so far are kept: the statement should run again on a new epoch.
var ErrOvertaken = errors.New("a row changed under the statement")

// Change is what one statement does to a table. Every weight is +1.
type Change struct {
	Table *catalog.Object
	// Read is the epoch at which the rows to remove were read.
	Read uint64
	// Removed has whole rows. So has Added, except that a new row may lack its row number.
	Removed, Added []*batch.Batch
	// Zone is for the values in messages.
	Zone *time.Location
}

// encoded is rows with their entries.
type encoded struct {
	*batch.Batch
	relation.Encoder
}

// Write checks a change against the table's constraints and other writers, and adds it to the transaction.
func (t *Txn) Write(ctx context.Context, c Change) error {
	// A row number is new to everyone, so it needs neither a lock nor a check.
	numbered := c.Table.KeyName == ""
	removed, added := encode(c.Table, c.Removed), encode(c.Table, t.number(c.Table, c.Added))
	if len(removed)+len(added) == 0 {
		return nil
	}
	err := t.lock(ctx, c.Table, removed)
	if err == nil && !numbered {
		err = t.lock(ctx, c.Table, added)
	}
	if err != nil {
		return err
	}
	// With the locks held, the latest epoch shows these keys as they will be at commit.
	latest := t.manager.clock.Now()
	defer latest.Release()
	if len(removed) > 0 && latest.Epoch() != c.Read {
		if err := t.checkUnchanged(t.Rows(latest.Snapshot, c.Table), removed); err != nil {
			return err
		}
	}
	if err := c.checkNotNull(added); err != nil {
		return err
	}
	if !numbered {
		if err := c.checkUnique(t.Rows(latest.Snapshot, c.Table), removed, added); err != nil {
			return err
		}
	}
	t.record(c.Table, removed, added)
	return nil
}

func encode(table *catalog.Object, batches []*batch.Batch) []encoded {
	all := make([]encoded, len(batches))
	for i, b := range batches {
		all[i].Batch = b
		all[i].Encode(b, table.Layout.Key, nil)
	}
	return all
}

// number gives row numbers to the rows that lack them.
func (t *Txn) number(table *catalog.Object, batches []*batch.Batch) []*batch.Batch {
	numbered := slices.Clone(batches)
	for i, b := range batches {
		if len(b.Columns) < len(table.Columns) {
			first, numbers := t.manager.takeRowNumbers(table.ID, b.Len()), make([]int64, b.Len())
			for row := range numbers {
				numbers[row] = first + int64(row)
			}
			numbered[i] = batch.New(b.Len(), append(slices.Clip(b.Columns), batch.Of(numbers...))...)
		}
	}
	return numbered
}

func (m *Manager) takeRowNumbers(table catalog.ID, count int) (first int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last, known := m.rowNumbers[table]
	if !known {
		now := m.clock.Now()
		defer now.Release()
		if key := now.Read(relation.Collection(table, catalog.RowsSlot)).LastKey(); key != nil {
			last = batch.Int8FromKey(key)
		}
	}
	m.rowNumbers[table] = last + int64(count)
	return last + 1
}

func (t *Txn) lock(ctx context.Context, table *catalog.Object, batches []encoded) error {
	for _, b := range batches {
		for row := range b.Len() {
			if err := t.manager.locks.Lock(ctx, &t.locks, table.ID, b.Keys.At(row), t.LockTimeout); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *Txn) checkUnchanged(latest storage.Reader, removed []encoded) error {
	for _, b := range removed {
		for row := range b.Len() {
			stored, _, err := latest.Get(b.Keys.At(row), len(b.Keys.At(row)))
			switch {
			case err != nil:
				return err
			case bytes.Equal(stored, b.Rows.At(row)):
			case t.Repeatable:
				return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")
			default:
				return ErrOvertaken
			}
		}
	}
	return nil
}

func (c Change) checkNotNull(added []encoded) error {
	for _, b := range added {
		for i, column := range c.Table.Columns {
			for row := 0; column.NotNull && b.Columns[i].Valid != nil && row < b.Len(); row++ {
				if b.Columns[i].IsNull(row) {
					return pgerr.New(pgerr.NotNullViolation,
						"null value in column %q of relation %q violates not-null constraint",
						column.Name, c.Table.Name).
						Detailf("Failing row contains (%s).", c.show(b.Columns[:len(c.Table.Visible())], row))
				}
			}
		}
	}
	return nil
}

// checkUnique judges the statement as a whole, so rows may trade keys.
func (c Change) checkUnique(latest storage.Reader, removed, added []encoded) error {
	var vacated, taken state.Keys
	for _, b := range removed {
		for row := range b.Len() {
			vacated.Number(b.Keys.At(row), state.Hash(b.Keys.At(row)))
		}
	}
	for _, b := range added {
		for row := range b.Len() {
			key, hash := b.Keys.At(row), state.Hash(b.Keys.At(row))
			_, free := taken.Number(key, hash)
			if free && !vacated.Has(key, hash) {
				_, exists, err := latest.Get(key, len(key))
				if err != nil {
					return err
				}
				free = !exists
			}
			if !free {
				return c.duplicate(b.Batch, row)
			}
		}
	}
	return nil
}

func (c Change) duplicate(b *batch.Batch, row int) error {
	names := make([]string, len(c.Table.Layout.Key))
	for i, position := range c.Table.Layout.Key {
		names[i] = c.Table.Columns[position].Name
	}
	return pgerr.New(pgerr.UniqueViolation, "duplicate key value violates unique constraint %q", c.Table.KeyName).
		Detailf("Key (%s)=(%s) already exists.", strings.Join(names, ", "), c.show(b.Pick(c.Table.Layout.Key).Columns, row))
}

func (c Change) show(columns []*batch.Vector, row int) string {
	values := make([]string, len(columns))
	for i, v := range columns {
		if values[i] = "null"; !v.IsNull(row) {
			values[i] = string(codec.TextPrinter(v.Kind, c.Zone)(nil, v, row))
		}
	}
	return strings.Join(values, ", ")
}

func (t *Txn) record(table *catalog.Object, removed, added []encoded) {
	p := t.pendingFor(table)
	if p == nil {
		p = &pending{checkpoint.Write{Table: table}, storage.NewDraft(relation.Collection(table.ID, catalog.RowsSlot))}
		t.tables = append(t.tables, p)
	}
	for _, b := range removed {
		for row := range b.Len() {
			p.rows.Delete(b.Keys.At(row), len(b.Keys.At(row)))
		}
		p.Changes = append(p.Changes, b.Negate())
	}
	for _, b := range added {
		for row := range b.Len() {
			p.rows.Put(b.Keys.At(row), len(b.Keys.At(row)), b.Rows.At(row))
		}
		p.Changes = append(p.Changes, b.Batch)
	}
}
