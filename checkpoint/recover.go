package checkpoint

import (
	"errors"
	"slices"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// storeBackoff keeps what no one object is to blame for, such as a failing disk, from being tried in a tight loop.
const storeBackoff = 250 * time.Millisecond

// recover builds the dataflow from the last commit. Nothing needs undoing, but for the collections of
// objects that were still hidden.
func (l *loop) recover() {
	now := l.Now()
	defer now.Release()
	l.flow, l.catalog, l.open, l.busy = exec.NewDataflow(l.config), now.Catalog, &epoch{}, true
	l.flow.Catalog, l.writes, l.harvests = now.Catalog, nil, nil
	catalog.PublishEnums(now.Catalog.All())
	l.sinks.strained.Store(true)
	for _, owner := range now.Owners() {
		if owner != catalog.Root && now.Catalog.Object(owner) == nil {
			l.open.dropped = append(l.open.dropped, owner)
		}
	}
	for _, o := range catalog.InOrder(now.Catalog.All()) {
		if cause := l.resume(o); cause != nil {
			l.freeze(o, cause, rejects.Stopped(now.Snapshot, o) != nil)
		}
	}
}

// resume returns why an object cannot go on, if it cannot.
func (l *loop) resume(o *catalog.Object) (cause error) {
	if cause = l.health.verdict(o.ID); cause != nil && o.Kind != catalog.Source {
		return cause
	}
	if cause = l.flow.CheckLookups(o); cause != nil {
		return cause
	}
	for failures := range maxFailures {
		time.Sleep(time.Duration(failures) * failurePause)
		if cause = l.flow.Supervise(func() error { return l.flow.Resume(o) }); cause == nil {
			return nil
		}
		l.flow.Remove(o.ID)
	}
	return cause
}

// freeze leaves an object as it is, so that the others can go on. A table or source misses nothing meanwhile, and is
// tried again at the next start. Anything else falls behind its inputs, and is marked.
func (l *loop) freeze(o *catalog.Object, cause error, marked bool) {
	if !marked {
		l.config.Logger.Error("stopped", "object", o.String(), "cause", cause)
	}
	if !marked && o.Kind != catalog.Table && o.Kind != catalog.Source {
		l.open.pieces = append(l.open.pieces, l.flow.MarkFailed(o, cause))
	}
	l.flow.Freeze(o, cause)
}

// rollBack takes the dataflow back to the last commit. The waiting requests begin again, unless one of them may be
// the cause.
func (l *loop) rollBack(cause error) {
	l.config.Logger.Error("going back to the last commit", "cause", cause)
	// The commit under way is of a sound epoch. If it fails, it tells its own waiters.
	_ = l.awaitCommit()
	l.flow.Close()
	l.store.Rollback()
	l.arrived, l.setback = l.takeRequests(), nil
	switch failure, ok := errors.AsType[*exec.Failure](cause); {
	case ok && l.failWritesTo(failure.Object, exec.Blame(failure.Object, failure.Cause)):
	case ok:
		time.Sleep(time.Duration(min(l.health.record(failure), maxFailures)) * failurePause)
	case errors.Is(cause, errCommit):
		l.setback = pgerr.From(cause)
		l.room.noteFailure(l.setback)
		time.Sleep(storeBackoff)
	default:
		l.failArrived(cause)
		time.Sleep(storeBackoff)
	}
	l.recover()
}

// failWritesTo fails the transactions that write to a table, and reports whether there were any.
func (l *loop) failWritesTo(table *catalog.Object, err error) (some bool) {
	l.arrived = slices.DeleteFunc(l.arrived, func(r *request) bool {
		writes := slices.ContainsFunc(r.writes, func(w Write) bool { return w.Table.ID == table.ID })
		if writes {
			r.answer(err)
		}
		some = some || writes
		return writes
	})
	return some
}

func (l *loop) failArrived(err error) {
	for _, r := range l.arrived {
		r.answer(err)
	}
	l.arrived = nil
}

// takeRequests returns every request that has not been answered, oldest first.
func (l *loop) takeRequests() []*request {
	all := slices.Concat(l.open.waiters, l.active, l.arrived)
	l.open.waiters, l.active, l.arrived = nil, nil, nil
	return all
}
