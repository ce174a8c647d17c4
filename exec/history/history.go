// Package history keeps the net changes that each epoch makes to a table or view, for SUBSCRIBE. A relation has such a
// log while it has a subscriber, and always if it has retain_history. The log commits with the rows:
//
//	epoch, whether the rows are insertions, worker, number → the time, and a bundle of rows
//
// A Recorder writes it, a Cursor reads it, and the Keeper purges it behind the slowest cursor. Since a cursor reads
// only the store, one that stalls costs disk and not memory.
package history

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Keeper knows who wants which logs. It outlives the dataflow, and is safe for concurrent use.
type Keeper struct {
	clock *wall.Clock
	wake  func()
	// untidy says that a log is no longer wanted, so an epoch should be cut to free it.
	untidy atomic.Bool

	mu sync.Mutex
	// logs has an entry for each relation that runs, and kept those that may hold anything.
	logs, kept map[catalog.ID]*log
}

type log struct {
	relation *catalog.Object
	// width is the number of columns that users see, which are the only ones logged.
	width     int
	recording atomic.Bool
	cursors   []*Cursor
	// purged is when expired history was last looked for.
	purged int64
	// handover is set for the epoch in which the relation is replaced.
	handover *handover
}

// purgeInterval is the least time, in microseconds, between searches for expired history.
const purgeInterval = 1_000_000

// NewKeeper returns a keeper that calls wake, which must not block, when it becomes Untidy.
func NewKeeper(clock *wall.Clock, wake func()) *Keeper {
	return &Keeper{clock: clock, wake: wake, logs: map[catalog.ID]*log{}, kept: map[catalog.ID]*log{}}
}

func changesOf(id catalog.ID) storage.ID { return relation.Collection(id, catalog.HistorySlot) }

// horizonOf holds the epoch after which the log of a relation with retain_history is whole.
func horizonOf(id catalog.ID) storage.ID { return relation.Collection(id, catalog.HorizonSlot) }

func epochOf(key []byte) uint64 { return binary.BigEndian.Uint64(key) }

const timeBytes = 8

func timeOf(value []byte) int64 { return int64(binary.BigEndian.Uint64(value)) }

func isRetained(o *catalog.Object) bool { return o.History != types.Interval{} }

// cutoff returns the time before which changes need no longer be kept.
func cutoff(o *catalog.Object, now int64) int64 {
	back, _ := o.History.Neg() // it is positive
	time, err := types.Timestamp(now).Add(back)
	if err != nil {
		return math.MinInt64
	}
	return int64(time)
}

// open returns the log of a relation. The caller holds mu.
func (k *Keeper) open(o *catalog.Object) *log {
	if k.logs[o.ID] == nil {
		k.logs[o.ID] = &log{}
		k.logs[o.ID].define(o)
	}
	return k.logs[o.ID]
}

func (l *log) define(o *catalog.Object) {
	l.relation, l.width, l.handover = o, len(o.Visible()), nil
	l.recording.Store(isRetained(o) || len(l.cursors) > 0)
}

// Untidy reports whether Seal has space to free.
func (k *Keeper) Untidy() bool { return k.untidy.Load() }

// Committed tells the cursors that there may be more to read.
func (k *Keeper) Committed() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, l := range k.kept {
		for _, c := range l.cursors {
			c.signal()
		}
	}
}

// Seal adds to the epoch that follows a snapshot the purge of what no one wants, and cuts off the cursors that are too
// far behind. The catalog is that of the new epoch.
func (k *Keeper) Seal(base *storage.Snapshot, after *catalog.Catalog, changes *storage.Changes) error {
	k.untidy.Store(false)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, id := range changes.Drop {
		if l := k.logs[id]; l != nil {
			l.cutOff(func(*Cursor) error { return pgerr.New(pgerr.UndefinedTable, "%s was dropped", l.relation) })
		}
		delete(k.logs, id)
		delete(k.kept, id)
	}
	for id, l := range k.kept {
		if after.Object(id) == nil {
			continue
		}
		entries := base.Read(changesOf(id))
		l.cutOff(func(c *Cursor) error { return c.checkBacklog(entries) })
		floor := relation.EpochKey(base.Epoch() + 2)
		for _, c := range l.cursors {
			floor = slices.MinFunc([][]byte{floor, c.position()}, bytes.Compare)
		}
		if isRetained(l.relation) {
			// A log that cannot be read is left for its readers to report. To fail here would fail every commit.
			_ = l.expire(base, floor, k.clock.Now(), changes)
		} else if changes.Trim[changesOf(id)] = floor; len(l.cursors) == 0 {
			delete(k.kept, id)
		}
		if err := l.sealHandover(base.Epoch()+1, changes); err != nil {
			return err
		}
	}
	return nil
}

// cutOff ends the cursors for which there is a reason to.
func (l *log) cutOff(reason func(*Cursor) error) {
	l.cursors = slices.DeleteFunc(l.cursors, func(c *Cursor) bool {
		err := reason(c)
		if err != nil {
			c.end(err)
		}
		return err != nil
	})
	l.recording.Store(isRetained(l.relation) || len(l.cursors) > 0)
}

// expire purges the whole epochs below a floor that are older than retain_history.
func (l *log) expire(base *storage.Snapshot, floor []byte, now int64, changes *storage.Changes) error {
	id := l.relation.ID
	known, found, err := base.Read(horizonOf(id)).Get(nil, 0)
	if !found {
		// The rows that the relation is created with are in no log.
		setHorizon(id, base.Epoch()+1, changes)
		return err
	}
	if now < l.purged+purgeInterval {
		return nil
	}
	l.purged = now
	var horizon uint64
	entries := base.Read(changesOf(id)).Scan(nil, floor[:relation.EpochKeySize])
	for oldest := cutoff(l.relation, now); entries.Next() && timeOf(entries.Value()) < oldest; {
		horizon = epochOf(entries.Key())
	}
	if horizon > 0 {
		setHorizon(id, max(horizon, epochOf(known)), changes)
		changes.Trim[changesOf(id)] = relation.EpochKey(horizon + 1)
	}
	return entries.Err()
}

func setHorizon(id catalog.ID, epoch uint64, changes *storage.Changes) {
	w := storage.NewWriter(horizonOf(id))
	w.Put(nil, 0, relation.EpochKey(epoch))
	changes.Pieces = append(changes.Pieces, w.Finish())
}
