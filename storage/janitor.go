package storage

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

const (
	janitorTick = time.Second
	// Garbage is dealt with once there is this much, on a busy store and on one that is idle or short of space.
	busyGarbageBytes = 128 << 20
	idleGarbageBytes = 4 << 20
	// sweepRest is how many times as long as a sweep took the janitor waits before the next, since a sweep visits
	// every block's key however little garbage there is.
	sweepRest = 20
)

// janitor gives disk space back. It marks the blobs of every snapshot that is held and sweeps the rest, which covers
// dropped and merged runs, failed commits, crashes, and the deleted keys that Badger brings back, all in one way.
type janitor struct {
	store    *Store
	retired  atomic.Int64 // about how many bytes the next sweep may find
	sweepDue atomic.Bool  // there may be orphans that retired does not count

	// These belong to the janitor's goroutine.
	swept     int64 // bytes deleted since the last compaction
	nextSweep time.Time
}

func newJanitor(s *Store) *janitor {
	j := &janitor{store: s}
	j.suspectOrphans()
	return j
}

func (j *janitor) retire(bytes int) { j.retired.Add(int64(bytes)) }

func (j *janitor) suspectOrphans() { j.sweepDue.Store(true) }

func (j *janitor) work(ctx context.Context) {
	for {
		epoch := j.store.committed.Load().epoch
		select {
		case <-ctx.Done():
			return
		case <-time.After(janitorTick):
		}
		if err := j.tidy(ctx, j.store.committed.Load().epoch == epoch); err != nil && ctx.Err() == nil {
			j.store.log.Error("could not reclaim disk space", "error", err)
			j.nextSweep = time.Now().Add(retryAfter)
			j.suspectOrphans()
		}
	}
}

func (j *janitor) tidy(ctx context.Context, idle bool) error {
	if time.Now().Before(j.nextSweep) {
		return nil
	}
	eager := idle || j.store.db.Cramped()
	if retired := j.retired.Load(); j.sweepDue.Swap(false) || retired >= busyGarbageBytes || eager && retired > 0 {
		if err := j.sweep(ctx); err != nil {
			return err
		}
	}
	if j.swept >= busyGarbageBytes || j.swept >= idleGarbageBytes && eager {
		if err := j.store.db.Compact(ctx); err != nil {
			return err
		}
		j.swept = 0
	}
	return j.collect(ctx)
}

func (j *janitor) sweep(ctx context.Context) error {
	start := time.Now()
	j.retired.Store(0)
	deleted, err := j.store.db.Sweep(ctx, j.mark)
	j.swept += deleted
	j.nextSweep = time.Now().Add(sweepRest * time.Since(start))
	return err
}

// mark returns the blobs in use. Those that only old snapshots use stay retired, so that a later sweep finds them.
func (j *janitor) mark() (live []disk.Extent) {
	seen := map[*run.Run]bool{}
	visit := func(s *Snapshot) (bytes int) {
		for c := range s.tree.all {
			for _, m := range c.runs {
				if len(m.Extents) > 0 && !seen[m.Run] {
					seen[m.Run], live, bytes = true, append(live, m.Extents...), bytes+m.Bytes
				}
			}
		}
		return bytes
	}
	committed, all := j.store.held()
	visit(committed)
	for _, s := range all {
		j.retire(visit(s))
	}
	return live
}

// collect costs nothing if no value log file is known to be garbage, so it is tried on every tick: compactions that
// Badger starts by itself find garbage too.
func (j *janitor) collect(ctx context.Context) error {
	rewrote, err := j.store.db.Collect(ctx)
	if rewrote {
		j.suspectOrphans()
	}
	return err
}
