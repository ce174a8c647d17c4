package storage

import "sync"

// The debt that may stand is a debtShare of the committed bytes, and a margin.
const debtShare, debtMargin = 8, 192 << 20

// debt is the garbage that merges have made and the janitor has not yet given back. Writers that outran it would fill
// any disk, so they wait while it is too large, but only for a janitor that is at work: none waits for an old snapshot.
type debt struct {
	// overdue is signalled when the janitor should not wait for its next tick.
	overdue chan struct{}

	mu          sync.Mutex
	repaid      sync.Cond
	owed, limit int64
	// repaying is set while the janitor works, and pinned is then what it has to leave.
	repaying bool
	pinned   int64
}

func (d *debt) init() { d.overdue, d.repaid.L, d.limit = make(chan struct{}, 1), &d.mu, debtMargin }

func (d *debt) incur(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.owed += bytes; bytes > 0 && d.owed > d.limit {
		signal(d.overdue)
	}
}

// repay is called when a sweep begins, and returns what to call when its space is back.
func (d *debt) repay(pinned, committed int64) (done func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.repaying, d.pinned, d.limit = true, pinned, committed/debtShare+debtMargin
	payment := max(d.owed-pinned, 0)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.repaying, d.owed = false, d.owed-payment
		d.repaid.Broadcast()
	}
}

func (d *debt) awaitRoom() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for d.repaying && d.owed-d.pinned > d.limit {
		d.repaid.Wait()
	}
}
