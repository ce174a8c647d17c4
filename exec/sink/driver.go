package sink

import (
	"context"
	"encoding/binary"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/storage"
)

// Host is what all drivers share.
type Host struct {
	Store  *storage.Store
	Key    *secrets.Key
	Logger *slog.Logger
	// Progressed is called when a driver has progress to Seal, and Strained when its Status may have changed while its
	// backlog was too large. Neither may block.
	Progressed, Strained func()
}

// Driver delivers one sink's log on a goroutine of its own. Its methods are safe for concurrent use, and only Flush
// waits for the destination.
type Driver struct {
	Host
	id catalog.ID
	// reached is the last epoch that has been delivered, or had nothing to deliver.
	reached atomic.Uint64
	wake    chan struct{}
	cancel  context.CancelFunc
	stopped chan struct{}

	mu         sync.Mutex
	definition *definition
	upstream   []*catalog.Object
	// leader, unless it is nil, must have delivered an epoch before this driver does.
	leader    *Driver
	followers []*Driver
	// committed is the last epoch that the driver has been told of, and logged the last of those with changes.
	committed, logged uint64
	progress
	unsealed bool
	backlog  int64
	err      error
	// interrupt ends the attempt under way.
	interrupt context.CancelFunc
	// waiters are told the outcome of the next attempt to begin.
	waiters []chan error
}

// Start resumes the delivery of a committed sink, from its first Wake. It returns nil if the sink delivers nothing.
func Start(host Host, o *catalog.Object, r endpoint.Resolver) (*Driver, error) {
	if spec, err := endpoint.Spec(o); err != nil || spec.Discards {
		return nil, err
	}
	d := &Driver{
		Host: host, id: o.ID, wake: make(chan struct{}, 1), stopped: make(chan struct{}),
		definition: define(o, r), interrupt: func() {},
	}
	snapshot := host.Store.Committed()
	defer snapshot.Release()
	var err error
	if d.progress, err = loadProgress(snapshot, o.ID); err != nil {
		return nil, err
	}
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(context.Background())
	go d.run(ctx, snapshot.Epoch())
	return d, nil
}

// Follow says which driver, if any, must have delivered an epoch before this one does.
func (d *Driver) Follow(leader *Driver) {
	d.mu.Lock()
	changed := d.leader != leader
	d.leader = leader
	d.mu.Unlock()
	if changed && leader != nil {
		leader.mu.Lock()
		leader.followers = append(slices.DeleteFunc(leader.followers, (*Driver).hasStopped), d)
		leader.mu.Unlock()
	}
}

// Redefine follows a change to the sink, or to anything that it takes options from.
func (d *Driver) Redefine(o *catalog.Object, r endpoint.Resolver) {
	next := define(o, r)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.upstream = r.Catalog.Upstream(o)[1:]
	same := next.connectsAs(d.definition)
	if same && next.Limits == d.definition.Limits {
		return
	}
	if d.definition = next; next.Paused || !same {
		d.interrupt()
	}
	d.Strained()
}

// Wake tells the driver of an epoch that has committed.
func (d *Driver) Wake(committed *storage.Snapshot) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.committed = committed.Epoch()
	var backlog int64
	if last := committed.Read(relation.Collection(d.id, catalog.RowsSlot)).LastKey(); last != nil {
		// What has been delivered counts until it is purged, unless nothing else is left.
		if d.logged = binary.BigEndian.Uint64(last); d.logged >= d.next {
			backlog = committed.SlotBytes(d.id, catalog.RowsSlot, catalog.RowsSlot+1)
		}
	}
	d.setBacklog(backlog)
	d.signal()
}

func (d *Driver) signal() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

func (d *Driver) setBacklog(bytes int64) {
	wasFull := d.isFull()
	if d.backlog = bytes; wasFull != d.isFull() {
		d.Strained()
	}
}

func (d *Driver) isFull() bool { return d.backlog > d.definition.Backlog }

// Flush waits until all that is committed now has been delivered, as far as the leader has. It returns at once if the
// sink is paused, and otherwise tries the destination without delay.
func (d *Driver) Flush(ctx context.Context) error {
	outcome := make(chan error, 1)
	d.mu.Lock()
	if d.definition.Paused {
		d.mu.Unlock()
		return nil
	}
	d.waiters = append(d.waiters, outcome)
	d.mu.Unlock()
	d.signal()
	select {
	case err := <-outcome:
		return err
	case <-d.stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Status is how a sink is doing.
type Status struct {
	endpoint.Limits
	// Err says why it is failing.
	Err error
	// Ahead says that it has stopped for good, because its destination has changes that were not sent from here.
	Ahead bool
	// Waiting is the stored size of what is still to be delivered, and Full says that this is beyond the limit.
	Waiting int64
	Full    bool
	// Stuck says that it delivers nothing, because it or a sink that it comes after is paused or failing.
	Stuck bool
	// Delivered is the last epoch that the destination has, or 0.
	Delivered uint64
}

// Status returns how the sink is doing.
func (d *Driver) Status() Status {
	d.mu.Lock()
	s := Status{Limits: d.definition.Limits, Err: d.err, Waiting: d.backlog, Full: d.isFull()}
	s.Delivered = max(d.reached.Load()+1, d.next) - 1
	s.Ahead = d.err != nil && d.isAhead(d.definition.object.Connector)
	leader := d.leader
	d.mu.Unlock()
	s.Stuck = s.Paused || s.Err != nil || leader != nil && leader.Status().Stuck
	return s
}

// advance records what the destination has committed.
func (d *Driver) advance(to progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.progress, d.unsealed = to, true; d.logged < to.next {
		d.setBacklog(0)
	}
	d.Progressed()
}

// Seal adds any new progress to an epoch, and purges the log behind it.
func (d *Driver) Seal(changes *storage.Changes) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.unsealed {
		return
	}
	changes.Pieces, d.unsealed = append(changes.Pieces, d.piece(d.id)), false
	for _, slot := range []catalog.Slot{catalog.RowsSlot, catalog.FormersSlot} {
		changes.Trim[relation.Collection(d.id, slot)] = relation.EpochKey(d.next)
	}
}

// Stop ends delivery. The channel is closed once the destination has been released.
func (d *Driver) Stop() <-chan struct{} {
	d.cancel()
	return d.stopped
}

func (d *Driver) hasStopped() bool {
	select {
	case <-d.stopped:
		return true
	default:
		return false
	}
}
