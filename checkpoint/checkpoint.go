// Package checkpoint is the epoch clock. It drives the dataflow a step at a time, decides when to cut an
// epoch, and commits operator state, relation contents, source positions, change logs and definitions
// together, so that readers and recovery see all of an epoch or none of it.
//
// One goroutine owns the dataflow, and serves requests between steps. Another commits the epoch last cut
// while the next is under way. The methods of Clock are safe for concurrent use.
package checkpoint

import (
	"context"
	"errors"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/history"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// Clock runs the dataflow over a store.
type Clock struct {
	store    *storage.Store
	sinks    *sinks
	mirrors  *mirrors
	claims   *claims
	history  *history.Keeper
	runs     runNotes
	activity *exec.Activity
	requests chan *request
	wake     chan struct{}
	stop     chan struct{}
	stopped  chan struct{}
	// closeErr is the outcome of the last commit, once stopped is closed.
	closeErr error

	mu sync.Mutex
	// An epoch's definitions must become visible at the instant that the store commits it, so they are
	// announced beforehand: upcoming holds from its epoch on, and current until then.
	current, upcoming *catalog.Catalog
	upcomingEpoch     uint64
}

// Moment is the database at one committed epoch.
type Moment struct {
	Catalog *catalog.Catalog
	*storage.Snapshot
}

// Write is a transaction's changes to one table.
type Write struct {
	Table   *catalog.Object
	Changes []*batch.Batch
	// Carried says that these are the committed rows of a table with a watermark, under the columns of its next version.
	Carried bool
	// Verdict is set by Commit.
	Verdict *exec.Verdict
}

// Start recovers what the configured store holds and starts the clock. It sets the configuration's Wake and
// History.
func Start(config exec.Config) (*Clock, error) {
	c := &Clock{
		store: config.Store, requests: make(chan *request), wake: make(chan struct{}, 1),
		stop: make(chan struct{}), stopped: make(chan struct{}),
		runs: runNotes{unsaved: map[uint64]string{}}, activity: config.Activity,
	}
	c.history = history.NewKeeper(config.Clock, c.nudge)
	config.Wake, config.History = c.nudge, c.history
	c.sinks = newSinks(config)
	c.mirrors = &mirrors{config: config, now: c.Now, running: map[catalog.ID]*mirror{}}
	var err error
	if c.current, err = loadCatalog(c.store); err != nil {
		return nil, err
	}
	c.store.ExplainDamage(c.explainDamage)
	stale, err := resumeTime(c.store, config.Clock)
	if err != nil {
		return nil, err
	}
	l := newLoop(c, config)
	l.recover()
	c.publish(catalog.Change{Added: c.current.All()})
	go l.run()
	c.claims = startClaims(c, config)
	if stale {
		if err := c.submit(context.Background(), &request{durable: true, begin: (*loop).storeTime}); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	return c, nil
}

// publish tells the outside world of the last commit, which made a change.
func (c *Clock) publish(change catalog.Change) {
	now := c.Now()
	defer now.Release()
	c.sinks.apply(change, now)
	c.mirrors.apply(change)
}

func (c *Clock) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Now returns the last committed epoch. The caller must Release it.
func (c *Clock) Now() Moment {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := Moment{c.current, c.store.Committed()}
	if c.upcoming != nil && now.Epoch() >= c.upcomingEpoch {
		now.Catalog = c.upcoming
	}
	return now
}

// Commit makes a transaction durable, and returns when it is in every view. New objects are first built
// hidden, which the context can cancel; then the writes and all changes of definitions go in one epoch.
func (c *Clock) Commit(ctx context.Context, change catalog.Change, writes []Write) error {
	return c.claims.around(ctx, change, func() error { return c.commitIfRoom(ctx, change, writes) })
}

func (c *Clock) commitIfRoom(ctx context.Context, change catalog.Change, writes []Write) error {
	if !addsData(change, writes) {
		// It may have shared its epoch with what filled the disk. The next is its own.
		if err := c.commit(ctx, change, nil); !pgerr.Is(err, pgerr.DiskFull) {
			return err
		}
	} else if err := c.store.Refusal(); err != nil {
		return err
	}
	return c.commit(ctx, change, writes)
}

func (c *Clock) commit(ctx context.Context, change catalog.Change, writes []Write) error {
	err := c.admit(ctx, change, writes)
	if err != nil {
		return err
	}
	for i := range writes {
		writes[i].Verdict = &exec.Verdict{}
	}
	hidden, err := exec.ToBuild(change)
	if err == nil && len(hidden) > 0 {
		var early []Write
		early, writes = earlyWrites(catalog.InOrder(change.Added), writes)
		err = c.submit(ctx, build(ctx, change, hidden, early))
	}
	if err == nil {
		// From here the outcome must be awaited, or the caller could not know it.
		err = c.submit(context.WithoutCancel(ctx), commit(change, hidden, writes))
	}
	if err != nil && len(hidden) > 0 {
		// Should this fail, recovery sweeps up instead.
		_ = c.submit(context.WithoutCancel(ctx), abandon(hidden))
	}
	return err
}

// CatchUp returns when everything that the sources have now is in the views. It leaves out those that are paused.
func (c *Clock) CatchUp(ctx context.Context, audience exec.Audience) error {
	c.hurry(ctx, runningSink.holdsInputs)
	return c.submit(ctx, catchUp(audience))
}

// Deliver returns when the sinks have delivered everything that has committed, but for those that a pause holds up.
func (c *Clock) Deliver(ctx context.Context, audience exec.Audience) error {
	c.mirrors.flush(ctx)
	return flush(ctx, audience, c.sinks.withLeaders(func(r runningSink) bool { return audience.Awaits(r.object) }))
}

// Profile returns the running plan of a relation, and what its nodes have done since it was started.
func (c *Clock) Profile(ctx context.Context, o *catalog.Object) (*physical.Node, physical.Profile, error) {
	var root *physical.Node
	var profile physical.Profile
	if err := c.submit(ctx, &request{begin: func(l *loop) (err error) {
		root, profile, err = l.flow.Profile(o)
		return err
	}}); err != nil {
		return nil, nil, err
	}
	return root, profile, nil
}

// SinkStatus returns how a sink is doing.
func (c *Clock) SinkStatus(id catalog.ID) sink.Status { return c.sinks.status(id) }

var errStopped = pgerr.New(pgerr.AdminShutdown, "the database is shutting down")

func (c *Clock) submit(ctx context.Context, r *request) error {
	r.done = make(chan error, 1)
	select {
	case c.requests <- r:
	case <-c.stopped:
		return errStopped
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close commits what is pending and stops. It leaves the store open.
func (c *Clock) Close() error {
	c.claims.stop()
	close(c.stop)
	if <-c.stopped; c.claims.config.Temporary {
		c.claims.releaseUnused(context.Background(), true)
	}
	return c.closeErr
}
