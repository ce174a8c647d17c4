package remote

import (
	"cmp"
	"context"
	"errors"
)

// errRetired ends a driver that has cleared away its job.
var errRetired = errors.New("the job is gone")

// retire clears away the job of a view that is gone.
func (d *driver) retire(ctx context.Context) error {
	if !d.isBehind {
		d.recall()
		job, err := d.engine.Job(ctx, d.ledger.jobID())
		if err == nil && !job.HasEnded() {
			_ = d.engine.Cancel(ctx, d.ledger.jobID()) // It may be ending already. The next turn will see.
		}
		// Even a job that cannot be reached then ends.
		if err := cmp.Or(d.folder.Withdraw(), err); err != nil || !job.HasEnded() {
			return err
		}
		if err := d.folder.Remove(); err != nil {
			return err
		}
	}
	return cmp.Or(d.Clock.Record(d.newExchange()), errRetired)
}

// recall cancels a job where it was last seen, in case the connection has since been turned to another cluster. One
// that runs would end itself, but not one that waits for slots. That cluster may well be down, so nothing waits for it.
func (d *driver) recall() {
	if host, id := d.watch.host, d.ledger.jobID(); host != nil {
		d.watch.host = nil
		d.running.Go(func() { _ = host.Cancel(d.life, id) })
	}
}

// abandon makes a last try at a job that could not be retired in time, if the store will not be opened again. One that
// cannot be reached ends itself when it finds its folder gone.
func (d *driver) abandon() {
	if !d.disowned.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	d.disconnect()
	d.ledger = nil
	_, err := d.begin(ctx)
	if err == nil {
		err = d.folder.Remove()
		_ = d.engine.Cancel(ctx, d.ledger.jobID()) // It may never have been submitted.
	}
	if err != nil && !errors.Is(err, errRetired) {
		d.Logger.Warn("could not remove a job's staging folder", "deployment", d.identity, "error", err)
	}
}
