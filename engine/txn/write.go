package txn

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// ErrOvertaken says that a row changed after the statement read it. Nothing has been written, and the
// locks taken so far are kept: the statement should run again on a new epoch.
var ErrOvertaken = errors.New("a row changed under the statement")

var errConcurrentUpdate = pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")

// Change is what one statement does to a table. Every weight is +1.
type Change struct {
	Table *catalog.Object
	// Read is the epoch at which the rows to remove were read.
	Read uint64
	// Removed has whole rows. So has Added, except that a new row may lack its row number.
	// If there are both, each batch of Removed has its new versions at the same place in Added.
	Removed, Added []*batch.Batch
	// Env is the statement's, for CHECK constraints and the values in messages.
	Env *expr.Env
	// Existing says that ALTER TABLE is carrying the rows over, so that they owe nothing to a foreign key, or to a
	// check that is NOT VALID.
	Existing bool
}

// Write checks a change against the table's constraints and other writers, and adds it to the transaction.
// Foreign keys are left to Enforce.
func (t *Txn) Write(ctx context.Context, c Change) error {
	if len(c.Removed)+len(c.Added) == 0 {
		return nil
	}
	keys, err := t.enter(ctx, c.Table)
	if err != nil {
		return err
	}
	// Its other constraints may be newer than the statement too.
	c.Table = cmp.Or(t.changed.Object(c.Table.ID), c.Table)
	if err := t.claim(ctx, c, keys); err != nil {
		return err
	}
	// A row number is new to everyone, so it needs neither a lock nor a check.
	if c.Added, err = t.number(c.Table, c.Added); err != nil {
		return err
	}
	if err := c.checkRows(); err != nil {
		return err
	}
	for _, key := range keys {
		err := t.checkUnique(ctx, c, key)
		if pgerr.Is(err, pgerr.UniqueViolation) {
			// A serializable transaction that saw the value free must be told to try again.
			return cmp.Or(t.checkReads(ctx), err)
		}
		if err != nil {
			return err
		}
	}
	p := t.writeTo(c.Table)
	for _, b := range c.Removed {
		p.Changes = append(p.Changes, b.Negate())
	}
	p.Changes = append(p.Changes, c.Added...)
	if !c.Existing {
		t.incur(c)
	}
	return nil
}

// Truncate removes every row of a table, even those that are newer than a repeatable transaction's epoch.
func (t *Txn) Truncate(ctx context.Context, table *catalog.Object) error {
	p := t.writeTo(table)
	err := t.scanExclusively(ctx, table, locks.AccessExclusive, func(b *batch.Batch) error {
		p.Changes = append(p.Changes, b.Negate())
		return nil
	})
	p.truncated = true
	return err
}

// enter makes the transaction one of a table's writers, and returns the keys that it must respect. They may
// be newer than the statement, and no more can be added until the transaction ends.
func (t *Txn) enter(ctx context.Context, table *catalog.Object) ([]catalog.UniqueKey, error) {
	if err := t.LockTable(ctx, table, locks.RowExclusive, Wait); err != nil {
		return nil, err
	}
	latest, err := t.Now()
	if err != nil {
		return nil, err
	}
	defer latest.Release()
	if !latest.Catalog.Has(table) && latest.Catalog.Object(table.ID) != nil {
		return nil, ErrReshaped
	}
	return latest.Catalog.UniqueKeys(table), nil
}

// claim locks the rows to remove, and checks that they are still as they were read.
func (t *Txn) claim(ctx context.Context, c Change, keys []catalog.UniqueKey) error {
	if len(c.Removed) == 0 {
		return nil
	}
	key, mode := identity(c.Table), locks.ForNoKeyUpdate
	for i, b := range c.Removed {
		if i >= len(c.Added) || !sameKeys(keys, b, c.Added[i]) {
			mode = locks.ForUpdate
			break
		}
	}
	removed := keyAll(key, c.Removed)
	if _, err := t.lock(ctx, key, removed, mode); err != nil {
		return err
	}
	latest := t.manager.clock.Now()
	defer latest.Release()
	if latest.Epoch() == c.Read {
		return nil
	}
	return t.checkUnchanged(t.Rows(latest.Snapshot, c.Table), removed)
}

// sameKeys reports whether two batches have the same values of some keys, row for row.
func sameKeys(keys []catalog.UniqueKey, a, b *batch.Batch) bool {
	return a.Len() == b.Len() && !slices.ContainsFunc(keys, func(key catalog.UniqueKey) bool {
		return !bytes.Equal(keyRows(key, a).values.Data, keyRows(key, b).values.Data)
	})
}

func (t *Txn) checkUnchanged(table storage.Reader, batches []*keyed) error {
	return t.checkSame(table, batches, bytes.Equal)
}

// checkSame compares rows with those that are stored under their identities, which are nil if there are none.
func (t *Txn) checkSame(table storage.Reader, batches []*keyed, same func(stored, read []byte) bool) error {
	var rows batch.Packed
	for _, b := range batches {
		rows.EncodeRows(b.Columns, b.Len())
		for row, key := range b.all {
			stored, _, err := table.Get(key, len(key))
			switch {
			case err != nil:
				return err
			case same(stored, rows.At(row)):
			case t.Repeatable:
				return errConcurrentUpdate
			default:
				return ErrOvertaken
			}
		}
	}
	return nil
}

// number gives row numbers to the rows that lack them.
func (t *Txn) number(table *catalog.Object, batches []*batch.Batch) ([]*batch.Batch, error) {
	numbered := slices.Clone(batches)
	for i, b := range batches {
		if len(b.Columns) < len(table.Columns) {
			first, err := t.manager.takeRowNumbers(table, b.Len())
			if err != nil {
				return nil, err
			}
			numbers := make([]int64, b.Len())
			for row := range numbers {
				numbers[row] = first + int64(row)
			}
			numbered[i] = batch.New(b.Len(), append(slices.Clip(b.Columns), batch.Of(numbers...))...)
		}
	}
	return numbered, nil
}

func (m *Manager) takeRowNumbers(table *catalog.Object, count int) (first int64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	last, known := m.rowNumbers[table.ID]
	if !known {
		now := m.clock.Now()
		defer now.Release()
		// The committed version may have a primary key, which the transaction has dropped.
		if stored := now.Catalog.Object(table.ID); stored != nil && stored.KeyName == "" {
			if last, err = exec.LastRowNumber(now.Snapshot, stored); err != nil {
				return 0, err
			}
		}
	}
	m.rowNumbers[table.ID] = last + int64(count)
	return last + 1, nil
}

// RowSet is a set of rows of one table. The zero value is empty.
type RowSet struct{ identities valueSet }

// Add takes a batch whose first columns are the table's, and returns once each row that is new to the set.
func (s *RowSet) Add(table *catalog.Object, b *batch.Batch) *batch.Batch {
	var rows []int32
	for row, id := range keyRows(identity(table), b).all {
		if s.identities.add(id) {
			rows = append(rows, int32(row))
		}
	}
	return batch.New(len(rows), b.Keep(rows).Columns...)
}
