package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/millrace-db/millrace/connectors/flink"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// watch is what a driver has seen of its job since the process started.
type watch struct {
	job flink.Job
	// host is the cluster that had it.
	host *flink.Engine
	// asked is when that was, and changed when the job last began or ceased to run.
	asked, changed time.Time
	// heard is when its output last came, which can be before the cluster says that it runs.
	heard time.Time
	// failure is why the job last failed, until it has got over that. shortage is why it cannot be given a place.
	failure, shortage error
	// isStopping says that it has been asked to end, and isRestarting that the failure is its own, not a predecessor's.
	isStopping, isRestarting bool
	// After a job that ended unasked, the next waits until retry, which is longer each time.
	retry time.Time
	wait  time.Duration
	// stuck is since when turns have failed or slots been short, and failing since when there has been a failure.
	stuck, failing time.Time
}

func (w *watch) isRunning() bool { return w.job.IsRunning() || w.heard.After(w.changed) }

const (
	// askEvery is how often a job that runs is asked after.
	askEvery = time.Second
	// placingTime is how long it must wait to be short of slots.
	placingTime = 5 * time.Second
	longestWait = 30 * time.Second
)

// observe asks after a live job, and fences it if it has ended.
func (d *driver) observe(ctx context.Context) error {
	w := &d.watch
	if d.ledger.Phase != live || w.job.IsRunning() && !w.isStopping && time.Since(w.asked) < askEvery {
		return nil
	}
	job, err := d.engine.Job(ctx, d.ledger.jobID())
	if err != nil {
		w.job, w.changed = flink.Job{}, time.Now()
		return err
	}
	if job.IsRunning() != w.job.IsRunning() || w.changed.IsZero() {
		w.changed = time.Now()
	}
	if w.job, w.asked, w.shortage = job, time.Now(), nil; job.State == "" {
		d.recall()
	} else {
		w.host = d.engine
	}
	switch {
	case job.HasEnded():
		d.fence(ctx)
	case w.isStopping:
	case job.AwaitsSlots() && time.Since(w.changed) >= placingTime:
		// Free slots may be of no use to it. But a job that keeps failing is often seen here too.
		isOverdue := w.failure == nil && time.Since(w.changed) >= patience
		if cluster, err := d.engine.Overview(ctx); err == nil && (cluster.FreeSlots < job.Parallelism() || isOverdue) {
			w.shortage = pgerr.New(pgerr.ConfigurationLimitExceeded,
				"the job is waiting for slots: it needs %d, and the cluster has %d free of %d",
				job.Parallelism(), cluster.FreeSlots, cluster.Slots).Hintf("Add TaskManagers, or lower its parallelism.")
		}
	case !job.IsRunning() || w.isRestarting:
		if cause := d.engine.Setback(ctx, d.ledger.jobID()); cause != nil {
			w.failure, w.isRestarting = fmt.Errorf("the job is restarting after %w", cause), true
		} else if w.isRestarting {
			w.failure, w.isRestarting = nil, false
		}
	}
	return nil
}

var endings = map[string]string{
	"": "the cluster has lost the job", "CANCELED": "the job was cancelled on the cluster",
	"FINISHED": "the job was stopped on the cluster", "FAILED": "the job has failed",
}

func (d *driver) fence(ctx context.Context) {
	w := &d.watch
	if !w.isStopping {
		if cause := d.engine.Setback(ctx, d.ledger.jobID()); cause != nil && w.job.State == "FAILED" {
			w.failure = fmt.Errorf("the job has failed with %w", cause)
		} else if w.failure == nil || w.job.State != "" { // One that was refused was never there to be lost.
			w.failure = errors.New(endings[w.job.State])
		}
		w.retry, w.wait = time.Now().Add(w.wait), min(2*w.wait+time.Second, longestWait)
	}
	d.ledger.Phase = fenced
}

// mustStop reports whether a live job is not as the definitions have it. A stop that has been asked for goes through.
func (d *driver) mustStop() bool {
	return d.ledger.Phase == live && (d.watch.isStopping || !d.isWanted() || d.ledger.Settings != d.settings)
}

func (d *driver) mayStart() bool {
	return d.ledger.Phase == idle && d.isWanted() && time.Now().After(d.watch.retry)
}

func (d *driver) isWanted() bool { return !d.object.HasPausedJob() && d.forbidden == nil }

// stop falls back on the last checkpoint where no savepoint can be had, which costs only some work done again.
func (d *driver) stop(ctx context.Context) error {
	w := &d.watch
	w.failure, w.shortage = nil, nil
	if w.isStopping = true; w.isRunning() {
		err := d.engine.Stop(ctx, d.identity, d.ledger.Epoch)
		if err == nil || pgerr.Is(err, pgerr.ConnectionFailure) {
			return err
		}
		d.Logger.Warn("cancelling a job without a savepoint", "object", d.object.String(), "error", err)
	}
	_ = d.engine.Cancel(ctx, d.ledger.jobID()) // It may be ending already. The next turn will see.
	return nil
}

func (d *driver) deploy(ctx context.Context) error {
	l := d.ledger
	// No epoch is spent on a cluster that is down.
	if _, err := d.engine.Overview(ctx); err != nil {
		return err
	}
	if id, err := d.folder.Identify(l.Restore.Path); err != nil || id != l.Restore.ID {
		return cmp.Or[error](err, errLostCheckpoint)
	}
	l.Phase, l.Settings = live, d.settings
	if err := d.commit(); err != nil {
		return err
	}
	deployment, w := d.deployment, &d.watch
	deployment.Epoch, deployment.Restore, w.host = l.Epoch, l.Restore.Path, d.engine
	if err := d.engine.Run(ctx, deployment); err != nil {
		w.failure = fmt.Errorf("the job could not be started: %w", err)
	}
	w.job, w.changed, w.isStopping, w.isRestarting = flink.Job{}, time.Now(), false, false
	return nil
}
