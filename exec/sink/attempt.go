package sink

import (
	"context"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/internal/fault"
)

// courier is the driver's goroutine, and what it alone uses.
type courier struct {
	*Driver
	destination destination
	backoff     endpoint.Backoff
	throttle    endpoint.Throttle
	// tried is the definition of the last attempt. After a failure it is not tried again until retry.
	tried *definition
	retry time.Time
	// offered is the last epoch that the destination can have been given, in this run or an earlier one.
	offered uint64
	// replaying says that the open destination has not been checked for more than that.
	replaying bool
	// rejoining says that the stored progress may still be that of a restored sink.
	rejoining bool
	// lastCommit is when the destination last committed.
	lastCommit time.Time
}

// attempt is one try at delivering the log up to and including an epoch.
type attempt struct {
	ctx     context.Context
	through uint64
	waiters []chan error
	// upstream lists what the sink is computed from.
	upstream []*catalog.Object
}

func (d *Driver) run(ctx context.Context, committed uint64) {
	defer close(d.stopped)
	c := &courier{Driver: d, offered: committed}
	defer c.destination.close()
	for ctx.Err() == nil {
		a, delay := c.begin(ctx)
		if a != nil {
			c.end(a, c.try(a))
			continue
		}
		var due <-chan time.Time
		if delay > 0 {
			due = time.After(delay)
		}
		select {
		case <-d.wake:
		case <-due:
		case <-ctx.Done():
		}
	}
}

// begin returns an attempt if one is due, or else how long it is until then, if that is known.
func (c *courier) begin(ctx context.Context) (*attempt, time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &attempt{through: c.committed, waiters: c.waiters, upstream: c.upstream}
	if c.waiters = nil; c.leader != nil {
		a.through = min(a.through, c.leader.reached.Load())
	}
	switch delay := c.delay(); {
	case c.definition.Paused:
		a.answer(nil)
		return nil, 0
	case a.waiters != nil:
	case c.err == nil && a.through <= c.reached.Load():
		return nil, 0
	case delay > 0:
		return nil, delay
	}
	a.ctx, c.interrupt = context.WithCancel(ctx)
	c.tried = c.definition
	return a, 0
}

// try delivers nothing while a view above the sink has failed, since the log is then not what the query gives.
func (c *courier) try(a *attempt) (err error) {
	defer fault.Contain("a sink", &err)
	committed := c.Store.Committed()
	err = rejects.FirstStopped(committed, a.upstream)
	if committed.Release(); err != nil {
		return err
	}
	return c.deliver(a)
}

// delay returns how long an attempt that nobody has asked for must wait.
func (c *courier) delay() time.Duration {
	if c.err != nil && c.tried == c.definition {
		return time.Until(c.retry)
	}
	if patient, ok := c.destination.Sink.(connectors.Patient); ok && c.err == nil && c.backlog > 0 && !c.isFull() {
		return time.Until(c.lastCommit.Add(patient.Patience()))
	}
	return 0
}

func (c *courier) end(a *attempt, err error) {
	if err != nil {
		c.destination.close()
	}
	interrupted := a.ctx.Err() != nil
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.interrupt(); interrupted {
		c.waiters = append(c.waiters, a.waiters...)
		return
	}
	if err = endpoint.Redact(c.tried.object.Connector, err); err == nil {
		c.backoff = endpoint.Backoff{}
		c.reached.Store(max(a.through, c.reached.Load()))
		for _, follower := range c.followers {
			follower.signal()
		}
	} else if c.retry = time.Now().Add(c.backoff.Next()); c.err == nil {
		c.Logger.Warn("a sink is failing", "sink", c.tried.object.Name, "error", err)
	}
	if (err == nil) != (c.err == nil) {
		defer c.Strained()
	}
	c.err = err
	a.answer(err)
}

func (a *attempt) answer(err error) {
	for _, waiter := range a.waiters {
		waiter <- err
	}
}

// IsPatient reports whether the sink keeps back what it could deliver, so that it should be flushed before it stops.
func (d *Driver) IsPatient() bool {
	d.mu.Lock()
	definition := d.definition
	d.mu.Unlock()
	if definition.err != nil {
		return false
	}
	sink, err := New(definition.object)
	patient, ok := sink.(connectors.Patient)
	return err == nil && ok && patient.Patience() > 0
}
