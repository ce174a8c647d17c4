// Package remote keeps the views and sinks that run on Flink in step with their jobs.
//
// Each has a driver, a goroutine that takes turns. In a turn it offers the job what is new in its inputs (relay.go,
// files.go), takes what the job has put out up to a completed checkpoint (harvest.go), and starts or stops the job as
// the definition asks (steer.go). All that it knows is in a ledger, which commits with the rows that it accounts for,
// and before anything outside is told. So a driver can be killed at any moment. The ledger outlives its view until the
// job and its files are gone.
//
// The methods of Fleet are safe for concurrent use.
package remote

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/secrets"
)

// Config is how a Fleet runs. The flags are those of exec.Config.
type Config struct {
	Clock  *checkpoint.Clock
	Key    *secrets.Key
	Logger *slog.Logger

	Bounded, KeepWindowsOpen, Temporary, HoldSources bool
}

// Fleet is the drivers of one store.
type Fleet struct {
	Config
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// disowned is set once a store that will not be opened again is closing.
	disowned atomic.Bool

	mu      sync.Mutex
	drivers map[string]*driver
}

// Start takes up every job that the store has, or has yet to clear away. The caller must Close the fleet.
func Start(c Config) (*Fleet, error) {
	f := &Fleet{Config: c, drivers: map[string]*driver{}}
	f.life, f.end = context.WithCancel(context.Background())
	now := c.Clock.Now()
	defer now.Release()
	ledgers, err := allLedgers(now.Snapshot)
	for _, l := range ledgers {
		f.driverOf(l.Identity, l.Owner)
	}
	f.Review()
	return f, err
}

// Review must be called after each change of definitions.
func (f *Fleet) Review() {
	for _, o := range attached(f.catalog()) {
		f.driverOf(o.Remote.Identity, o.ID)
	}
}

func (f *Fleet) catalog() *catalog.Catalog {
	now := f.Clock.Now()
	now.Release()
	return now.Catalog
}

// attached returns the remote objects that have jobs of their own, each after those that it reads.
func attached(c *catalog.Catalog) []*catalog.Object {
	isAttached := func(o *catalog.Object) bool { return o.Remote != nil && !o.Remote.Detached }
	if c.Any(isAttached) == nil {
		return nil
	}
	return slices.DeleteFunc(catalog.InOrder(c.All()), func(o *catalog.Object) bool { return !isAttached(o) })
}

// driverOf starts the driver of an identity, unless it runs.
func (f *Fleet) driverOf(identity string, owner catalog.ID) *driver {
	f.mu.Lock()
	defer f.mu.Unlock()
	d := f.drivers[identity]
	if d == nil {
		d = &driver{
			Fleet: f, identity: identity, owner: owner, asked: make(chan *wish), done: make(chan struct{}),
		}
		f.drivers[identity] = d
		f.running.Go(func() {
			d.run(f.life)
			f.mu.Lock()
			defer f.mu.Unlock()
			delete(f.drivers, identity)
		})
	}
	return d
}

// Status returns how the job of a remote view or sink is doing.
func (f *Fleet) Status(o *catalog.Object) Status {
	if o.Remote.Detached {
		return Status{State: Detached}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if d := f.drivers[o.Remote.Identity]; d != nil && d.status.Load() != nil {
		return *d.status.Load()
	}
	return Status{State: Starting}
}

// Close leaves the jobs running, to be found again, unless the store is temporary. It comes before the clock's Close.
func (f *Fleet) Close() (err error) {
	if f.Temporary {
		f.disowned.Store(true)
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		err = f.Settle(ctx, attached(f.catalog()))
	}
	f.end()
	f.running.Wait()
	return err
}
