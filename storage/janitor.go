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
	// Garbage is collected once there is this much: on a busy store, and on one that is idle or short of space.
	busyGarbageBytes = 128 << 20
	idleGarbageBytes = 4 << 20
	// A sweep visits the key of every block, however little garbage there is. So unless there is a sweepShare of the
	// live bytes to gain, the janitor rests for sweepRest times as long as the last sweep took.
	sweepShare = 16
	sweepRest  = 20
)

// janitor gives disk space back. It marks the blobs of every snapshot that is held and sweeps the rest, which covers
// dropped and merged runs, failed commits, crashes, and the deleted keys that Badger brings back, all in one way.
type janitor struct {
	store    *Store
	retired  atomic.Int64 // about how many bytes the next sweep may find
	sweepDue atomic.Bool  // there may be orphans that retired does not count

	// These belong to the janitor's goroutine.
	live   int64 // bytes committed at the last sweep
	swept  int64 // bytes deleted since the last compaction
	rested time.Time
}

func newJanitor(s *Store) *janitor {
	j := &janitor{store: s}
	j.suspectOrphans()
	return j
}

func (j *janitor) retire(bytes int) { j.retired.Add(int64(bytes)) }

func (j *janitor) suspectOrphans() { j.sweepDue.Store(true) }

func (j *janitor) work(ctx context.Context) {
	for pause := janitorTick; ; {
		epoch := j.store.committed.Load().epoch
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = janitorTick
		idle := j.store.committed.Load().epoch == epoch
		if err := j.tidy(ctx, idle || j.store.db.Cramped()); err != nil && ctx.Err() == nil {
			j.store.log.Error("could not reclaim disk space", "error", err)
			j.suspectOrphans()
			pause = retryAfter
		}
	}
}

func (j *janitor) tidy(ctx context.Context, eager bool) error {
	if j.worthSweeping(eager) {
		if err := j.sweep(ctx); err != nil {
			return err
		}
	}
	if j.swept >= busyGarbageBytes || eager && j.swept >= idleGarbageBytes {
		if err := j.store.db.Compact(ctx); err != nil {
			return err
		}
		j.swept = 0
	}
	return j.collect(ctx)
}

func (j *janitor) worthSweeping(eager bool) bool {
	retired := j.retired.Load()
	return retired+j.swept >= busyGarbageBytes && retired > j.live/sweepShare ||
		time.Now().After(j.rested) && (j.sweepDue.Load() || eager && retired > 0)
}

func (j *janitor) sweep(ctx context.Context) error {
	start := time.Now()
	j.retired.Store(0)
	j.sweepDue.Store(false)
	j.live = 0
	for c := range j.store.committed.Load().tree.all {
		j.live += int64(c.runs.stats().Bytes)
	}
	deleted, err := j.store.db.Sweep(ctx, j.mark)
	j.swept += deleted
	j.rested = time.Now().Add(sweepRest * time.Since(start))
	return err
}

// mark returns the blobs in use. If some are used only by old snapshots, another sweep must come back for them.
func (j *janitor) mark() (live []disk.Extent) {
	seen := map[*run.Run]bool{}
	visit := func(s *Snapshot) (found bool) {
		for c := range s.tree.all {
			for _, m := range c.runs {
				if len(m.Extents) > 0 && !seen[m.Run] {
					seen[m.Run], live, found = true, append(live, m.Extents...), true
				}
			}
		}
		return found
	}
	committed, all := j.store.held()
	visit(committed)
	for _, s := range all {
		if visit(s) {
			j.suspectOrphans()
		}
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
