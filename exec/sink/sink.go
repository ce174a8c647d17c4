// Package sink delivers change logs. Each sink has a Driver, a cursor on its log that reads only committed
// epochs, so a destination never sees what a crash could undo.
//
// A driver's progress commits in a later epoch, together with the purge of the log behind it. After a
// crash the sink resumes from that progress and is given the same changes again, which it must absorb.
package sink

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/connectors/registry"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// retryEvery is how long a failing sink waits before it tries again unasked.
const retryEvery = time.Second

// New returns the connector's sink for a definition, or nil if it delivers nothing. It touches nothing outside.
func New(o *catalog.Object) (connectors.Sink, error) {
	spec, err := registry.Find(o.Connector.Name)
	if err != nil || spec.Discards {
		return nil, err
	}
	zone, err := types.LoadZone(o.Zone)
	if err != nil {
		return nil, err
	}
	c := o.Connector
	return spec.NewSink(connectors.SinkConfig{
		Name: o.Name, Identity: c.Identity, Options: c.Options, Columns: o.Visible(), Key: c.Key, Zone: zone,
		Format: connectors.Format{Envelope: c.Envelope, Encoding: c.Encoding, Options: c.FormatOptions},
	})
}

// progress is how far a sink has durably come. It is stored as next, in eight bytes, and then state.
type progress struct {
	// next is the first epoch not delivered.
	next  uint64
	state []byte
}

// Driver delivers one sink's log on a goroutine of its own. Its methods are safe for concurrent use.
type Driver struct {
	object *catalog.Object
	store  *storage.Store
	logger *slog.Logger
	// progressed is called when there is progress to Seal.
	progressed func()
	wake       chan struct{}
	cancel     context.CancelFunc
	stopped    chan struct{}

	sink   connectors.Sink
	isOpen bool

	mu sync.Mutex
	progress
	unsealed bool
	err      error
	// waiters are told the outcome of the next attempt to begin.
	waiters []chan error
}

// Start resumes the delivery of a committed sink. It returns nil if the sink delivers nothing.
func Start(o *catalog.Object, store *storage.Store, logger *slog.Logger, progressed func()) (*Driver, error) {
	sink, err := New(o)
	if sink == nil || err != nil {
		return nil, err
	}
	d := &Driver{
		object: o, store: store, logger: logger, progressed: progressed, sink: sink,
		wake: make(chan struct{}, 1), stopped: make(chan struct{}), progress: progress{state: o.Connector.Start},
	}
	snapshot := store.Committed()
	defer snapshot.Release()
	stored, found, err := snapshot.Read(relation.Collection(o.ID, catalog.PositionsSlot)).Get(nil, 0)
	if err != nil {
		return nil, err
	}
	if found {
		d.progress = progress{binary.BigEndian.Uint64(stored), stored[relation.EpochKeySize:]}
	}
	var ctx context.Context
	ctx, d.cancel = context.WithCancel(context.Background())
	go d.run(ctx)
	return d, nil
}

func (d *Driver) run(ctx context.Context) {
	defer close(d.stopped)
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if d.attempt(ctx) != nil {
			retry = time.After(retryEvery)
		}
		select {
		case <-d.wake:
		case <-retry:
		case <-ctx.Done():
		}
	}
	d.closeSink()
}

func (d *Driver) attempt(ctx context.Context) error {
	d.mu.Lock()
	waiters := d.waiters
	d.waiters = nil
	d.mu.Unlock()

	err := d.deliver(ctx)
	if err != nil {
		d.closeSink()
	}
	if ctx.Err() != nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil && d.err == nil {
		d.logger.Warn("a sink is failing", "sink", d.object.Name, "error", err)
	}
	d.err = err
	for _, waiter := range waiters {
		waiter <- err
	}
	return err
}

func (d *Driver) closeSink() {
	if d.isOpen {
		// Whatever a failed Close loses was not committed, and will be written again.
		_ = d.sink.Close()
	}
	d.isOpen = false
}

// Wake tells the driver that an epoch has committed.
func (d *Driver) Wake() {
	select {
	case d.wake <- struct{}{}:
	default:
	}
}

// Flush waits until all that is committed now has been delivered, or the sink fails or is stopped.
func (d *Driver) Flush(ctx context.Context) error {
	outcome := make(chan error, 1)
	d.mu.Lock()
	d.waiters = append(d.waiters, outcome)
	d.mu.Unlock()
	d.Wake()
	select {
	case err := <-outcome:
		return err
	case <-d.stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Err returns why the sink is failing, or nil.
func (d *Driver) Err() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.err
}

// Seal adds any new progress to an epoch, and purges the log behind it.
func (d *Driver) Seal(changes *storage.Changes) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.unsealed {
		return
	}
	record := storage.NewWriter(relation.Collection(d.object.ID, catalog.PositionsSlot))
	record.Put(nil, 0, append(relation.EpochKey(d.next), d.state...))
	changes.Pieces, d.unsealed = append(changes.Pieces, record.Finish()), false
	changes.Trim[relation.Collection(d.object.ID, catalog.RowsSlot)] = relation.EpochKey(d.next)
}

// Stop ends delivery, and waits until the destination has been released.
func (d *Driver) Stop() {
	d.cancel()
	<-d.stopped
}
