package txn

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Patience says what to do about a lock that another transaction has.
type Patience int

// The choices. Only rows can be skipped.
const (
	Wait Patience = iota
	Skip
	Refuse
)

func (t *Txn) timeout(p Patience) time.Duration {
	if p == Wait {
		return t.LockTimeout
	}
	return locks.NoWait
}

// LockTable locks a whole table until the transaction ends.
func (t *Txn) LockTable(ctx context.Context, table *catalog.Object, mode locks.Mode, p Patience) error {
	err := t.manager.locks.LockTable(ctx, t.locks, table.ID, mode, t.timeout(p))
	if errors.Is(err, locks.ErrTaken) {
		return pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on relation %q", table.Name)
	}
	return err
}

// RowLock is how SELECT locks the rows of one table.
type RowLock struct {
	Table    *catalog.Object
	Mode     locks.Mode
	Patience Patience
	// Columns are the positions of the table's columns in a candidate.
	Columns []int
}

// ErrTooFew says that so many candidates were skipped that more are needed. None has been locked.
var ErrTooFew = errors.New("too few of the rows are free")

// Candidates are the first rows of a query, in order. Every weight is +1.
type Candidates struct {
	Rows []*batch.Batch
	// Read is the epoch at which they were read, and All says that the query has no more.
	Read uint64
	All  bool
}

// LockRows locks candidates until it has so many, and returns those. Like Write, it may fail with ErrOvertaken.
func (t *Txn) LockRows(ctx context.Context, how []RowLock, c Candidates, wanted int64) ([]*batch.Batch, error) {
	mark, skips := t.locks.Mark(), false
	for _, l := range how {
		skips = skips || l.Patience == Skip
	}
	var locked []*batch.Batch
	for i := 0; i < len(c.Rows) && wanted > 0; i++ {
		rows, err := t.lockSome(ctx, how, c.Rows[i], wanted)
		if err != nil {
			return nil, err
		}
		if wanted -= int64(rows.Len()); rows.Len() > 0 {
			locked = append(locked, rows)
		}
	}
	err := ErrTooFew
	if wanted == 0 || c.All {
		err = t.checkLocked(how, locked, c.Read)
	}
	// The next try may pick other rows, and these must not stay hidden from those who skip them.
	if err != nil && skips {
		t.manager.locks.ReleaseSince(t.locks, mark)
	}
	return locked, err
}

func (t *Txn) lockSome(ctx context.Context, how []RowLock, b *batch.Batch, wanted int64) (*batch.Batch, error) {
	identities := make([]*keyed, len(how))
	for i, l := range how {
		identities[i] = keyRows(identity(l.Table), b.Pick(l.Columns))
	}
	var locked []int32
	for row := 0; row < b.Len() && int64(len(locked)) < wanted; row++ {
		switch err := t.lockRow(ctx, how, identities, row); {
		case err == nil:
			locked = append(locked, int32(row))
		case !errors.Is(err, locks.ErrTaken):
			return nil, err
		}
	}
	return b.Keep(locked), nil
}

// lockRow locks a candidate's row in each table. If one is to be skipped, it keeps none and returns ErrTaken.
func (t *Txn) lockRow(ctx context.Context, how []RowLock, identities []*keyed, row int) error {
	mark := t.locks.Mark()
	for i, l := range how {
		err := t.manager.locks.Lock(ctx, t.locks, l.Table.ID, identities[i].value(row), l.Mode, t.timeout(l.Patience))
		if errors.Is(err, locks.ErrTaken) && l.Patience == Refuse {
			return pgerr.New(pgerr.LockNotAvailable, "could not obtain lock on row in relation %q", l.Table.Name)
		}
		if err != nil {
			t.manager.locks.ReleaseSince(t.locks, mark)
			return err
		}
	}
	return nil
}

// checkLocked checks that rows which are now locked are still as they were read.
func (t *Txn) checkLocked(how []RowLock, locked []*batch.Batch, read uint64) error {
	latest, err := t.Now()
	if err != nil {
		return err
	}
	defer latest.Release()
	if latest.Epoch() == read {
		return nil
	}
	for _, l := range how {
		same := bytes.Equal
		if l.Mode == locks.ForKeyShare {
			// The lock lets other columns change, so a busy row might never be found unchanged.
			keys := latest.Catalog.UniqueKeys(l.Table)
			same = func(stored, read []byte) bool {
				return stored != nil && sameKeys(keys, decodeRow(l.Table, stored), decodeRow(l.Table, read))
			}
		}
		rows := make([]*keyed, len(locked))
		for i, b := range locked {
			rows[i] = keyRows(identity(l.Table), b.Pick(l.Columns))
		}
		if err := t.checkSame(t.Rows(latest.Snapshot, l.Table), rows, same); err != nil {
			return err
		}
	}
	return nil
}

func decodeRow(table *catalog.Object, row []byte) *batch.Batch {
	return batch.New(1, batch.DecodeRows([][]byte{row}, table.Kinds(), nil)...)
}
