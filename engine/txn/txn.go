// Package txn is transactions. One holds its pending writes and its changes of definitions, and shows them
// to its own statements over a committed epoch, until Commit hands them to the clock.
//
// Writers lock the keys they touch until their epoch is readable. Under READ COMMITTED each statement
// takes a new epoch, and runs again if a row changed under it; REPEATABLE READ keeps one and fails instead.
// SERIALIZABLE also checks its reads at commit.
// Keys are checked in the latest epoch under all. TRUNCATE, ALTER TABLE and a new unique index lock a whole table.
package txn

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/locks"
)

// Manager is what all transactions share.
type Manager struct {
	clock   *checkpoint.Clock
	locks   locks.Manager
	flights flights

	mu sync.Mutex
	// rowNumbers holds the last number given to a row of each table that has no primary key.
	rowNumbers map[catalog.ID]int64
}

// NewManager returns a manager whose transactions commit to the clock.
func NewManager(clock *checkpoint.Clock) *Manager {
	return &Manager{clock: clock, rowNumbers: map[catalog.ID]int64{}}
}

// Locks returns the manager of the locks, some of which outlast transactions.
func (m *Manager) Locks() *locks.Manager { return &m.locks }

// LockWaits returns how often a transaction has had to wait for another.
func (m *Manager) LockWaits() uint64 { return m.locks.Waits() }

// epoch returns the number of the last committed epoch.
func (m *Manager) epoch() uint64 {
	now := m.clock.Now()
	defer now.Release()
	return now.Epoch()
}

// Txn is one transaction. It is not safe for concurrent use.
type Txn struct {
	manager *Manager
	// Repeatable, and with it Serializable, may be set until the first statement that reads.
	Repeatable, Serializable bool
	LockTimeout              time.Duration

	// pinned is the epoch of a repeatable transaction, once it has one.
	pinned *checkpoint.Moment
	locks  *locks.Owner
	tables []*pending
	reads  []*reading
	// duties are what the running statement owes to foreign keys.
	duties   []duty
	deferral deferral
	change   catalog.Change
	// changed is base with the change applied.
	base, changed *catalog.Catalog
}

// Begin starts a transaction in the session that owns some locks.
func (m *Manager) Begin(owner *locks.Owner) *Txn { return &Txn{manager: m, locks: owner} }

// Now returns what a statement that starts now sees. The caller must Release it.
func (t *Txn) Now() (now checkpoint.Moment, err error) {
	now = t.manager.clock.Now()
	if now.Catalog != t.base {
		if t.changed, err = now.Catalog.Apply(t.change); err != nil {
			now.Release()
			return now, err
		}
		t.base = now.Catalog
	}
	now.Catalog = t.changed
	return now, nil
}

// Base returns the committed catalog to which Now last applied the transaction's changes.
func (t *Txn) Base() *catalog.Catalog { return t.base }

// Pin is for a statement that reads rows: it gives a repeatable transaction the same epoch every time.
func (t *Txn) Pin(now *checkpoint.Moment) {
	if !t.Repeatable {
		return
	}
	if t.pinned == nil {
		t.pinned = &checkpoint.Moment{Catalog: now.Catalog, Snapshot: now.Retain()}
	}
	now.Release()
	now.Snapshot = t.pinned.Retain()
}

// Define adds to the transaction's changes of definitions. Writes follow their table's identifier, and go with it.
func (t *Txn) Define(change catalog.Change) {
	t.change, t.base = t.change.Then(change), nil
	t.tables = slices.DeleteFunc(t.tables, func(p *pending) bool {
		return withID(change.Dropped, p.Table.ID) != nil && withID(change.Added, p.Table.ID) == nil
	})
	for _, p := range t.tables {
		p.Table = cmp.Or(withID(change.Added, p.Table.ID), p.Table)
		for _, a := range change.Altered {
			if a.To.ID == p.Table.ID {
				p.Table = a.To
			}
		}
	}
}

func withID(objects []*catalog.Object, id catalog.ID) *catalog.Object {
	for _, o := range objects {
		if o.ID == id {
			return o
		}
	}
	return nil
}

// Creates reports whether an object is the transaction's own, and so not built yet.
func (t *Txn) Creates(o *catalog.Object) bool { return withID(t.change.Added, o.ID) != nil }

// Created returns the transaction's own objects. The caller must not change the list.
func (t *Txn) Created() []*catalog.Object { return t.change.Added }

// Change returns all that the transaction has done to definitions.
func (t *Txn) Change() catalog.Change { return t.change }

// Defines reports whether the transaction has changed any definition.
func (t *Txn) Defines() bool { return !t.change.Empty() }

// HasChanges reports whether it has anything to commit.
func (t *Txn) HasChanges() bool { return t.Defines() || len(t.tables) > 0 }

// Commit ends the transaction. Unless it fails, the changes are on disk and in every view, and it returns the writes
// with their verdicts.
func (t *Txn) Commit(ctx context.Context) ([]checkpoint.Write, error) {
	defer t.Rollback()
	// A table that every commit empties has no committed rows, so it is enough to add none.
	t.tables = slices.DeleteFunc(t.tables, func(p *pending) bool { return p.Table.OnCommit == catalog.DeleteRows })
	if !t.HasChanges() {
		return nil, nil
	}
	writes := make([]checkpoint.Write, len(t.tables))
	f := &flight{written: make([]catalog.ID, len(t.tables)), read: t.reads}
	for i, p := range t.tables {
		writes[i], f.written[i] = p.Write, p.Table.ID
		if p.carried > 0 {
			writes[i].Changes = p.Changes[p.carried:]
			writes = append(writes, checkpoint.Write{Table: p.Table, Changes: p.Changes[:p.carried], Carried: true})
		}
	}
	t.tables = nil
	earlier := t.manager.flights.takeOff(f, t.Serializable)
	defer t.manager.flights.land(f)
	if err := t.clearToCommit(ctx, earlier); err != nil {
		return nil, err
	}
	return writes, t.manager.clock.Commit(ctx, t.change, writes)
}

// Rollback ends the transaction, unless it has ended, and forgets its changes.
func (t *Txn) Rollback() {
	t.manager.locks.Release(t.locks)
	if t.pinned != nil {
		t.pinned.Release()
	}
	*t = Txn{manager: t.manager, locks: t.locks}
}
