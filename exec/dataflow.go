// Package exec runs physical plans: all the standing ones together as a Dataflow, and a one-shot one as
// a Query. Both use the operators of package operator.
//
// A plan is cut at its exchanges into fragments, and each fragment runs as one task for each worker. The
// dataflow moves in steps, which one goroutine drives:
//
//	Begin, then any of Write and Feed, then Barrier
//
// Between steps every task is idle, so any moment there is a consistent cut: objects can be added and
// removed, and Seal can hand over what has changed.
package exec

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/history"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/secrets"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// Config is how a Dataflow runs.
type Config struct {
	Store   *storage.Store
	Key     *secrets.Key
	Workers int
	// Memory is what the operators may hold between them.
	Memory int64
	// Bounded makes each source end where its data ends, and be read only when Sync asks.
	Bounded bool
	// KeepWindowsOpen says that a later run will bring more.
	KeepWindowsOpen bool
	// Temporary says that the store will not be opened again.
	Temporary bool
	// HoldSources keeps them from being read at all.
	HoldSources bool
	// Wake is called, from any goroutine, when a source has something to feed. It must not block.
	Wake     func()
	Logger   *slog.Logger
	Activity *Activity
	History  *history.Keeper
	Clock    *wall.Clock
}

// Dataflow keeps tables, views and change logs up to date.
type Dataflow struct {
	Config
	// Catalog is where a source that is added finds its connections and secrets.
	Catalog *catalog.Catalog
	step    operator.Step
	jobs    map[catalog.ID]*job
	feeds   []*feed
	// upstreams has the logs that captured tables follow, by identity.
	upstreams map[string]*upstream
	// listeners are the scans of rejected records, whose relations have their names and databases from schemas.
	listeners []*listener
	schemas   map[catalog.ID]*catalog.Object
	// clocked lists the tables whose watermarks follow the wall clock.
	clocked []*intake
	// timed lists the jobs that have frontiers, each after its inputs. They last read the wall clock at ticked.
	timed  []*job
	ticked int64
	// backfills bring hidden jobs the existing rows of tables and views.
	backfills []*backfill
	// waiting lists the hidden jobs with scans that have not started.
	waiting  []*job
	arrivals uint64
	// moves are for the next Seal. The base of the step shows them already.
	moves storage.Moves
	// suspect is the object that the dataflow's own goroutine is working for, if there is one.
	suspect *catalog.Object
	// suspended is set while neither sources nor the clock may change anything.
	suspended bool
	// frozen says why each of the objects that have failed for good did.
	frozen map[catalog.ID]error

	// touched lists, by level, the tasks that have been sent rows in this step.
	mu      sync.Mutex
	touched [][]*task
	// dirty lists the tasks touched since the last Seal.
	dirty []*task
	// held is the memory that the tasks hold, and sealed what they held after the last Seal.
	held, sealed int64
}

// NewDataflow returns a dataflow with nothing in it.
func NewDataflow(c Config) *Dataflow {
	return &Dataflow{
		Config: c, jobs: map[catalog.ID]*job{}, frozen: map[catalog.ID]error{},
		schemas: map[catalog.ID]*catalog.Object{}, upstreams: map[string]*upstream{},
	}
}

// Begin starts a step.
func (d *Dataflow) Begin() {
	if d.step.Base == nil {
		d.step.Base = d.Store.Staged()
		d.step.Epoch = d.step.Base.Epoch() + 1
	}
}

// Epoch returns the number of the epoch that the step belongs to.
func (d *Dataflow) Epoch() uint64 { return d.step.Epoch }

// Rest lets go of the store while there is nothing to seal, so that it can reclaim space.
func (d *Dataflow) Rest() {
	if d.step.Base != nil {
		d.step.Base.Release()
		d.step.Base = nil
	}
}

// deal sends a batch to the next worker in turn.
func (d *Dataflow) deal(to *inlet, b *batch.Batch) {
	d.arrivals++
	to.turn = (to.turn + 1) % d.Workers
	to.send(to.turn, d.arrivals, b)
}

func (d *Dataflow) touch(t *task) {
	if !t.touched.Load() && !t.touched.Swap(true) {
		d.mu.Lock()
		d.touched[t.level] = append(d.touched[t.level], t)
		d.mu.Unlock()
	}
}

