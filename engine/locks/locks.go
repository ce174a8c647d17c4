// Package locks gives sessions locks on rows, key values, tables and numbers of their own choice, and finds deadlocks.
//
// A request waits for the holders that it conflicts with, and for such requests ahead of it, so that none starves.
// Each wait first looks for a cycle, and the one that would close it fails at once.
package locks

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Manager holds the locks of all sessions. The zero value is ready, and safe for concurrent use.
type Manager struct {
	mu    sync.Mutex
	held  map[name]*lock
	bulks []*bulk
	waits uint64
}

type name struct {
	// object is a table or index, or the database of an advisory lock.
	object uint64
	// key is empty in the lock on a whole table.
	key string
}

type lock struct {
	holders []holder
	waiters []*Owner
	// only spares a lock with one holder a second allocation.
	only [1]holder
}

// holder is the modes in which an owner has a lock, for its transaction and for its session.
type holder struct {
	owner          *Owner
	modes, lasting modes
}

// claim is a lock in one mode.
type claim struct {
	name
	mode Mode
	// lasts says that it outlives the transaction.
	lasts bool
}

// Owner is one session's locks. The zero value holds none.
type Owner struct {
	// held and bulks are the transaction's, in the order taken.
	held  []claim
	bulks []*bulk
	// lasting counts how often the session has taken each of its own.
	lasting map[claim]int
	wait    *wait
	// deputy is the session whose work this one is waiting for, if any.
	deputy *Owner
}

// wait is a claim in a lock's queue.
type wait struct {
	claim
	lock *lock
	// overtakes lets it pass those ahead of it.
	overtakes bool
	granted   chan struct{}
}

// NoWait, as a timeout, makes a request that would have to wait fail with ErrTaken. Zero waits for ever.
const NoWait time.Duration = -1

// ErrTaken is the answer to a request that may not wait.
var ErrTaken = pgerr.New(pgerr.LockNotAvailable, "could not obtain lock")

var errTimeout = pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")

// Lock takes the lock on a key of a table or index.
func (m *Manager) Lock(
	ctx context.Context, o *Owner, table uint64, key []byte, mode Mode, timeout time.Duration,
) error {
	return m.acquire(ctx, o, claim{name: name{table, string(key)}, mode: mode}, timeout)
}

// LockTable takes the lock on a whole table, which is independent of those on its keys.
func (m *Manager) LockTable(ctx context.Context, o *Owner, table uint64, mode Mode, timeout time.Duration) error {
	return m.Lock(ctx, o, table, nil, mode, timeout)
}

// Await waits until it could have a lock, without keeping it.
func (m *Manager) Await(
	ctx context.Context, o *Owner, table uint64, key []byte, mode Mode, timeout time.Duration,
) error {
	defer m.ReleaseSince(o, o.Mark())
	return m.Lock(ctx, o, table, key, mode, timeout)
}

func (m *Manager) acquire(ctx context.Context, o *Owner, c claim, timeout time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, err := m.take(ctx, o, c, timeout)
	return err
}

// take is acquire for a caller that holds mu, which it lets go of while it waits. It reports whether the owner had the
// lock in no mode before.
func (m *Manager) take(ctx context.Context, o *Owner, c claim, timeout time.Duration) (isNew bool, _ error) {
	l := m.find(c.name)
	if l == nil {
		m.create(c.name).grant(o, c)
		return true, nil
	}
	// Those in the queue may be waiting for a holder, which so must not wait for them.
	isNew = l.holderOf(o) == nil
	request := wait{claim: c, lock: l, overtakes: !isNew}
	switch {
	case !request.isBlocked(o):
		l.grant(o, c)
		return isNew, nil
	case timeout == NoWait:
		return false, ErrTaken
	}
	return isNew, m.queue(ctx, o, request, timeout)
}

func (m *Manager) queue(ctx context.Context, o *Owner, request wait, timeout time.Duration) error {
	request.granted = make(chan struct{})
	o.wait, request.lock.waiters = &request, append(request.lock.waiters, o)
	if err := m.untangle(o); err != nil {
		m.withdraw(o)
		return err
	}
	if o.wait == nil {
		return nil
	}
	m.waits++
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	m.mu.Unlock()
	select {
	case <-request.granted:
	case <-ctx.Done():
	}
	m.mu.Lock()
	if o.wait == nil {
		return nil
	}
	m.withdraw(o)
	return context.Cause(ctx)
}

func (m *Manager) withdraw(o *Owner) {
	w := o.wait
	o.wait, w.lock.waiters = nil, slices.DeleteFunc(w.lock.waiters, func(other *Owner) bool { return other == o })
	m.handOn(w.name, w.lock)
}

func (m *Manager) create(n name) *lock {
	if m.held == nil {
		m.held = map[name]*lock{}
	}
	l := &lock{}
	l.holders, m.held[n] = l.only[:0], l
	return l
}

func (l *lock) holderOf(o *Owner) *holder {
	for i := range l.holders {
		if l.holders[i].owner == o {
			return &l.holders[i]
		}
	}
	return nil
}

// admit returns an owner's place among the holders, making one if need be.
func (l *lock) admit(o *Owner) *holder {
	if h := l.holderOf(o); h != nil {
		return h
	}
	l.holders = append(l.holders, holder{owner: o})
	return &l.holders[len(l.holders)-1]
}

func (l *lock) grant(o *Owner, c claim) {
	switch h := l.admit(o); {
	case c.lasts:
		h.lasting |= c.mode.set()
		o.lasting[c]++
	case !h.modes.cover(c.mode):
		h.modes |= c.mode.set()
		o.held = append(o.held, c)
	}
}

// Waits returns how many requests have had to wait.
func (m *Manager) Waits() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waits
}
