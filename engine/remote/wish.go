package remote

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/source"
)

const (
	// patience is how long a statement waits when somebody has to act, as when the cluster is down or out of slots.
	patience = 15 * time.Second
	// recoveryTime is how long it waits for a job that has failed to run again.
	recoveryTime = 2 * time.Minute
)

// Ending is how far a bounded run has come to its end.
type Ending struct {
	// Sources closes the windows that wait for those, and Tables all the others too.
	Sources, Tables bool
}

// wish is what a statement waits for: that the job is as its definition has it and, if there are rounds, that the view
// has caught up. That takes a second round where windows wait, since what the first reads moves the watermarks.
type wish struct {
	ctx context.Context
	Ending
	catchesUp bool
	rounds    int
	// goal is the inputs as they were offered when the round began, or nil if it has yet to.
	goal []progress
	done chan error
}

func (w *wish) needsGoal() bool { return w.catchesUp && w.goal == nil }
func (w *wish) isClosing() bool { return w.needsGoal() && w.rounds > 0 && w.Sources }

func (w *wish) aim(l *ledger) {
	if w.needsGoal() {
		w.goal = slices.Clone(l.Inputs)
		for i := range w.goal {
			w.goal[i].Files = slices.Clone(w.goal[i].Files)
		}
	}
}

// isGranted moves the wish on to its next round, if it has one.
func (d *driver) isGranted(w *wish, s Status) bool {
	if !w.catchesUp || d.object.HasPausedJob() {
		return s.State == Running || s.State == Paused
	}
	for number, goal := range w.goal {
		// Held files may end in a part of a line, which the job will not read until they are looked at again.
		if in := d.inputs()[number]; !d.isHeld(in) && !d.ledger.Inputs[number].hasReached(goal, in) {
			return false
		}
	}
	if w.goal == nil {
		return false
	}
	if w.rounds++; w.rounds == 1 && slices.ContainsFunc(d.inputs(), script.Input.IsClocked) {
		w.goal, d.hasMore = nil, true
	}
	return w.goal != nil
}

func (p *progress) hasReached(goal progress, in script.Input) bool {
	isUnread := func(wanted followedFile) bool {
		f := p.file(wanted.Number)
		return f != nil && f.Offset < wanted.Size
	}
	awaitsWatermark := in.Reader == script.Files && in.IsClocked() && goal.Watermark != source.NoWatermark &&
		(p.Passed == nil || slices.Min(p.Passed) < goal.Watermark)
	return p.Read >= goal.Written && !slices.ContainsFunc(goal.Files, isUnread) && !awaitsWatermark
}

// answer tells those whose wishes have been granted, or will not be soon. A sound turn has committed its ledger.
func (d *driver) answer(s Status, isSound bool) {
	hasLasted := func(since time.Time, limit time.Duration) bool { return !since.IsZero() && time.Since(since) > limit }
	isHopeless := hasLasted(d.watch.stuck, patience) || hasLasted(d.watch.failing, recoveryTime)
	d.wishes = slices.DeleteFunc(d.wishes, func(w *wish) bool {
		switch {
		case isSound && d.object != nil && d.isGranted(w, s):
			w.done <- nil
		case isHopeless:
			w.done <- s.Err
		default:
			return w.ctx.Err() != nil
		}
		return true
	})
}

// await returns nil too if the view is gone, once its job is.
func (f *Fleet) await(ctx context.Context, o *catalog.Object, w *wish) error {
	w.ctx, w.done = ctx, make(chan error, 1)
	d := f.driverOf(o.Remote.Identity, o.ID)
	for asked := d.asked; ; asked = nil {
		select {
		case asked <- w:
		case err := <-w.done:
			return err
		case <-d.done:
			return f.life.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Settle returns when the jobs of some views and sinks run, are paused or are gone, as their definitions now ask.
func (f *Fleet) Settle(ctx context.Context, objects []*catalog.Object) error {
	var all errgroup.Group
	for _, o := range objects {
		all.Go(func() error { return blame(ctx, exec.Everyone, o, f.await(ctx, o, &wish{})) })
	}
	return all.Wait()
}

// CatchUp returns when the remote views and sinks that an audience awaits hold all that their inputs have now. It
// leaves out those that are paused, and what Flink reads from Kafka.
func (f *Fleet) CatchUp(ctx context.Context, audience exec.Audience, ending Ending) error {
	c, caughtUp := f.catalog(), map[catalog.ID]chan struct{}{}
	all, ctx := errgroup.WithContext(ctx)
	for _, o := range attached(c) {
		if o.HasPausedJob() || !audience.Awaits(o) && !slices.ContainsFunc(c.Dependents(o), audience.Awaits) {
			continue
		}
		var before []chan struct{}
		for _, input := range c.Upstream(o) {
			if done := caughtUp[input.ID]; done != nil {
				before = append(before, done)
			}
		}
		done := make(chan struct{})
		caughtUp[o.ID] = done
		all.Go(func() error {
			defer close(done)
			for _, input := range before {
				<-input
			}
			return blame(ctx, audience, o, f.await(ctx, o, &wish{Ending: ending, catchesUp: true}))
		})
	}
	return all.Wait()
}

func blame(ctx context.Context, audience exec.Audience, o *catalog.Object, cause error) error {
	if cause == nil || ctx.Err() != nil {
		return cause
	}
	return exec.BlameBefore(audience, o, cause)
}
