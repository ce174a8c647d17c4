package txn

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// A write leaves duties to the foreign keys of its table and to those that refer to it. They are done when the
// statement ends: first the actions, whose writes leave more, and then the checks that are not deferred.
//
// Whoever comes to refer to a row locks it FOR KEY SHARE, and whoever takes its key away has locked it FOR UPDATE. Each
// looks only then, and in the latest epoch, so the second to get the lock sees what the first has committed.

// constraintID identifies a foreign key.
type constraintID struct{ child, key catalog.ID }

func idOf(r catalog.Reference) constraintID { return constraintID{r.Child.ID, r.ID} }

// duty is some values of one foreign key, in the order of its columns.
type duty struct {
	constraintID
	parent catalog.ID
	// vacated says that the values have left the parent. Otherwise they have come into the child.
	vacated bool
	values  *batch.Batch
	// successors has what an update made of each vacated value. It is nil after a delete.
	successors *batch.Batch
	action     catalog.Action
	// deferrable and initiallyDeferred are the constraint's.
	deferrable, initiallyDeferred bool
}

func dutyTo(r catalog.Reference) duty {
	return duty{
		constraintID: idOf(r), parent: r.To, action: catalog.NoAction,
		deferrable: r.Deferrable, initiallyDeferred: r.InitiallyDeferred,
	}
}

// incur notes the duties of a change, under the definitions that its lock on the table has fixed.
func (t *Txn) incur(c Change) {
	for _, r := range t.changed.ReferencesTo(c.Table) {
		d, columns := dutyTo(r), r.ParentColumns()
		var old, next []*batch.Batch
		for i, b := range c.Removed {
			if b = b.Pick(columns); len(c.Added) > 0 {
				after := c.Added[i].Pick(columns)
				rows := differing(b, after)
				b, next = b.Keep(rows), append(next, after.Keep(rows))
			}
			old = append(old, b)
		}
		if d.vacated, d.values, d.action = true, concat(old), r.OnDelete; next != nil {
			d.successors, d.action = concat(next), r.OnUpdate
		}
		t.owe(d)
	}
	for _, r := range t.changed.ReferencesFrom(c.Table) {
		for i, b := range c.Added {
			d := dutyTo(r)
			if d.values = b.Pick(r.Columns); i < len(c.Removed) {
				d.values = d.values.Keep(differing(c.Removed[i].Pick(r.Columns), d.values))
			}
			t.owe(d)
		}
	}
}

func (t *Txn) owe(d duty) {
	if d.values != nil && d.values.Len() > 0 {
		t.duties = append(t.duties, d)
	}
}

// differing returns the rows in which two batches differ.
func differing(a, b *batch.Batch) (rows []int32) {
	var left, right batch.Packed
	left.EncodeRows(a.Columns, a.Len())
	right.EncodeRows(b.Columns, b.Len())
	for row := range a.Len() {
		if !bytes.Equal(left.At(row), right.At(row)) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// concat returns nil for no batches.
func concat(batches []*batch.Batch) *batch.Batch {
	if len(batches) == 0 {
		return nil
	}
	kinds := make([]types.Kind, len(batches[0].Columns))
	for i, v := range batches[0].Columns {
		kinds[i] = v.Kind
	}
	return batch.Concat(kinds, batches)
}

// Upkeep is what the actions of foreign keys need of a statement.
type Upkeep struct {
	Env *expr.Env
	// Rewrite returns what an action makes of rows of the child. After an update, each has the new key on its right.
	Rewrite func(r catalog.Reference, deleted bool, rows *batch.Batch) (*batch.Batch, error)
	// Charge is told the size of the rows that an action is about to change.
	Charge func(bytes int) error
}

// HasDuties reports whether the statement's writes call for Enforce.
func (t *Txn) HasDuties() bool { return len(t.duties) > 0 }

// maxKeyUpdates stops keys that cascade into each other from trading values for ever.
const maxKeyUpdates = 1000

// Enforce does the duties of a statement that has written all its rows.
func (t *Txn) Enforce(ctx context.Context, u Upkeep) error {
	var checks []duty
	for updates := 0; len(t.duties) > 0; {
		round := t.duties
		t.duties = nil
		if slices.ContainsFunc(round, func(d duty) bool { return d.successors != nil }) {
			updates++
		}
		if updates > maxKeyUpdates {
			return pgerr.New(pgerr.StatementTooComplex, "updates of keys cascade more than %d deep", maxKeyUpdates)
		}
		for _, d := range round {
			if d.action == catalog.NoAction {
				checks = append(checks, d)
				continue
			}
			if err := t.act(ctx, d, u); err != nil {
				return err
			}
			if d.action == catalog.SetDefault {
				// The default may be the very value that has gone.
				d.deferrable = false
				checks = append(checks, d)
			}
		}
	}
	return t.checkOrDefer(ctx, u.Env, checks)
}

// link locks the table that a duty's write was not to, and returns the foreign key as it is then, or nil if it has been
// dropped.
func (t *Txn) link(ctx context.Context, d duty, mode locks.Mode, env *expr.Env) (*link, error) {
	other := d.parent
	if d.vacated {
		other = d.child
	}
	if err := t.manager.locks.LockTable(ctx, t.locks, other, mode, t.LockTimeout); err != nil {
		return nil, err
	}
	latest, err := t.Now()
	if err != nil {
		return nil, err
	}
	defer latest.Release()
	if child := latest.Catalog.Object(d.child); child != nil {
		for _, r := range latest.Catalog.ReferencesFrom(child) {
			if r.ID == d.key {
				return &link{t, r, env}, context.Cause(ctx)
			}
		}
	}
	return nil, nil
}

// act applies an action other than NO ACTION.
func (t *Txn) act(ctx context.Context, d duty, u Upkeep) error {
	mode := locks.RowExclusive
	if d.action == catalog.Restrict {
		mode = locks.RowShare
	}
	l, err := t.link(ctx, d, mode, u.Env)
	if l == nil || err != nil {
		return err
	}
	if d.action == catalog.Restrict {
		return l.refuseChildren(ctx, d.values)
	}
	for {
		if err := l.changeChildren(ctx, d, u); !errors.Is(err, ErrOvertaken) {
			return err
		}
	}
}

func (l *link) changeChildren(ctx context.Context, d duty, u Upkeep) error {
	found, err := l.childrenOf(ctx, d.values, u.Charge)
	if err != nil || found.rows == nil {
		return err
	}
	c := Change{Table: l.Child, Read: found.epoch, Removed: found.rows, Env: u.Env}
	if l.txn.pinned != nil {
		// As in PostgreSQL, a repeatable transaction changes no row that it cannot see.
		if err := l.txn.MayRead(l.Child); err != nil {
			return err
		}
		seen := l.txn.Rows(l.txn.pinned.Snapshot, l.Child)
		if err := l.txn.checkUnchanged(seen, keyAll(identity(l.Child), found.rows)); err != nil {
			return err
		}
	}
	deleted := d.successors == nil
	for i := 0; i < len(found.rows) && (!deleted || d.action != catalog.Cascade); i++ {
		rows := found.rows[i]
		if !deleted {
			rows = batch.New(rows.Len(), slices.Concat(rows.Columns, d.successors.Take(found.parents[i]).Columns)...)
		}
		if rows, err = u.Rewrite(l.Reference, deleted, rows); err != nil {
			return err
		}
		c.Added = append(c.Added, rows)
	}
	return l.txn.Write(ctx, c)
}
