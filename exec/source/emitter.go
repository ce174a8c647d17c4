package source

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// emitter is the last stage of a Reader. It keeps deliveries to the rate, and holds back a run of failed records until
// that proves short. If it proves long, the emitter starts the other stages again from before the run.
type emitter struct {
	Config
	*Reader
	throttle endpoint.Throttle
	// sent is where the splits stand for the consumer, and answered is the last token that it has had an answer to.
	sent     Positions
	answered uint64
	// stalled is the split that stopped the last pass, until it has got beyond stalledAt or all has been read.
	stalled   string
	stalledAt int64
	// broken is set from a panic until something has been delivered again.
	broken  bool
	backoff endpoint.Backoff

	gauge *gauge
	// held has the deliveries of each split that have only failed records, and ready those that are about to be sent.
	held  map[string][]*Delivery
	ready []*Delivery
}

func (e *emitter) run(ctx context.Context) {
	e.sent = Positions{}
	maps.Copy(e.sent, e.From)
	for stall := e.pass(ctx); stall != nil; stall = e.pass(ctx) {
		if e.Once {
			stall.Synced = e.syncs.after(0)
		}
		if e.send(ctx, stall); e.Once || e.Until != nil || !e.rest(ctx) {
			break
		}
	}
	close(e.deliveries)
	if ctx.Err() == nil {
		e.Wake()
	}
}

// rest waits until the next pass is due, and reports whether there is to be one.
func (e *emitter) rest(ctx context.Context) bool {
	for due := time.After(e.backoff.Next()); e.syncs.after(e.answered) == 0; {
		select {
		case <-e.syncs.arrived:
		case <-due:
			return true
		case <-ctx.Done():
			return false
		}
	}
	return ctx.Err() == nil
}

// pass reads on from what has been sent. If a run of failures or a panic ends it, it returns the delivery that says so.
func (e *emitter) pass(ctx context.Context) (stall *Delivery) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c := e.Config
	c.From, e.gauge, e.held = e.sent, newGauge(e.sent), map[string][]*Delivery{}
	workers := max(c.Workers, 1)
	work, ordered := make(chan *job, workers), make(chan *job, 2*workers)
	for range workers {
		go decode(c, work)
	}
	s := newScheduler(c, e.syncs, work, ordered)
	s.answered = e.answered
	go s.run(ctx)
	for j := range ordered {
		if <-j.done; ctx.Err() != nil {
			continue
		}
		err := j.err
		if err == nil {
			err = fault.Call("a source", func() error { stall = e.emit(ctx, j); return nil })
		}
		if err != nil {
			e.ready, e.broken = nil, true
			stall = &Delivery{Err: pgerr.From(err), Synced: e.syncs.after(e.answered)}
		}
		if stall != nil {
			stop()
		}
	}
	return stall
}

// emit sends what a job lets through, and returns what pass does if that is to end.
func (e *emitter) emit(ctx context.Context, j *job) (stall *Delivery) {
	fault.Reach(fault.Emit, "")
	if err := e.admit(j); err != nil {
		stall, j.changes, j.caughtUp = &Delivery{Err: err, Synced: j.serving, Lag: j.lag}, nil, false
	}
	if !j.linked || stall != nil {
		e.sendReady(ctx, j)
	}
	return stall
}

// admit makes ready what a job lets through.
func (e *emitter) admit(j *job) error {
	for _, d := range j.deliveries {
		if d.Split != "" {
			if err := e.admitRecords(d); err != nil {
				return err
			}
			continue
		}
		if d.Synced != 0 && d.Err == nil {
			e.releaseAll()
		}
		e.ready = append(e.ready, d)
	}
	if e.release(j.drained...); j.caughtUp {
		e.releaseAll()
	}
	return nil
}

func (e *emitter) admitRecords(d *Delivery) error {
	held, before := e.held[d.Split], e.sent[d.Split].failures
	for _, earlier := range slices.Concat(e.ready[max(len(e.ready)-1, 0):], held) {
		if earlier.Split == d.Split {
			before = earlier.Position.failures
		}
	}
	if s := d.streaks; s.leading > 0 && before+s.leading >= e.Failures || s.longest > 0 && s.longest >= e.Failures {
		e.stalled, e.stalledAt = d.Split, d.Position.End
		return e.stall(append(held, d))
	}
	e.held[d.Split] = append(held, d)
	if d.Position.failures = d.streaks.trailing; d.streaks.unbroken {
		d.Position.failures += before
	}
	if !d.streaks.unbroken || d.Position.Offset == nil || d.streaks.leading == 0 && held == nil {
		e.release(d.Split)
	}
	return nil
}

// release lets go of the runs of some splits, which have ended short of the limit.
func (e *emitter) release(splits ...string) {
	for _, split := range splits {
		e.ready = append(e.ready, e.held[split]...)
		delete(e.held, split)
	}
}

func (e *emitter) releaseAll() {
	e.release(slices.Sorted(maps.Keys(e.held))...)
	if e.stalled != "" {
		e.ready, e.stalled = append([]*Delivery{{Recovered: true}}, e.ready...), ""
	}
}

// sendReady sends what is ready, and with the last of it the job's news.
func (e *emitter) sendReady(ctx context.Context, j *job) {
	if len(e.ready) == 0 && (j.changes != nil || j.caughtUp) {
		e.ready = append(e.ready, &Delivery{})
	}
	for i, d := range e.ready {
		var changes []change
		d.Linked = j.chunk != nil && j.chunk.Concludes && i < len(e.ready)-1
		if i == len(e.ready)-1 {
			changes, d.CaughtUp = j.changes, j.caughtUp
		}
		if d.Lag += j.lag; e.Column >= 0 {
			d.reading = e.gauge.read(d, changes)
		}
		if d.Batch != nil && e.Rate > 0 {
			d.CaughtUp = true
			_ = e.throttle.Admit(ctx, d.Batch.Len(), e.Rate) // send sees that the context has ended
		}
		e.send(ctx, d)
	}
	clear(e.ready)
	e.ready = e.ready[:0]
}

func (e *emitter) send(ctx context.Context, d *Delivery) {
	// Once one delivery has been dropped, no later one may get through.
	if ctx.Err() != nil {
		return
	}
	if d.Split != "" && d.Split == e.stalled && d.Batch != nil && e.stalledAt < d.Position.End {
		d.Recovered, e.stalled = true, ""
	}
	if e.broken && d.Err == nil && (d.Split != "" || d.Synced != 0 || d.CaughtUp) {
		d.Recovered, e.broken = e.stalled == "", false
	}
	if e.answered = max(e.answered, d.Synced); d.Position.Offset == nil {
		delete(e.sent, d.Split)
	} else {
		e.sent[d.Split] = d.Position
	}
	select {
	case e.deliveries <- d:
		e.Wake()
	case <-ctx.Done():
	}
}
