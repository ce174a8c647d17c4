// Package engine is sessions, transactions and DDL: it takes a parsed statement through the planner to
// the dataflow or a one-shot query. It is the only package that knows all the others, and holds as
// little as it can.
//
// An Engine is safe for concurrent use. A Session is used by one goroutine at a time:
//
//	Parse, then for each statement Prepare and Execute, then Sync; after any error, Fail
package engine

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/monitor"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/engine/runs"
	"github.com/millrace-db/millrace/engine/sequences"
	"github.com/millrace-db/millrace/engine/system"
	"github.com/millrace-db/millrace/engine/txn"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// What a new store has.
const (
	Superuser       = system.Owner
	DefaultDatabase = "millrace"
)

// leastQueryMemory keeps queries working under a Memory so small that the process alone takes more.
const leastQueryMemory = 24 << 20

// Options configure an Engine.
type Options struct {
	Dir string
	// Temporary says that Dir is to be thrown away, so that nothing outside should be kept for it after Close.
	Temporary bool
	// SecretKeyFile holds the key to the secrets. If it is empty, they can be read only until the engine is closed.
	SecretKeyFile string
	Workers       int
	// Memory is shared between the operators, the block cache, one-shot queries and the batches in flight.
	Memory int64
	Logger *slog.Logger
	// Bounded makes each source end where its data ends now, and be read by each query and FLUSH.
	Bounded bool
	// KeepWindowsOpen stops the end of a Bounded source from closing windows, since a later run will bring more.
	KeepWindowsOpen bool
	// HoldSources keeps views from reading them, so that one which their rows make end the process can be dropped.
	HoldSources bool
	// Clock gives the time of day. If it is nil, the system does.
	Clock *wall.Clock
	// FreeSpace returns how many bytes the store may still take. If it is nil, the file system is asked.
	FreeSpace func() (int64, error)
}

// Engine is an open database.
type Engine struct {
	options      Options
	store        *storage.Store
	key          *secrets.Key
	clock        *checkpoint.Clock
	transactions *txn.Manager
	queryMemory  *budget.Pool
	activity     system.Activity
	// lastID is the last identifier given to an object, and lastProcess to a session.
	lastID      atomic.Uint64
	lastProcess atomic.Int32
	// toldAbsent has each sourceColumn that some client has been warned of.
	toldAbsent sync.Map
	// life ends when the engine closes, which then waits for its background: the timetable, the monitor and jobs.
	life       context.Context
	end        context.CancelCauseFunc
	background sync.WaitGroup

	mu sync.Mutex
	// sessions counts the sessions in each database, and of each role.
	sessions  map[catalog.ID]int
	processes map[int32]*process
}

// Open opens or creates the store in a folder, and resumes all that it defines.
func Open(o Options) (*Engine, error) {
	if o.Workers < 1 || o.Workers > state.Partitions {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "the number of workers must be between 1 and %d", state.Partitions)
	}
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Clock == nil {
		o.Clock = &wall.Clock{}
	}
	key, err := secrets.NewKey(o.SecretKeyFile, o.Dir)
	if err != nil {
		return nil, err
	}
	store, err := storage.Open(o.Dir, storage.Options{CacheBytes: o.Memory / 8, Logger: o.Logger, FreeSpace: o.FreeSpace})
	if err != nil {
		return nil, err
	}
	e := &Engine{options: o, store: store, key: key, sessions: map[catalog.ID]int{}, processes: map[int32]*process{}}
	e.queryMemory = budget.NewPool(max(o.Memory*3/8, leastQueryMemory))
	// The collections of an object that never committed may linger, so its identifier is spent too.
	committed := store.Committed()
	e.lastID.Store(slices.Max(append(committed.Owners(), catalog.FirstID-1)))
	committed.Release()
	e.clock, err = checkpoint.Start(exec.Config{
		Store:           store,
		Key:             key,
		Temporary:       o.Temporary,
		Workers:         o.Workers,
		Memory:          o.Memory * 3 / 8,
		Bounded:         o.Bounded,
		KeepWindowsOpen: o.KeepWindowsOpen,
		HoldSources:     o.HoldSources,
		Logger:          o.Logger,
		Activity:        &e.activity.Activity,
		Clock:           o.Clock,
	})
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	if e.activity.Sequences, err = sequences.Open(e.clock); err != nil {
		return nil, errors.Join(err, e.clock.Close(), store.Close())
	}
	e.transactions = txn.NewManager(e.clock)
	e.life, e.end = context.WithCancelCause(context.Background())
	e.activity.Fleet, err = remote.Start(remote.Config{
		Clock: e.clock, Key: key, Logger: o.Logger,
		Bounded: o.Bounded, KeepWindowsOpen: o.KeepWindowsOpen, Temporary: o.Temporary, HoldSources: o.HoldSources,
	})
	if err == nil {
		err = e.bootstrap()
	}
	if err == nil {
		err = e.startBackground()
	}
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e, nil
}

