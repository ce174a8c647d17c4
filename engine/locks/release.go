package locks

import "slices"

// Mark is a point in the order in which a transaction takes its locks. The zero value is its start.
type Mark struct {
	held int
	// bulks has the number of keys in each.
	bulks []int
}

// Mark returns the present point.
func (o *Owner) Mark() Mark {
	mark := Mark{held: len(o.held)}
	for _, b := range o.bulks {
		mark.bulks = append(mark.bulks, b.keys.Len())
	}
	return mark
}

// Equal reports whether no lock was taken between two points.
func (m Mark) Equal(other Mark) bool {
	return m.held == other.held && slices.Equal(m.bulks, other.bulks)
}

// Release gives up all the locks of the owner's transaction.
func (m *Manager) Release(o *Owner) { m.ReleaseSince(o, Mark{}) }

// ReleaseSince gives up the locks that the transaction took after a Mark.
func (m *Manager) ReleaseSince(o *Owner, mark Mark) {
	if len(o.held) <= mark.held && len(o.bulks) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	released := o.held[mark.held:]
	for _, c := range released {
		m.giveUp(o, c)
	}
	o.held = o.held[:mark.held]
	m.releaseBulks(o, mark.bulks)
	// Neither a slice nor a map ever shrinks, and a large transaction can have made them huge.
	if len(released) >= bulkKeys {
		o.held = slices.Clone(o.held)
		if len(m.held) == 0 {
			m.held = nil
		}
	}
}

func (m *Manager) giveUp(o *Owner, c claim) {
	l := m.held[c.name]
	if h := l.holderOf(o); c.lasts {
		h.lasting &^= c.mode.set()
	} else {
		h.modes &^= c.mode.set()
	}
	l.holders = slices.DeleteFunc(l.holders, func(h holder) bool { return h.modes|h.lasting == 0 })
	m.handOn(c.name, l)
}

// handOn gives a lock to each waiter that nothing blocks any more, and forgets it if nobody has it.
func (m *Manager) handOn(n name, l *lock) {
	for i := 0; i < len(l.waiters); {
		next := l.waiters[i]
		if next.wait.isBlocked(next) {
			i++
			continue
		}
		l.waiters = slices.Delete(l.waiters, i, i+1)
		l.grant(next, next.wait.claim)
		close(next.wait.granted)
		next.wait = nil
	}
	if len(l.holders) == 0 {
		delete(m.held, n)
	}
}

// InTransaction reports whether the owner holds any lock that ends with its transaction.
func (o *Owner) InTransaction() bool { return len(o.held)+len(o.bulks) > 0 }
