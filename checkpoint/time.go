package checkpoint

import (
	"context"
	"encoding/json"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/storage"
)

// wallTime is the collection that holds a reading, once the store has been run under a manual clock.
var wallTime = relation.Collection(catalog.Root, catalog.PositionsSlot)

// reading is the last time of day that was committed. Its JSON is a stored format.
type reading struct {
	Micros int64 `json:"micros"`
	// Still says that the clock has stood there since.
	Still bool `json:"still,omitempty"`
}

// resumeTime keeps the wall clock from going back over a restart, and a manual one from moving at all. It reports
// whether the stored reading is one of a different kind of clock.
func resumeTime(store *storage.Store, clock *wall.Clock) (stale bool, _ error) {
	snapshot := store.Committed()
	defer snapshot.Release()
	var last reading
	stored, found, err := snapshot.Read(wallTime).Get(nil, 0)
	if found {
		err = json.Unmarshal(stored, &last)
	}
	if last.Still {
		clock.Resume(last.Micros)
	} else {
		clock.AdvanceTo(last.Micros)
	}
	return last.Still != clock.IsManual(), err
}

// storeTime puts the time of day into the open epoch.
func (l *loop) storeTime() error {
	stored, err := json.Marshal(reading{Micros: l.config.Clock.Now(), Still: l.config.Clock.IsManual()})
	w := storage.NewWriter(wallTime)
	w.Put(nil, 0, stored)
	l.open.pieces = append(l.open.pieces, w.Finish())
	return err
}

// AdvanceTime moves the wall clock to the moment that next computes from the present one, and returns that moment once
// all that it brings about has committed.
func (c *Clock) AdvanceTime(ctx context.Context, next func(now int64) (int64, error)) (int64, error) {
	var moment int64
	moved := false
	err := c.disturb(ctx, func(l *loop) (err error) {
		// A request that begins again must not move the clock again.
		if !moved {
			if moment, err = next(l.config.Clock.Now()); err != nil {
				return err
			}
			l.config.Clock.AdvanceTo(moment)
			moved = true
		}
		return l.storeTime()
	})
	if err != nil {
		return 0, err
	}
	return moment, nil
}

// RaiseWatermark moves the watermark of a source or table up to a time, and returns once all that it brings about has
// committed.
func (c *Clock) RaiseWatermark(ctx context.Context, o *catalog.Object, to int64) error {
	return c.disturb(ctx, func(l *loop) error {
		if l.catalog.Object(o.ID) == nil {
			return catalog.Conflict("%s was dropped", o)
		}
		l.flow.RaiseWatermark(o.ID, to)
		return nil
	})
}

// disturb makes a change to time. It first takes in what the sources have, so that no record that was there before is
// judged by the new time only because it had not been read yet.
func (c *Clock) disturb(ctx context.Context, change func(*loop) error) error {
	if err := c.submit(ctx, settle(func(*loop) error { return nil })); err != nil {
		return err
	}
	return c.submit(ctx, settle(change))
}

// settle is catchUp after a change. Time passes in an outage too, so a failing source does not fail it.
func settle(change func(*loop) error) *request {
	sync, reached := catchUp(exec.Everyone), false
	return &request{
		durable: true,
		begin: func(l *loop) error {
			reached = false
			if err := change(l); err != nil {
				return err
			}
			return sync.begin(l)
		},
		ready: func(l *loop) (bool, error) {
			if reached {
				return true, nil
			}
			// That a split is at its end, and so may be idle, has its effect in the step after it is found.
			reached, _ = sync.ready(l)
			l.busy = l.busy || reached
			return false, nil
		},
	}
}
