package checkpoint

import (
	"errors"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/rejects"
)

const (
	// A view or sink that fails this often, with less than failureMemory between, is stopped.
	maxFailures   = 3
	failureMemory = time.Minute
	// storeBackoff keeps a failing store, such as a full disk, from being tried in a tight loop.
	storeBackoff = 500 * time.Millisecond
)

// health remembers the failures of views and sinks.
type health map[catalog.ID]*failures

type failures struct {
	count int
	last  time.Time
	cause error
}

func (h health) record(f *exec.Failure) {
	if h[f.Object.ID] == nil || time.Since(h[f.Object.ID].last) > failureMemory {
		h[f.Object.ID] = &failures{}
	}
	*h[f.Object.ID] = failures{h[f.Object.ID].count + 1, time.Now(), f}
}

// recover builds the dataflow from the last commit. Nothing needs undoing, but for the collections of
// objects that were still hidden.
func (l *loop) recover() error {
	now := l.Now()
	defer now.Release()
	l.flow, l.catalog, l.open, l.writes, l.busy = exec.NewDataflow(l.config), now.Catalog, &epoch{}, nil, true
	l.flow.Catalog = now.Catalog
	catalog.PublishEnums(now.Catalog.All())
	l.sinks.strained.Store(true)
	for _, owner := range now.Owners() {
		if owner != catalog.Root && now.Catalog.Object(owner) == nil {
			l.open.dropped = append(l.open.dropped, owner)
		}
	}
	stopped := map[catalog.ID]error{}
	for _, o := range catalog.InOrder(now.Catalog.All()) {
		if err := rejects.Stopped(now.Snapshot, o); err != nil {
			stopped[o.ID] = err
			continue
		}
		cause := l.reasonToStop(o, stopped)
		if cause == nil {
			if err := l.flow.Resume(o); err != nil {
				l.flow.Close()
				return &exec.Failure{Object: o, Cause: err}
			}
			continue
		}
		l.config.Logger.Error("stopped", "object", o.String(), "cause", cause)
		reason := "after failing repeatedly: " + cause.Error()
		stopped[o.ID], l.open.pieces = cause, append(l.open.pieces, rejects.MarkStopped(o.ID, reason))
	}
	return nil
}

func (l *loop) reasonToStop(o *catalog.Object, stopped map[catalog.ID]error) error {
	if f := l.health[o.ID]; f != nil && f.count >= maxFailures {
		return f.cause
	}
	for _, input := range o.Inputs {
		if cause := stopped[input]; cause != nil {
			return cause
		}
	}
	return nil
}

// rollBack takes the dataflow back to the last commit. If a view or sink was at fault, the waiting
// requests begin again; otherwise they fail.
func (l *loop) rollBack(cause error) {
	l.config.Logger.Error("going back to the last commit", "cause", cause)
	// The commit under way is of a sound epoch. If it fails, it tells its own waiters.
	_ = l.awaitCommit()
	l.flow.Close()
	l.store.Rollback()
	l.arrived = l.takeRequests()
	if failure, ok := errors.AsType[*exec.Failure](
		cause,
	); ok &&
		(failure.Object.Kind != catalog.Table || failure.Object.IsDerived()) {
		l.health.record(failure)
	} else {
		l.failArrived(cause)
		time.Sleep(storeBackoff)
	}
	for err := l.recover(); err != nil && !l.closing; err = l.recover() {
		l.config.Logger.Error("cannot resume from the last commit", "cause", err)
		_ = l.sleep(time.After(storeBackoff)) // no commit is under way
		l.failArrived(err)
	}
}

func (l *loop) failArrived(err error) {
	for _, r := range l.arrived {
		r.done <- err
	}
	l.arrived = nil
}

// takeRequests returns every request that has not been answered, oldest first.
func (l *loop) takeRequests() []*request {
	all := slices.Concat(l.open.waiters, l.active, l.arrived)
	l.open.waiters, l.active, l.arrived = nil, nil, nil
	return all
}
