package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/endpoint"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/storage"
)

const (
	// dropGrace is how long a commit waits for the sinks that it drops to let go of their destinations.
	dropGrace = 250 * time.Millisecond
	// closingGrace is how long a shutdown waits for the other side of a sink to let go, or of a source to answer.
	closingGrace = 2 * time.Second
	// lastDelivery is how long it waits for a patient sink to deliver.
	lastDelivery = 20 * time.Second
)

// sinks runs a driver for each committed sink. Drivers read only committed epochs, so they carry on
// when the dataflow goes back to its last commit.
type sinks struct {
	config exec.Config
	// progressed says that some driver has progress to seal, and strained that the backlogs must be looked at.
	progressed, strained atomic.Bool

	mu      sync.Mutex
	running map[catalog.ID]runningSink
}

// runningSink has a driver, or the error that kept it from starting, or neither if it delivers nothing.
type runningSink struct {
	object *catalog.Object
	driver *sink.Driver
	err    error
}

func newSinks(config exec.Config) *sinks {
	return &sinks{config: config, running: map[catalog.ID]runningSink{}}
}

// apply follows a commit: it stops, redefines and starts drivers, and wakes them all.
func (s *sinks) apply(change catalog.Change, now Moment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var dropped []runningSink
	for _, o := range change.Removed() {
		dropped = append(dropped, s.running[o.ID])
		delete(s.running, o.ID)
	}
	stopAll(dropped, dropGrace)
	resolver := endpoint.Resolver{Catalog: now.Catalog, Key: s.config.Key}
	for _, o := range change.Added {
		if _, replaced := s.running[o.ID]; o.Kind == catalog.Sink && !replaced {
			driver, err := sink.Start(s.host(), o, resolver)
			s.running[o.ID] = runningSink{o, driver, err}
		}
	}
	if !change.Empty() {
		s.redefine(resolver)
	}
	// Only now, so that no sink passes an epoch that pauses the one that it comes after.
	for _, r := range s.running {
		if r.driver != nil {
			r.driver.Wake(now.Snapshot)
		}
	}
}

func (s *sinks) redefine(resolver endpoint.Resolver) {
	for id, r := range s.running {
		r.object = resolver.Catalog.Object(id)
		if s.running[id] = r; r.driver != nil {
			r.driver.Redefine(r.object, resolver)
			r.driver.Follow(s.running[r.object.Connector.After].driver)
		}
	}
}

// superseded returns the sinks to which a change gives another identity at their destinations.
func superseded(change catalog.Change) []catalog.Replacement {
	all := change.Replacements()
	for _, a := range change.Altered {
		all = append(all, catalog.Replacement{Old: a.From, New: a.To})
	}
	return slices.DeleteFunc(all, func(r catalog.Replacement) bool {
		return r.Old.Kind != catalog.Sink || r.Old.Connector.Identity == r.New.Connector.Identity
	})
}

// retire returns the records by which those sinks deliver what came before an epoch as they would have. One that is
// paused or failing leaves that to its next version if it can, since its destination may be gone for good.
func (s *sinks) retire(change catalog.Change, before *catalog.Catalog, epoch uint64) ([]*storage.Piece, error) {
	var records []*storage.Piece
	for _, r := range superseded(change) {
		if status := s.status(r.Old.ID); (status.Paused || status.Err != nil) && sink.CanDeliver(r.New, r.Old) {
			continue
		}
		record, err := sink.Retire(r.Old, endpoint.Resolver{Catalog: before}, epoch-1)
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	return records, nil
}

func (s *sinks) host() sink.Host {
	raise := func(flag *atomic.Bool) func() {
		return func() {
			if !flag.Swap(true) {
				s.config.Wake()
			}
		}
	}
	return sink.Host{
		Store: s.config.Store, Key: s.config.Key, Logger: s.config.Logger,
		Progressed: raise(&s.progressed), Strained: raise(&s.strained),
	}
}

// all returns the sinks, each after any that it comes after.
func (s *sinks) all() (all []runningSink) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var objects []*catalog.Object
	for _, id := range slices.Sorted(maps.Keys(s.running)) {
		objects = append(objects, s.running[id].object)
	}
	for _, o := range catalog.InOrder(objects) {
		all = append(all, s.running[o.ID])
	}
	return all
}

// seal adds to an epoch the progress of the sinks that outlive it.
func (s *sinks) seal(changes *storage.Changes, after *catalog.Catalog) {
	if !s.progressed.Swap(false) {
		return
	}
	for _, r := range s.all() {
		if r.driver != nil && after.Object(r.object.ID) != nil {
			r.driver.Seal(changes)
		}
	}
}

// flush flushes some sinks side by side, but each after the one that it comes after, and returns the first failure.
func flush(ctx context.Context, audience exec.Audience, chosen []runningSink) error {
	failures, done := make([]error, len(chosen)), map[catalog.ID]chan struct{}{}
	for i, r := range chosen {
		leader, own := done[r.object.Connector.After], make(chan struct{})
		done[r.object.ID] = own
		go func() {
			defer close(own)
			if leader != nil {
				<-leader
			}
			if r.driver != nil {
				r.err = r.driver.Flush(ctx)
			}
			if r.err != nil {
				failures[i] = exec.BlameBefore(audience, r.object, r.err)
			}
		}()
	}
	for _, finished := range done {
		<-finished
	}
	return cmp.Or(context.Cause(ctx), cmp.Or(failures...))
}

func (r runningSink) status() sink.Status {
	if r.driver == nil {
		return sink.Status{Err: r.err}
	}
	return r.driver.Status()
}

func (s *sinks) status(id catalog.ID) sink.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running[id].status()
}

// withLeaders returns the sinks that a test picks, and those that they come after.
func (s *sinks) withLeaders(pick func(runningSink) bool) []runningSink {
	all, picked := s.all(), map[catalog.ID]bool{}
	for _, r := range slices.Backward(all) {
		if picked[r.object.ID] || pick(r) {
			picked[r.object.ID], picked[r.object.Connector.After] = true, true
		}
	}
	return slices.DeleteFunc(all, func(r runningSink) bool { return !picked[r.object.ID] })
}

// stop ends delivery, once the patient sinks have delivered what they were keeping back.
func (s *sinks) stop() {
	ctx, cancel := context.WithTimeout(context.Background(), lastDelivery)
	defer cancel()
	// What is not delivered now will be after the next start.
	_ = flush(ctx, exec.Everyone, s.withLeaders(func(r runningSink) bool {
		return r.driver != nil && !r.status().Stuck && r.driver.IsPatient()
	}))
	stopAll(s.all(), closingGrace)
}

// stopAll stops some sinks, and leaves behind any that is still busy with its destination after a while.
func stopAll(sinks []runningSink, grace time.Duration) {
	var stopping []<-chan struct{}
	for _, r := range sinks {
		if r.driver != nil {
			stopping = append(stopping, r.driver.Stop())
		}
	}
	awaitAll(stopping, grace)
}

func awaitAll(signals []<-chan struct{}, grace time.Duration) {
	deadline := time.Now().Add(grace)
	for _, signal := range signals {
		select {
		case <-signal:
		case <-time.After(time.Until(deadline)):
		}
	}
}
