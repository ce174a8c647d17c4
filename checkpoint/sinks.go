package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/storage"
)

// sinks runs a driver for each committed sink. Drivers read only committed epochs, so they carry on
// when the dataflow goes back to its last commit.
type sinks struct {
	config exec.Config
	// progressed says that some driver has progress to seal.
	progressed atomic.Bool

	mu      sync.Mutex
	running map[catalog.ID]runningSink
}

// runningSink has a driver, or the error that kept it from starting.
type runningSink struct {
	object *catalog.Object
	driver *sink.Driver
	err    error
}

func newSinks(config exec.Config) *sinks {
	return &sinks{config: config, running: map[catalog.ID]runningSink{}}
}

// apply follows a commit: it stops and starts drivers, and wakes them all.
func (s *sinks) apply(change catalog.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range change.Dropped {
		if driver := s.running[o.ID].driver; driver != nil {
			driver.Stop()
		}
		delete(s.running, o.ID)
	}
	for _, o := range change.Added {
		if o.Kind == catalog.Sink {
			driver, err := sink.Start(o, s.config.Store, s.config.Logger, s.noteProgress)
			s.running[o.ID] = runningSink{o, driver, err}
		}
	}
	s.eachDriver(func(_ catalog.ID, d *sink.Driver) { d.Wake() })
}

func (s *sinks) eachDriver(visit func(catalog.ID, *sink.Driver)) {
	for id, r := range s.running {
		if r.driver != nil {
			visit(id, r.driver)
		}
	}
}

func (s *sinks) noteProgress() {
	if !s.progressed.Swap(true) {
		s.config.Wake()
	}
}

// seal adds to an epoch the progress of the sinks that outlive it.
func (s *sinks) seal(changes *storage.Changes, after *catalog.Catalog) {
	if !s.progressed.Swap(false) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eachDriver(func(id catalog.ID, d *sink.Driver) {
		if after.Object(id) != nil {
			d.Seal(changes)
		}
	})
}

func (s *sinks) flush(ctx context.Context) (failure error) {
	s.mu.Lock()
	running := maps.Clone(s.running)
	s.mu.Unlock()
	for _, r := range running {
		if r.driver != nil {
			r.err = r.driver.Flush(ctx)
		}
		if r.err != nil {
			failure = exec.Blame(r.object, r.err)
		}
	}
	return cmp.Or(context.Cause(ctx), failure)
}

func (s *sinks) err(id catalog.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if driver := s.running[id].driver; driver != nil {
		return driver.Err()
	}
	return s.running[id].err
}

func (s *sinks) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eachDriver(func(_ catalog.ID, d *sink.Driver) { d.Stop() })
}
