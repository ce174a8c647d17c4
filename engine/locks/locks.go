// Package locks gives transactions locks on rows, key values and tables, and finds deadlocks.
//
// A transaction waits for one lock at a time, so the wait-for graph is a set of chains, and a deadlock is
// found at once by following one. The transaction that would close the cycle is the one that fails.
package locks

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// Manager holds the locks of all transactions. The zero value is ready, and safe for concurrent use.
type Manager struct {
	mu    sync.Mutex
	held  map[name]*lock
	bulks []*bulk
	waits uint64
}

type name struct {
	table uint64
	key   string
	// writer is set in the lock that a transaction holds as one of the table's writers.
	writer *Owner
}

// lock is handed to its waiters in turn, so that none starves.
type lock struct {
	holder  *Owner
	waiters []*Owner
}

// Owner is one transaction's locks. The zero value holds none.
type Owner struct {
	held    []name
	bulks   []*bulk
	awaited *lock
	granted chan struct{}
}

var (
	errDeadlock = pgerr.New(pgerr.DeadlockDetected, "deadlock detected").
			Detailf("This transaction waits for a row whose holder, directly or not, waits for this one.").
			Hintf("Run the transaction again. Changing rows in a fixed order avoids deadlocks.")
	errTimeout = pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
)

// Lock takes the lock on a key of a table, waiting for at most the timeout unless that is zero.
func (m *Manager) Lock(ctx context.Context, o *Owner, table uint64, key []byte, timeout time.Duration) error {
	return m.acquire(ctx, o, name{table: table, key: string(key)}, timeout)
}

// Await waits until no other transaction holds a lock, without keeping it.
func (m *Manager) Await(ctx context.Context, o *Owner, table uint64, key []byte, timeout time.Duration) error {
	defer m.ReleaseSince(o, o.Mark())
	return m.Lock(ctx, o, table, key, timeout)
}

func (m *Manager) acquire(ctx context.Context, o *Owner, n name, timeout time.Duration) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.take(ctx, o, n, timeout)
}

// take is acquire for a caller that holds mu, which it lets go of while it waits.
func (m *Manager) take(ctx context.Context, o *Owner, n name, timeout time.Duration) error {
	wait, err := m.request(o, n)
	if !wait {
		return err
	}
	m.mu.Unlock()
	defer m.mu.Lock()
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer cancel()
	}
	select {
	case <-o.granted:
		return nil
	case <-ctx.Done():
		m.withdraw(o)
		return context.Cause(ctx)
	}
}

func (m *Manager) request(o *Owner, n name) (wait bool, _ error) {
	l := m.find(n)
	if l == nil {
		m.grant(o, n)
		return false, nil
	}
	if l.holder == o {
		return false, nil
	}
	for blocker := l.holder; blocker.awaited != nil; {
		if blocker = blocker.awaited.holder; blocker == o {
			return false, errDeadlock
		}
	}
	o.awaited, o.granted, l.waiters = l, make(chan struct{}), append(l.waiters, o)
	m.waits++
	return true, nil
}

// grant gives out a lock that nobody holds.
func (m *Manager) grant(o *Owner, n name) {
	m.create(o, n)
	o.held = append(o.held, n)
}

func (m *Manager) create(holder *Owner, n name) *lock {
	if m.held == nil {
		m.held = map[name]*lock{}
	}
	l := &lock{holder: holder}
	m.held[n] = l
	return l
}

// Waits returns how many requests have had to wait.
func (m *Manager) Waits() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.waits
}

func (m *Manager) withdraw(o *Owner) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if l := o.awaited; l != nil {
		l.waiters, o.awaited = slices.DeleteFunc(l.waiters, func(w *Owner) bool { return w == o }), nil
	}
}

// Release gives up all of a transaction's locks.
func (m *Manager) Release(o *Owner) {
	m.ReleaseSince(o, 0)
	if len(o.bulks) > 0 {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.releaseBulks(o)
	}
}

// Mark returns the present point in the order in which the owner takes its locks.
func (o *Owner) Mark() int { return len(o.held) }

// ReleaseSince gives up the locks that were taken after a Mark.
func (m *Manager) ReleaseSince(o *Owner, mark int) {
	if len(o.held) == mark {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.handOn(o.held[mark:])
	o.held = o.held[:mark]
}

// handOn gives each of some locks to its next waiter, or to nobody.
func (m *Manager) handOn(names []name) {
	for _, n := range names {
		l := m.held[n]
		if len(l.waiters) == 0 {
			delete(m.held, n)
			continue
		}
		next := l.waiters[0]
		l.holder, l.waiters, next.awaited, next.held = next, l.waiters[1:], nil, append(next.held, n)
		close(next.granted)
	}
	if len(m.held) == 0 && len(names) >= bulkKeys {
		// A map never shrinks, and a large transaction can have made it huge.
		m.held = nil
	}
}
