package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/sink"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/storage"
)

// catchUpGrace is how long a statement waits for a sink whose backlog is in its way.
const catchUpGrace = 2 * time.Second

// relieve acts on the sinks whose backlog is beyond its limit: it stops them, or else holds their sources. It also
// holds those for which there is another reason.
func (l *loop) relieve() {
	if !l.sinks.strained.Swap(false) {
		return
	}
	holds := map[catalog.ID]error{}
	for _, r := range l.sinks.all() {
		switch status := r.status(); {
		case !status.Full || !l.flow.Runs(r.object.ID):
		case status.Expendable:
			l.giveUp(r.object, status)
		default:
			for _, o := range l.catalog.Upstream(r.object) {
				if holds[o.ID] == nil {
					holds[o.ID] = exec.ErrHeldBriefly
				}
				if status.Stuck {
					holds[o.ID] = overflow(o.String()+" is held back", r.object, status)
				}
			}
		}
	}
	l.flow.Hold(func(source *catalog.Object) error { return cmp.Or(l.reasonToHold(source), holds[source.ID]) })
}

// giveUp stops a sink for good, and frees its log.
func (l *loop) giveUp(o *catalog.Object, status sink.Status) {
	reason := fmt.Sprint("when its backlog passed max_backlog, which is ", humanize.IBytes(uint64(status.Backlog)))
	l.config.Logger.Error("stopped", "object", o.String(), "cause", reason)
	l.flow.Remove(o.ID)
	log := relation.Collection(o.ID, catalog.RowsSlot)
	l.open.pieces = append(l.open.pieces,
		rejects.MarkStopped(o.ID, reason, nil), storage.Trimming(log, relation.EpochKey(math.MaxUint64)))
}

func overflow(effect string, o *catalog.Object, status sink.Status) error {
	err := pgerr.New(pgerr.ConfigurationLimitExceeded, "%s, because the backlog of %s is beyond max_backlog", effect, o).
		Hintf("Let the sink catch up, raise its max_backlog with ALTER SINK, or drop it.")
	if status.Err != nil {
		// Any writer gets this, and the cause can quote the rows of other tables.
		return err.Detailf("The sink is failing. mr_catalog.sinks says why.")
	}
	return err
}

// holdsInputs reports whether a sink's backlog keeps its inputs from changing.
func (r runningSink) holdsInputs() bool {
	status := r.status()
	return status.Full && !status.Expendable
}

// admit refuses writes that would add to a backlog which is beyond its limit, and does not shrink in a moment.
func (c *Clock) admit(ctx context.Context, change catalog.Change, writes []Write) error {
	if len(writes) == 0 || !slices.ContainsFunc(c.sinks.all(), runningSink.holdsInputs) {
		return nil
	}
	now := c.Now()
	now.Release()
	after, err := now.Catalog.Apply(change)
	if err != nil {
		return err
	}
	// A transaction that alters a sink may be what makes room.
	written := func(r runningSink) *catalog.Object {
		o := after.Object(r.object.ID)
		if o == nil || o != now.Catalog.Object(o.ID) || !r.holdsInputs() {
			return nil
		}
		for _, input := range after.Upstream(o) {
			if slices.ContainsFunc(writes, func(w Write) bool { return w.Table.ID == input.ID }) {
				return input
			}
		}
		return nil
	}
	for _, r := range c.hurry(ctx, func(r runningSink) bool { return written(r) != nil }) {
		if table := written(r); table != nil {
			return overflow("cannot write to "+table.String(), r.object, r.status())
		}
	}
	return nil
}

// hurry gives some sinks a moment to deliver, without regard to their back-off, and returns them with their leaders.
func (c *Clock) hurry(ctx context.Context, pick func(runningSink) bool) []runningSink {
	ctx, cancel := context.WithTimeout(ctx, catchUpGrace)
	defer cancel()
	picked := c.sinks.withLeaders(pick)
	_ = flush(ctx, exec.Everyone, picked) // their status tells
	return picked
}
