package checkpoint

import (
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/storage"
)

// loop is the goroutine that owns the dataflow.
type loop struct {
	*Clock
	config exec.Config
	flow   *exec.Dataflow
	// catalog holds the definitions as of the open epoch.
	catalog *catalog.Catalog
	open    *epoch
	// committed receives the outcome of the commit under way. It is nil if there is none.
	committed chan error

	// arrived requests have not begun, and active ones are not ready.
	arrived, active []*request
	// writes and harvests are for the next step.
	writes   []Write
	harvests []exec.Harvest
	// busy says that the last step may have left something to feed.
	busy    bool
	closing bool
	health  health
	room    room
	// setback is the failed commit that last took the dataflow back, if that is what did.
	setback error
	// broken is set by a request that has left the dataflow inconsistent.
	broken error
}

// epoch is what commits with the dataflow's own changes.
type epoch struct {
	change catalog.Change
	// pieces and dropped are for the store: marks on stopped views, and owners that are gone.
	pieces  []*storage.Piece
	dropped []catalog.ID
	waiters []*request
	// forced says that it must commit even if nothing else has changed, and runs has the records that it carries.
	forced bool
	runs   map[uint64]string
	// since is when the epoch was first seen to have changes.
	since time.Time
}

func newLoop(c *Clock, config exec.Config) *loop {
	return &loop{Clock: c, config: config, health: health{}}
}

func (l *loop) run() {
	for !l.closing {
		if err := l.flow.Supervise(l.turn); err != nil {
			l.rollBack(err)
		}
	}
	l.closeErr = l.shutDown()
	close(l.stopped)
}

// turn takes one step, and cuts an epoch if it is time.
func (l *loop) turn() error {
	if err := l.await(); err != nil {
		return err
	}
	l.checkRoom()
	if err := l.backfill(); err != nil {
		return err
	}
	if err := l.begin(); err != nil {
		return err
	}
	l.relieve()
	if err := l.step(); err != nil {
		return err
	}
	l.poll()
	switch s := l.situation(); {
	case s.shouldCut():
		return l.cut()
	case !s.dirty && !s.committing:
		l.open.release(nil)
	}
	return nil
}

// await gathers the requests that have arrived, first waiting for something to happen if there is no work.
func (l *loop) await() error {
	if !l.busy && len(l.arrived) == 0 && !l.flow.Backfilling() {
		var due <-chan time.Time
		if !l.open.since.IsZero() && l.committed == nil {
			due = time.After(time.Until(l.open.since.Add(epochLength)))
		}
		if l.room.refusal != nil {
			due = time.After(roomEvery)
		}
		if !l.flow.Dirty() {
			l.flow.Rest()
		}
		if err := l.sleep(due); err != nil {
			return err
		}
	}
	_, err := l.gather()
	return err
}

// sleep waits for a request, a source, the commit under way or the timer.
func (l *loop) sleep(timer <-chan time.Time) error {
	select {
	case r := <-l.requests:
		l.arrived = append(l.arrived, r)
	case err := <-l.committed:
		l.committed = nil
		return err
	case <-l.stop:
		l.closing = true
	case <-l.wake:
	case <-timer:
	case <-l.config.Clock.Alarm(l.flow.Due()):
	}
	return nil
}

// gather takes what has happened without waiting, and reports whether a statement needs the step to end.
func (l *loop) gather() (urgent bool, _ error) {
	for {
		select {
		case r := <-l.requests:
			l.arrived = append(l.arrived, r)
		case err := <-l.committed:
			if l.committed = nil; err != nil {
				return true, err
			}
		case <-l.stop:
			l.closing = true
			return true, nil
		default:
			return len(l.arrived) > 0 || len(l.open.waiters) > 0 && l.committed == nil, nil
		}
	}
}

