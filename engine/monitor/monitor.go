// Package monitor remembers, in memory, how the server and the systems that it connects to have been doing. It is for
// looking back an hour with nothing else installed. A Monitor is safe for concurrent use.
package monitor

import (
	"runtime/metrics"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/engine/remote"
	"github.com/millrace-db/millrace/exec"
)

const (
	period        = 5 * time.Second
	keptSamples   = int(time.Hour / period)
	keptIncidents = 1000
)

// Sample is the server at one moment. What it counts, it counts since the process began.
type Sample struct {
	At                      time.Time
	Epoch                   uint64
	Rows, Commits           int64
	CommitTime, CPUTime     time.Duration
	MemoryBytes, StoreBytes int64
	Sessions, Failing       int
}

// Incident is a stretch of time for which a source, a sink or a job on Flink was failing. It has no end while it lasts.
type Incident struct {
	Object       catalog.ID
	Began, Ended time.Time
	// Err is the latest cause.
	Err error
}

// Monitor samples an engine.
type Monitor struct {
	Clock    *checkpoint.Clock
	Activity *exec.Activity
	Fleet    *remote.Fleet
	// Sessions counts those that are open.
	Sessions func() int
	Started  time.Time

	mu        sync.Mutex
	samples   []Sample
	incidents []Incident
}

// Keep takes samples until stop is closed.
func (m *Monitor) Keep(stop <-chan struct{}) {
	for ticks := time.Tick(period); ; {
		m.record(m.look())
		select {
		case <-ticks:
		case <-stop:
			return
		}
	}
}

// Now takes a sample, and does not keep it.
func (m *Monitor) Now() Sample {
	sample, _ := m.look()
	return sample
}

func (m *Monitor) look() (_ Sample, failing map[catalog.ID]error) {
	now, totals := m.Clock.Now(), &m.Activity.Totals
	defer now.Release()
	s := Sample{
		At: time.Now(), Epoch: now.Epoch(), Rows: totals.Rows.Load(), Commits: totals.Commits.Load(),
		CommitTime: time.Duration(totals.CommitTime.Load()), CPUTime: cpuTime(), MemoryBytes: memoryBytes(),
		Sessions: m.Sessions(),
	}
	failing = map[catalog.ID]error{}
	for _, o := range now.Catalog.All() {
		s.StoreBytes += now.Bytes(o.ID)
		if err := m.failureOf(o, now.Catalog); err != nil {
			failing[o.ID] = err
		}
	}
	s.Failing = len(failing)
	return s, failing
}

func (m *Monitor) failureOf(o *catalog.Object, c *catalog.Catalog) error {
	if o.Remote != nil {
		if err := m.Fleet.Status(o).Err; err != nil {
			return err
		}
	}
	switch {
	case o.Connector == nil || o.Connector.Paused:
	case o.Kind == catalog.Sink:
		return m.Clock.SinkStatus(o.ID).Err
	case o.Kind == catalog.Source:
		if err := m.Activity.Source(o.ID).Err; err != nil && c.IsRead(o) {
			return err
		}
	}
	return nil
}

func (m *Monitor) record(s Sample, failing map[catalog.ID]error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.samples = last(append(m.samples, s), keptSamples)
	for i := range m.incidents {
		switch incident := &m.incidents[i]; {
		case !incident.Ended.IsZero():
		case failing[incident.Object] == nil:
			incident.Ended = s.At
		default:
			incident.Err = failing[incident.Object]
			delete(failing, incident.Object)
		}
	}
	for id, err := range failing {
		m.incidents = append(m.incidents, Incident{Object: id, Began: s.At, Err: err})
	}
	m.incidents = last(m.incidents, keptIncidents)
}

func last[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

// History returns what has been kept, oldest first.
func (m *Monitor) History() ([]Sample, []Incident) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.samples), slices.Clone(m.incidents)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// memoryBytes is what the Go runtime holds, which leaves out mapped files.
func memoryBytes() int64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}