// Barrier ends the step. It flushes the touched tasks a level at a time: once a level has answered, all
// that it sent is in the inboxes of later levels, so no task need count or align barriers.
//
// After an error, which is a *Failure, the dataflow is inconsistent and must be closed.
func (d *Dataflow) Barrier() error {
	var failed error
	for _, l := range d.listeners {
		d.dealLetters(l)
	}
	d.advanceTime()
	for level := range d.touched {
		d.mu.Lock()
		tasks := d.touched[level]
		d.touched[level] = nil
		d.mu.Unlock()
		failed = cmp.Or(failed, d.visit(tasks, (*task).flush))
		for _, t := range tasks {
			t.touched.Store(false)
			t.job.collectErrors(t)
			if !t.dirty {
				t.dirty, t.job.dirty, d.dirty = true, true, append(d.dirty, t)
			}
		}
	}
	d.startWaiting()
	return failed
}

// await runs a function on each task's goroutine, after the rows in its inbox, and waits for them all.
func (d *Dataflow) await(tasks []*task, do func(*task) error) {
	var done sync.WaitGroup
	done.Add(len(tasks))
	for _, t := range tasks {
		t.inbox <- message{do: do, done: &done}
	}
	done.Wait()
}

// visit is await, and then takes stock of the tasks.
func (d *Dataflow) visit(tasks []*task, do func(*task) error) (failed error) {
	d.await(tasks, do)
	for _, t := range tasks {
		d.held += t.measure()
		failed = cmp.Or(failed, t.job.fatal())
	}
	return failed
}

// Dirty reports whether Seal has anything to hand over.
func (d *Dataflow) Dirty() bool {
	return len(d.dirty) > 0 || d.moves != nil ||
		slices.ContainsFunc(d.feeds, func(f *feed) bool { return f.dirty })
}

// Pressed reports whether memory, or a captured table that needs its own rows, calls for a Seal.
func (d *Dataflow) Pressed() bool {
	for _, u := range d.upstreams {
		if u.mustSeal() {
			return true
		}
	}
	return d.held-d.sealed > min(d.Memory/4, maxUnsealed) || d.held > d.Memory
}

// maxUnsealed makes runs long enough that few need merging, and short enough that memory is used again, not grown.
const maxUnsealed = 96 << 20

// Seal hands over everything that changed since the last call. The caller must stage it before the next
// step. An error is as for Barrier.
func (d *Dataflow) Seal() (storage.Changes, error) {
	d.Begin()
	defer d.Rest()
	changes := storage.Changes{Move: d.moves, Trim: map[storage.ID][]byte{}}
	forgetting, err := d.forget()
	err = cmp.Or(err, d.visit(d.dirty, (*task).seal))
	for _, t := range d.dirty {
		changes.Pieces = append(changes.Pieces, t.pieces...)
		if t.job.dirty {
			d.workFor(t.job.object, func() { err = cmp.Or(err, t.job.seal(d.step.Base, &changes)) })
		}
		t.pieces, t.dirty = nil, false
	}
	changes.Pieces = append(changes.Pieces, forgetting...)
	for _, f := range d.feeds {
		d.workFor(f.object, func() {
			if cause := f.seal(d.step.Base, &changes); cause != nil && err == nil {
				err = &Failure{f.object, cause}
			}
		})
	}
	if d.held > d.Memory {
		err = cmp.Or(err, d.evict())
	}
	d.dirty, d.sealed, d.moves = nil, d.held, nil
	return changes, err
}

// evict empties the caches of the largest tasks, until half the memory is free.
func (d *Dataflow) evict() error {
	var tasks []*task
	for j := range maps.Values(d.jobs) {
		tasks = append(tasks, j.tasks...)
	}
	slices.SortFunc(tasks, func(a, b *task) int { return cmp.Compare(b.bytes, a.bytes) })
	chosen := 0
	for held := d.held; held > d.Memory/2 && chosen < len(tasks); chosen++ {
		held -= tasks[chosen].bytes
	}
	return d.visit(tasks[:chosen], (*task).evict)
}

// Close stops every goroutine. What was not sealed is lost.
func (d *Dataflow) Close() {
	d.quiesce()
	for id := range d.jobs {
		d.Remove(id)
	}
	for _, f := range slices.Clone(d.feeds) {
		d.Remove(f.object.ID)
	}
	d.Rest()
}