// backfill takes a step for the new views that are reading tables and views.
func (l *loop) backfill() error {
	if !l.flow.Backfilling() {
		return nil
	}
	if l.flow.MustSeal() {
		if err := l.cut(); err != nil {
			return err
		}
	}
	if err := l.flow.Backfill(backfillLength); err != nil {
		return err
	}
	_, err := l.gather()
	return err
}

// begin starts the requests that have arrived. One that must open an epoch waits for a turn in which it is the first.
func (l *loop) begin() error {
	if len(l.arrived) > 0 && l.arrived[0].opening {
		if s := l.situation(); s.dirty || s.untidy {
			if err := l.cut(); err != nil {
				return err
			}
		}
	}
	for first := true; len(l.arrived) > 0 && l.broken == nil && (first || !l.arrived[0].opening); first = false {
		// It stays listed meanwhile, so that it is answered even if it panics.
		r := l.arrived[0]
		err := r.begin(l)
		if l.arrived = l.arrived[1:]; err != nil {
			r.answer(err)
		} else {
			l.active = append(l.active, r)
		}
	}
	err := l.broken
	l.broken = nil
	return err
}

func (l *loop) step() error {
	l.flow.Begin()
	hurried := len(l.writes)+len(l.harvests) > 0
	for _, w := range l.writes {
		for _, changes := range w.Changes {
			l.flow.Write(w.Table.ID, changes, w.Verdict)
			l.activity.Totals.Rows.Add(int64(changes.Len()))
		}
	}
	for _, h := range l.harvests {
		l.flow.Reap(h)
	}
	l.writes, l.harvests = nil, nil
	err := l.feed(hurried)
	// Even after an error the tasks must come to rest.
	if failure := l.flow.Barrier(); err == nil {
		err = failure
	}
	return err
}

// feed takes in what the sources have, until they have caught up, the step is full or a statement waits.
func (l *loop) feed(hurried bool) error {
	deadline := time.Now().Add(stepLength)
	if l.flow.Backfilling() {
		deadline = deadline.Add(-backfillLength)
	}
	for {
		if l.busy = l.flow.Feed(); hurried || !l.busy && !l.flow.Behind() || time.Now().After(deadline) {
			return nil
		}
		if !l.busy {
			if err := l.sleep(time.After(time.Until(deadline))); err != nil {
				return err
			}
			// The signal that a source is ready may have been taken, so the next step must look.
			l.busy = true
		}
		if urgent, err := l.gather(); urgent {
			return err
		}
	}
}

// poll moves on the requests that the step has satisfied.
func (l *loop) poll() {
	l.active = slices.DeleteFunc(l.active, func(r *request) bool {
		ready := true
		if r.ready != nil {
			ready, r.outcome = r.ready(l)
		}
		switch {
		case !ready:
		case r.durable:
			l.open.waiters = append(l.open.waiters, r)
		default:
			r.answer(r.outcome)
		}
		return ready
	})
}

func (l *loop) situation() situation {
	s := situation{
		dirty:      l.flow.Dirty() || !l.open.change.Empty() || len(l.open.pieces) > 0 || l.open.forced,
		untidy:     len(l.open.dropped) > 0 || l.history.Untidy() || l.sinks.progressed.Load() || l.runs.fresh.Load(),
		awaited:    len(l.open.waiters) > 0,
		behind:     l.flow.Behind() || l.flow.Backfilling(),
		pressed:    l.flow.Pressed(),
		committing: l.committed != nil,
	}
	if l.open.since.IsZero() && (s.dirty || s.untidy) {
		l.open.since = time.Now()
	}
	s.age = time.Since(l.open.since)
	return s
}

func (l *loop) drop(objects []*catalog.Object) {
	for _, o := range slices.Backward(objects) {
		l.flow.Remove(o.ID)
		l.open.dropped = append(l.open.dropped, o.ID)
	}
}

// release answers the statements that wait for the epoch.
func (e *epoch) release(err error) {
	for _, r := range e.waiters {
		if err != nil {
			r.outcome = err
		}
		r.answer(r.outcome)
	}
	e.waiters = nil
}
