package runs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/checkpoint"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// So many ended runs are kept of each job, of all back-fills, and in all.
const (
	keptOfJob       = 100
	keptOfBackfills = 500
	kept            = 10_000
)

var errCrashed = pgerr.New(pgerr.AdminShutdown, "the server stopped before the run had ended").
	Detailf("Its transaction committed whole or not at all.")

// Journal has the runs in memory, and has the clock store them.
type Journal struct {
	store *checkpoint.Clock
	clock *wall.Clock

	mu sync.Mutex
	// all is in order of identifier. The last is never trimmed, so none is used twice.
	all []*Run
}

// Open reads the history, in which nothing is running any more.
func Open(store *checkpoint.Clock, clock *wall.Clock) (*Journal, error) {
	j, now := &Journal{store: store, clock: clock}, store.Now()
	defer now.Release()
	stored, err := now.Runs()
	for _, text := range stored {
		r := &Run{journal: j}
		if err := json.Unmarshal([]byte(text), &r.record); err != nil {
			return nil, fmt.Errorf("reading the history of runs: %w", err)
		}
		j.all = append(j.all, r)
		if r.record.State == Running {
			r.conclude(errCrashed)
			j.note(r)
		}
	}
	return j, err
}

func (j *Journal) now() time.Time { return time.UnixMicro(j.clock.Now()).UTC() }

// Begin records that a run has started. Of a job that is running already it returns that run, and false.
func (j *Journal) Begin(ctx context.Context, about Record) (_ *Run, isNew bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if about.Kind == Job {
		if current := j.running(func(r *Record) bool { return r.Subject == about.Subject }); current != nil {
			return current[0], false
		}
	}
	r := &Run{journal: j, record: about, ended: make(chan struct{})}
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	r.record.ID, r.record.State, r.record.Started = 1, Running, j.now()
	if len(j.all) > 0 {
		r.record.ID += j.all[len(j.all)-1].record.ID
	}
	j.all = append(j.all, r)
	j.note(r)
	return r, true
}

func (j *Journal) note(r *Run) {
	text, _ := json.Marshal(r.record) // plain data always marshals
	j.store.NoteRun(r.record.ID, string(text))
}

// trim forgets the oldest runs, now that one more has ended.
func (j *Journal) trim(latest *Run) {
	limit, alike := keptOfJob, 0
	if latest.record.Kind == Backfill {
		limit = keptOfBackfills
	}
	for i := len(j.all) - 1; i >= 0; i-- {
		r := &j.all[i].record
		if r.State == Running {
			continue
		}
		isAlike := r.Kind == latest.record.Kind && (r.Kind == Backfill || r.Subject == latest.record.Subject)
		if isAlike {
			alike++
		}
		if isAlike && alike > limit || len(j.all)-i > kept {
			j.store.NoteRun(r.ID, "")
			j.all = slices.Delete(j.all, i, i+1)
		}
	}
}

// Records returns the runs of a database, oldest first.
func (j *Journal) Records(database catalog.ID) (records []Record) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, r := range j.all {
		if r.record.Database == database {
			records = append(records, r.current())
		}
	}
	return records
}

// Running returns the runs under way that meet a condition, which must not use the journal.
func (j *Journal) Running(condition func(*Record) bool) []*Run {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.running(condition)
}

func (j *Journal) running(condition func(*Record) bool) (found []*Run) {
	for _, r := range j.all {
		if r.record.State == Running && condition(&r.record) {
			found = append(found, r)
		}
	}
	return found
}
