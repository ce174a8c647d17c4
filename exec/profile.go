package exec

import (
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// stopwatch divides one goroutine's time among the nodes whose operators call each other. It reads the clock twice for
// each batch that an operator is given, which is too little to be worth turning off.
type stopwatch struct {
	running *physical.Usage
	since   time.Duration
}

// epoch is any moment. Time since then needs only the monotonic clock, which is the cheaper.
var epoch = time.Now()

// turnTo charges the time from now on to a node, or with nil to none, and returns the one that was charged until now.
func (w *stopwatch) turnTo(u *physical.Usage) (last *physical.Usage) {
	now := time.Since(epoch)
	if last = w.running; last != nil {
		last.Time += now - w.since
	}
	w.running, w.since = u, now
	return last
}

// meter returns an output that counts the rows of one node, and charges another, which may be nil, for taking them.
func (w *stopwatch) meter(from, to *physical.Usage, take operator.Emit) operator.Emit {
	return func(b *batch.Batch) error {
		from.Rows += int64(b.Len())
		last := w.turnTo(to)
		err := take(b)
		w.turnTo(last)
		return err
	}
}

// Profile returns the running plan of a relation, and what its nodes have done since it was started.
func (d *Dataflow) Profile(o *catalog.Object) (*physical.Node, physical.Profile, error) {
	j := d.jobs[o.ID]
	if j == nil || j.hidden || j.frozen {
		return nil, nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "%s is not running", o)
	}
	d.Begin()
	profile := physical.Profile{}
	for _, t := range j.tasks {
		for n, own := range t.profile {
			all := profile.Of(n)
			all.Rows, all.Time = all.Rows+own.Rows, all.Time+own.Time
		}
		for i, op := range t.operators {
			if s, ok := op.(operator.Stateful); ok && t.nodes[i] != nil {
				profile[t.nodes[i]].MemoryBytes += int64(s.Bytes())
			}
		}
	}
	for n, usage := range profile {
		first, end := j.root.SlotsOf(n)
		usage.StoredBytes = d.step.Base.SlotBytes(o.ID, first, end)
	}
	if _, stores := j.root.Op.(*physical.Store); !stores {
		profile[j.root].Rows = profile[j.root.Inputs[0]].Rows // The end of a sink gives its rows to no operator.
	}
	return j.root, profile, nil
}
