package storage

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/storage/disk"
	"github.com/millrace-db/millrace/storage/run"
)

const (
	janitorTick = time.Second
	// Garbage is collected once there is this much: on a busy store, and on one that is idle or short of space.
	busyGarbageBytes = 96 << 20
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
	debt     debt

	// These belong to the janitor's goroutine.
	live   int64 // bytes committed at the last sweep
	swept  int64 // bytes deleted since the last compaction
	rested time.Time
}

func newJanitor(s *Store) *janitor {
	j := &janitor{store: s}
	j.debt.init()
	j.suspectOrphans()
	return j
}

// retire is told of garbage. What a drop or a trim leaves has not made the store any larger, so it is no debt.
func (j *janitor) retire(bytes int, byMerge bool) {
	j.retired.Add(int64(bytes))
	if byMerge {
		j.debt.incur(int64(bytes))
	}
}

func (j *janitor) suspectOrphans() { j.sweepDue.Store(true) }

func (j *janitor) work(ctx context.Context) {
	for pause := janitorTick; ; {
		epoch, idle := j.store.committed.Load().epoch, false
		if fault.Takes(fault.Restless) {
			pause, j.rested, j.swept = janitorTick/50, time.Time{}, min(j.swept, 1)*busyGarbageBytes
		}
		select {
		case <-ctx.Done():
			return
		case <-j.debt.overdue:
		case <-time.After(pause):
			idle = j.store.committed.Load().epoch == epoch
		}
		pause = janitorTick
		if err := j.tidy(ctx, idle || j.store.db.Cramped()); err != nil && ctx.Err() == nil {
			j.store.log.Error("could not reclaim disk space", "error", err)
			j.suspectOrphans()
			pause = retryAfter
		}
		j.store.db.TakeBallast()
	}
}

func (j *janitor) tidy(ctx context.Context, eager bool) error {
	if garbage, pinned := j.garbage(); j.worthSweeping(garbage, eager) {
		j.retired.Add(-garbage)
		j.live = j.committedBytes()
		defer j.debt.repay(pinned, j.live)()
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

// garbage divides the retired bytes into those that a sweep would find, and those that old snapshots still hold.
func (j *janitor) garbage() (free, pinned int64) {
	retired := j.retired.Load()
	if retired == 0 {
		return 0, 0
	}
	current, old := j.runsInUse()
	needed := current.extents()
	for _, m := range old {
		pinned += int64(m.BytesOutside(needed))
	}
	return max(retired-pinned, 0), pinned
}

func (j *janitor) worthSweeping(garbage int64, eager bool) bool {
	return garbage+j.swept >= busyGarbageBytes && garbage > j.live/sweepShare ||
		time.Now().After(j.rested) && (j.sweepDue.Load() || eager && garbage > 0)
}

func (j *janitor) committedBytes() (total int64) {
	for c := range j.store.committed.Load().tree.all {
		total += int64(c.runs.stats().Bytes)
	}
	return total
}

func (j *janitor) sweep(ctx context.Context) error {
	start := time.Now()
	j.sweepDue.Store(false)
	deleted, err := j.store.db.Sweep(ctx, j.mark)
	j.swept += deleted
	j.rested = time.Now().Add(sweepRest * time.Since(start))
	return err
}

// mark returns the blobs in use. If some are used only by old snapshots, another sweep must come back for them.
func (j *janitor) mark() []disk.Extent {
	current, old := j.runsInUse()
	if len(old) > 0 {
		j.suspectOrphans()
	}
	return append(current, old...).extents()
}

// runsInUse returns the runs with blobs that are committed, and those that only other snapshots have.
func (j *janitor) runsInUse() (current, old runList) {
	seen := map[*run.Run]bool{}
	visit := func(s *Snapshot, found runList) runList {
		for c := range s.tree.all {
			for _, m := range c.runs {
				if len(m.Extents) > 0 && !seen[m.Run] {
					seen[m.Run], found = true, append(found, m)
				}
			}
		}
		return found
	}
	committed, all := j.store.held()
	current = visit(committed, nil)
	for _, s := range all {
		old = visit(s, old)
	}
	return current, old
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
