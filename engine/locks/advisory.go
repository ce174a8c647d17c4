package locks

import (
	"context"
	"time"
)

// Advisory is a lock whose meaning is up to the application. Its Key must not be empty.
type Advisory struct {
	Database uint64
	Key      string
	Mode     Mode
}

func (a Advisory) claim(lasts bool) claim { return claim{name{a.Database, a.Key}, a.Mode, lasts} }

// LockAdvisory takes a lock for the transaction or, if it lasts, until it has been unlocked as often as it was taken.
func (m *Manager) LockAdvisory(ctx context.Context, o *Owner, a Advisory, lasts bool, timeout time.Duration) error {
	if o.lasting == nil {
		o.lasting = map[claim]int{}
	}
	return m.acquire(ctx, o, a.claim(lasts), timeout)
}

// Unlock undoes one taking of a lock that lasts, and reports whether there was any.
func (m *Manager) Unlock(o *Owner, a Advisory) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := a.claim(true)
	count := o.lasting[c]
	if count > 1 {
		o.lasting[c]--
	} else if count == 1 {
		delete(o.lasting, c)
		m.giveUp(o, c)
	}
	return count > 0
}

// UnlockAll gives up all the locks that last.
func (m *Manager) UnlockAll(o *Owner) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for c := range o.lasting {
		m.giveUp(o, c)
	}
	o.lasting = nil
}
