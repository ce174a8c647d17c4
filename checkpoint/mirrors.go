package checkpoint

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/source"
	"github.com/millrace-db/millrace/internal/fault"
)

// mirrorEvery is the least time between reports that nobody waits for.
const mirrorEvery = time.Second

// mirrors tells the other side of each connectors.Mirrored source how far it has been read. Each has a goroutine, so
// that one whose other side is down delays nothing else.
type mirrors struct {
	config exec.Config
	now    func() Moment

	mu      sync.Mutex
	running map[catalog.ID]*mirror
}

type mirror struct {
	*mirrors
	id     catalog.ID
	wake   chan struct{}
	asked  chan chan struct{}
	cancel context.CancelFunc
	// stopped is closed when the goroutine ends, which is at once for a source that is not Mirrored.
	stopped chan struct{}

	// schema was made from catalog, and has been told of shown.
	catalog *catalog.Catalog
	schema  *source.Schema
	shown   connectors.Offsets
	// ran says that the source has been seen unpaused. Until then it is silent: in a restored store the group is the
	// original's.
	ran atomic.Bool
	// failing keeps a failure that lasts from being logged each time.
	failing bool
	// visiting lasts until leave, when the schema is replaced.
	visiting context.Context
	leave    context.CancelFunc
}

// apply follows a commit.
func (ms *mirrors) apply(change catalog.Change) {
	ms.mu.Lock()
	defer ms.mu.Unlock()
	for _, o := range change.Dropped {
		if m := ms.running[o.ID]; m != nil {
			m.cancel()
			delete(ms.running, o.ID)
		}
	}
	for _, a := range change.Altered {
		if m := ms.running[a.To.ID]; m != nil && !a.To.Connector.Paused {
			m.ran.Store(true)
		}
	}
	for _, o := range change.Added {
		if o.Kind == catalog.Source {
			ctx, cancel := context.WithCancel(context.Background())
			ms.running[o.ID] = &mirror{
				mirrors: ms, id: o.ID, cancel: cancel, leave: func() {},
				wake: make(chan struct{}, 1), asked: make(chan chan struct{}), stopped: make(chan struct{}),
			}
			ms.running[o.ID].ran.Store(!o.Connector.Paused)
			go ms.running[o.ID].run(ctx)
		}
	}
	for _, m := range ms.running {
		select {
		case m.wake <- struct{}{}:
		default:
		}
	}
}

// flush reports what has committed, and waits a moment for that to be done.
func (ms *mirrors) flush(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closingGrace)
	defer cancel()
	var asking sync.WaitGroup
	ms.mu.Lock()
	for _, m := range ms.running {
		asking.Go(func() { m.ask(ctx) })
	}
	ms.mu.Unlock()
	asking.Wait()
}

func (ms *mirrors) stop() {
	ms.flush(context.Background())
	ms.mu.Lock()
	defer ms.mu.Unlock()
	var stopping []<-chan struct{}
	for _, m := range ms.running {
		m.cancel()
		stopping = append(stopping, m.stopped)
	}
	awaitAll(stopping, dropGrace)
}

func (m *mirror) ask(ctx context.Context) {
	done := make(chan struct{})
	select {
	case m.asked <- done:
		select {
		case <-done:
		case <-ctx.Done():
		}
	case <-m.stopped:
	case <-ctx.Done():
	}
}

func (m *mirror) run(ctx context.Context) {
	defer close(m.stopped)
	wake, rested := m.wake, (<-chan time.Time)(nil)
	for mirrored, behind := true, false; mirrored && ctx.Err() == nil; {
		select {
		case done := <-m.asked:
			mirrored, behind = m.report(ctx)
			close(done)
		case <-wake:
			mirrored, behind = m.report(ctx)
		case <-rested:
			if wake, rested = m.wake, nil; !behind {
				continue
			}
			mirrored, behind = m.report(ctx)
		case <-ctx.Done():
		}
		wake, rested = nil, time.After(mirrorEvery)
	}
}

// report says whether the source is still one to report to, and whether it has yet to hear of what has committed.
func (m *mirror) report(ctx context.Context) (mirrored, behind bool) {
	now := m.now()
	positions, err := exec.StoredPositions(now.Snapshot, m.id)
	now.Release()
	o := now.Catalog.Object(m.id)
	if o == nil {
		return false, false
	}
	if !m.ran.Load() {
		return true, false
	}
	if m.catalog != now.Catalog {
		m.leave()
		m.visiting, m.leave = context.WithCancel(ctx)
		env, _ := exec.EnvOf(o) // the source could not have started with an unknown zone
		m.catalog, m.schema = now.Catalog, source.Open(o, env, endpoint.Resolver{Catalog: now.Catalog, Key: m.config.Key})
		m.shown = nil // the group to report to may be another
	}
	target, mirrored := m.schema.Mirrored()
	offsets := positions.Offsets()
	if !mirrored || err != nil || maps.EqualFunc(offsets, m.shown, bytes.Equal) {
		return mirrored, false
	}
	if err = fault.Call("a source", func() error { return target.Mirror(m.visiting, offsets) }); err == nil {
		m.shown = offsets
	} else if !m.failing && ctx.Err() == nil {
		m.config.Logger.Warn("could not report a source's offsets", "source", o.Name, "error", m.schema.Redact(err))
	}
	m.failing = err != nil
	return true, m.failing
}
