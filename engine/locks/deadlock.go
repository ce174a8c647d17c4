package locks

import (
	"slices"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var errDeadlock = pgerr.New(pgerr.DeadlockDetected, "deadlock detected").
	Detailf("This transaction waits for a lock whose holder, directly or not, waits for this one.").
	Hintf("Run the transaction again. Taking locks and changing rows in a fixed order avoids deadlocks.")

// Delegate says that an owner does nothing but wait for a deputy, until done is called, so that it is a deadlock if
// the deputy waits for the owner. The deputy must not be waiting yet.
func (m *Manager) Delegate(o, deputy *Owner) (done func()) {
	appoint := func(deputy *Owner) {
		m.mu.Lock()
		defer m.mu.Unlock()
		o.deputy = deputy
	}
	appoint(deputy)
	return func() { appoint(nil) }
}

// anyHolder reports whether a test holds for one of the holders that an owner's request conflicts with.
func (w *wait) anyHolder(o *Owner, test func(*Owner) bool) bool {
	for _, h := range w.lock.holders {
		if h.owner != o && (h.modes | h.lasting).conflictWith(w.mode) && test(h.owner) {
			return true
		}
	}
	return false
}

// anyAhead is anyHolder for the requests that come before it in the queue.
func (w *wait) anyAhead(o *Owner, test func(*Owner) bool) bool {
	if w.overtakes {
		return false
	}
	ahead := w.lock.waiters
	if place := slices.Index(ahead, o); place >= 0 {
		ahead = ahead[:place]
	}
	for _, other := range ahead {
		if other.wait.mode.set().conflictWith(w.mode) && test(other) {
			return true
		}
	}
	return false
}

func (w *wait) isBlocked(o *Owner) bool {
	anyone := func(*Owner) bool { return true }
	return w.anyHolder(o, anyone) || w.anyAhead(o, anyone)
}

// untangle breaks the cycles that an owner's new wait closes. One that passes through a place in a queue is no
// deadlock, since that waiter can overtake.
func (m *Manager) untangle(o *Owner) error {
	if (&search{target: o}).from(o) {
		return errDeadlock
	}
	for o.wait != nil {
		s := search{target: o, queues: true}
		if !s.from(o) {
			break
		}
		s.queued.overtakes = true
		m.handOn(s.queued.name, s.queued.lock)
	}
	return nil
}

// search looks for a chain of waits that leads to its target.
type search struct {
	target *Owner
	// queues lets the chain pass through places in queues, and queued is then one of those.
	queues bool
	queued *wait
	seen   map[*Owner]bool
}

func (s *search) from(o *Owner) bool {
	if o.deputy != nil {
		return s.reaches(o.deputy)
	}
	if o.wait == nil || s.seen[o] {
		return false
	}
	if s.seen == nil {
		s.seen = map[*Owner]bool{}
	}
	s.seen[o] = true
	if o.wait.anyHolder(o, s.reaches) {
		return true
	}
	if !s.queues || o != s.target && o.wait.repeats(s.target.wait) || !o.wait.anyAhead(o, s.reaches) {
		return false
	}
	s.queued = o.wait
	return true
}

func (s *search) reaches(o *Owner) bool { return o == s.target || s.from(o) }

// repeats reports whether the newest request waits behind all that w does, so that the search has them covered. This
// keeps a long queue for one row from costing its square.
func (w *wait) repeats(newest *wait) bool {
	return w.lock == newest.lock && w.mode == newest.mode && !newest.overtakes
}