func (e *Engine) bootstrap() error {
	now := e.clock.Now()
	defer now.Release()
	if last := now.Catalog.LastID(); last != catalog.Root {
		e.lastID.Store(max(e.lastID.Load(), last))
		return e.sweepTemporary()
	}
	founding := catalog.Change{Added: []*catalog.Object{firstSuperuser()}}
	return e.clock.Commit(context.Background(), founding.Then(e.newDatabase(DefaultDatabase, catalog.FirstSuperuser)), nil)
}

func (e *Engine) startBackground() (err error) {
	a := &e.activity
	if a.Runs, err = runs.Open(e.clock, e.options.Clock); err != nil {
		return err
	}
	a.Workers, a.Memory = e.options.Workers, e.options.Memory
	a.Timetable = runs.NewTimetable(e.options.Clock, e.scheduledJobs, e.startOnSchedule)
	a.Monitor = &monitor.Monitor{
		Clock: e.clock, Activity: &a.Activity, Fleet: a.Fleet, Sessions: e.countSessions, Started: time.Now(),
	}
	a.Timetable.Review()
	e.background.Go(func() { a.Timetable.Keep(e.life.Done()) })
	e.background.Go(func() { a.Monitor.Keep(e.life.Done()) })
	return nil
}

func (e *Engine) countSessions() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.processes)
}

func (e *Engine) newObject(kind catalog.Kind, parent catalog.ID, name string) *catalog.Object {
	return &catalog.Object{ID: e.lastID.Add(1), Kind: kind, Parent: parent, Name: name}
}

func (e *Engine) newDatabase(name string, owner catalog.ID) catalog.Change {
	database := e.newObject(catalog.Database, catalog.Root, name)
	public := e.newObject(catalog.Schema, database.ID, catalog.PublicSchema)
	database.Owner, public.Owner = owner, catalog.DatabaseOwner
	public.Grants = catalog.Granting(public.AllGrants(), catalog.Grant{Grantor: public.Owner, Privileges: catalog.Usage})
	return catalog.Change{Added: []*catalog.Object{database, public}}
}

var errShutdown = pgerr.New(pgerr.AdminShutdown, "the server is shutting down")

// Close interrupts jobs, commits what is pending and closes the store. Every session must have been closed.
func (e *Engine) Close() error {
	e.end(errShutdown)
	e.background.Wait()
	return errors.Join(e.activity.Fleet.Close(), e.activity.Sequences.Close(), e.clock.Close(), e.store.Close())
}

// RejectionCount is how many records or rows a relation has rejected for one reason.
type RejectionCount = exec.RejectionCount

// Rejections counts the records that sources have rejected since Open, and the rows that fail now.
func (e *Engine) Rejections() []RejectionCount {
	counts := e.activity.Rejections()
	now := e.clock.Now()
	defer now.Release()
	for _, o := range now.Catalog.All() {
		// A store that cannot be read has failed louder than a summary could.
		if examples, _ := rejects.ErrorRows(now.Snapshot, o.ID, 1); len(examples) > 0 {
			count, _ := rejects.ErrorCount(now.Snapshot, o.ID)
			example := examples[0].Row + ": " + examples[0].Err.Message
			counts = append(
				counts,
				RejectionCount{Relation: o.Name, Reason: rejects.ReasonError, Count: count, Example: example},
			)
		}
	}
	return counts
}
