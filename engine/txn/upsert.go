package txn

import (
	"bytes"
	"context"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/engine/locks"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// OnConflict says what becomes of a proposed row whose value of a key is taken.
type OnConflict struct {
	// Arbitrates picks the keys that count. A clash on any other is an error, as ever.
	Arbitrates func(catalog.UniqueKey) bool
	// Update is nil for DO NOTHING. It is given the rows that are in the way, each with the proposed row on
	// its right, and returns the change to make to them.
	Update func(pairs *batch.Batch) (Change, error)
}

// Upsert is Write for INSERT ... ON CONFLICT. It returns the rows written, in the order proposed.
func (t *Txn) Upsert(ctx context.Context, c Change, on OnConflict) (written []*batch.Batch, _ error) {
	if len(c.Added) == 0 {
		return nil, nil
	}
	keys, err := t.enter(ctx, c.Table)
	if err != nil {
		return nil, err
	}
	if c.Added, err = t.number(c.Table, c.Added); err != nil {
		return nil, err
	}
	if err := c.checkRows(); err != nil {
		return nil, err
	}
	u := &upsert{Txn: t, Change: c, OnConflict: on, keys: keys}
	for _, proposed := range u.rounds(batch.Concat(c.Table.Kinds(), c.Added)) {
		rows, err := u.round(ctx, proposed)
		if err != nil {
			return nil, err
		}
		if rows.Len() > 0 {
			written = append(written, rows)
		}
	}
	return written, nil
}

// upsert is one run of INSERT ... ON CONFLICT.
type upsert struct {
	*Txn
	Change
	OnConflict
	keys []catalog.UniqueKey
	// touched holds the identities of the rows that the statement has written.
	touched valueSet
}

// rounds cuts the proposed rows wherever one must see what DO UPDATE made of an earlier one.
func (u *upsert) rounds(proposed *batch.Batch) (rounds []*batch.Batch) {
	if u.Update == nil {
		return []*batch.Batch{proposed}
	}
	arbiters, rows, start := u.arbitersOf(proposed), batch.AllRows(proposed.Len()), 0
	for row := range rows {
		if arbiters.repeat(row) {
			rounds, start = append(rounds, proposed.Take(rows[start:row])), row
			arbiters.forget()
		}
		arbiters.take(row)
	}
	return append(rounds, proposed.Keep(rows[start:]))
}

// round writes what it can of the proposed rows, and returns the rows written.
func (u *upsert) round(ctx context.Context, proposed *batch.Batch) (*batch.Batch, error) {
	v, err := u.settle(ctx, proposed)
	if err != nil {
		return nil, err
	}
	existing := u.decode(v.holders)
	u.noteRows(u.Table, existing)
	if u.pinned != nil {
		// PostgreSQL lets no row that a repeatable transaction cannot see decide what it does.
		err = u.checkUnchanged(u.Rows(u.pinned.Snapshot, u.Table), []*keyed{existing})
	}
	change, places := Change{Table: u.Table, Env: u.Env}, []int32(nil)
	if err == nil && u.Update != nil && existing.Len() > 0 {
		change, places, err = u.update(existing, proposed, v.blocked)
	}
	if err != nil {
		return nil, err
	}
	if change.Read = v.epoch; len(v.free) > 0 {
		change.Added = append(change.Added, proposed.Keep(v.free))
	}
	if err := u.Write(ctx, change); err != nil {
		return nil, err
	}
	written := inOrder(batch.Concat(u.Table.Kinds(), change.Added), append(places, v.free...))
	for _, id := range keyRows(identity(u.Table), written).all {
		u.touched.add(id)
	}
	return written, nil
}

var errTouchedTwice = pgerr.New(pgerr.CardinalityViolation,
	"ON CONFLICT DO UPDATE command cannot affect row a second time").
	Hintf("Propose each value of the key only once in a statement.")

// update applies DO UPDATE to the rows that are in the way of the blocked ones. It also returns, for each row
// of the change, the proposed row that caused it.
func (u *upsert) update(existing *keyed, proposed *batch.Batch, blocked []int32) (_ Change, causes []int32, _ error) {
	var numbers state.Keys
	for _, id := range existing.all {
		if _, first := numbers.Number(id, state.Hash(id)); !first || u.touched.has(id) {
			return Change{}, nil, errTouchedTwice
		}
	}
	pairs := batch.New(existing.Len(), slices.Concat(existing.Columns, proposed.Keep(blocked).Columns)...)
	change, err := u.Update(pairs)
	for _, b := range keyAll(identity(u.Table), change.Removed) {
		for _, id := range b.all {
			number, _ := numbers.Number(id, state.Hash(id))
			causes = append(causes, blocked[number])
		}
	}
	return change, causes, err
}

func inOrder(b *batch.Batch, places []int32) *batch.Batch {
	rows := slices.Clone(batch.AllRows(b.Len()))
	slices.SortFunc(rows, func(i, j int32) int { return int(places[i] - places[j]) })
	return b.Take(rows)
}

// verdict is the fate of each proposed row at one epoch. A row that is neither free nor blocked repeats a
// free one.
type verdict struct {
	epoch         uint64
	free, blocked []int32
	// holders has the encoded row that is in the way of each blocked one.
	holders [][]byte
}

// settle returns a verdict that no other transaction can overturn.
//
// It looks before it locks, so as to take a row's locks in the order that UPDATE does, the row first and its
// unique values next, and not deadlock with it. If a second look differs, it starts again.
func (u *upsert) settle(ctx context.Context, proposed *batch.Batch) (verdict, error) {
	mark := u.locks.Mark()
	guess, err := u.judge(proposed)
	for err == nil {
		if err := u.lockFor(ctx, guess, proposed); err != nil {
			return guess, err
		}
		if u.manager.epoch() == guess.epoch {
			break
		}
		previous := guess
		if guess, err = u.judge(proposed); u.needSameLocks(previous, guess) {
			break
		}
		u.manager.locks.ReleaseSince(u.locks, mark)
	}
	return guess, err
}

func (u *upsert) judge(proposed *batch.Batch) (verdict, error) {
	latest := u.manager.clock.Now()
	defer latest.Release()
	v, arbiters := verdict{epoch: latest.Epoch()}, u.arbitersOf(proposed)
	if err := arbiters.open(u.Txn, u.Table, latest.Snapshot); err != nil {
		return v, err
	}
	for row := range proposed.Len() {
		switch holder, err := arbiters.holder(row); {
		case err != nil:
			return v, err
		case holder != nil:
			v.blocked, v.holders = append(v.blocked, int32(row)), append(v.holders, holder)
		case !arbiters.repeat(row):
			arbiters.take(row)
			v.free = append(v.free, int32(row))
		}
	}
	return v, nil
}

// lockFor locks the rows in the way and the values of the free rows. It goes in the order proposed, so that
// clients who sort their rows never deadlock. DO NOTHING only waits for a row's writer, and keeps no lock.
func (u *upsert) lockFor(ctx context.Context, v verdict, proposed *batch.Batch) error {
	lockRow, mode, existing := u.manager.locks.Lock, locks.ForNoKeyUpdate, u.decode(v.holders)
	if u.Update == nil {
		lockRow, mode = u.manager.locks.Await, locks.ForShare
	}
	values := make([]*keyed, len(u.keys))
	for i, key := range u.keys {
		values[i] = keyRows(key, proposed)
	}
	var err error
	for row := 0; row < proposed.Len() && err == nil; row++ {
		if i, blocked := slices.BinarySearch(v.blocked, int32(row)); blocked {
			err = lockRow(ctx, u.locks, u.Table.ID, existing.value(i), mode, u.LockTimeout)
		} else if _, free := slices.BinarySearch(v.free, int32(row)); free {
			err = u.lockValues(ctx, values, row)
		}
	}
	return err
}

func (u *upsert) lockValues(ctx context.Context, values []*keyed, row int) error {
	for i, key := range u.keys {
		if value := values[i].value(row); value != nil {
			err := u.manager.locks.Lock(ctx, u.locks, key.Store.ID, value, locks.ForNoKeyUpdate, u.LockTimeout)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (u *upsert) needSameLocks(a, b verdict) bool {
	return slices.Equal(a.free, b.free) && slices.Equal(a.blocked, b.blocked) &&
		bytes.Equal(u.decode(a.holders).values.Data, u.decode(b.holders).values.Data)
}

// decode returns encoded rows of the table, with their identities.
func (u *upsert) decode(encoded [][]byte) *keyed {
	var rows relation.Gatherer
	for _, row := range encoded {
		rows.Add(row, 1)
	}
	return keyRows(identity(u.Table), rows.Batch(u.Table.Kinds(), nil))
}
