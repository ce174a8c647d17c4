package exec

import (
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/storage"
)

// inboxSize is the batches that may wait for a task. A full inbox is the back-pressure.
const inboxSize = 8

// rootPort leads past the other operators of a fragment to its last.
const rootPort = -1

// task is one worker's share of a fragment: a goroutine that pushes each batch through the fragment's
// fused operators. It has a single inbox and never refuses an input, since preferring one could deadlock.
type task struct {
	job *job
	// level is greater than that of every task that can send to this one.
	level   int
	inbox   chan message
	touched atomic.Bool

	ctx operator.Context
	// ports has an entry for each leaf of the fragment, and operators lists the rest from the leaves up.
	ports     []operator.Emit
	operators []operator.Operator
	// nodes has that of each operator, or nil.
	nodes   []*physical.Node
	profile physical.Profile
	watch   stopwatch
	// replays lists those that were given their state, and have yet to emit what it stands for.
	replays []operator.Replayer

	// The dataflow's goroutine uses these, and the operators, only while the task is idle.
	errors state.Deltas
	pieces []*storage.Piece
	dirty  bool
	bytes  int64
}

// message is either rows for a port, or something to do.
type message struct {
	port    int
	arrival uint64
	rows    *batch.Batch

	do   func(*task) error
	done *sync.WaitGroup
}

// inlet is a leaf of a fragment, to which rows can be sent on any worker.
type inlet struct {
	tasks []*task
	port  int
	// turn is the worker that was dealt a batch last.
	turn int
	// internal says that its rows come from another fragment of the same plan.
	internal bool
}

func (in *inlet) send(worker int, arrival uint64, rows *batch.Batch) {
	t, m := in.tasks[worker], message{port: in.port, arrival: arrival, rows: rows}
	if t.job.frozen {
		return
	}
	t.job.flow.touch(t)
	if !in.internal {
		t.job.meter.In.Add(int64(rows.Len()))
	}
	select {
	case t.inbox <- m:
	default:
		since := elapsed()
		if t.inbox <- m; !in.internal {
			t.job.meter.Blocked.Add(elapsed() - since)
		}
	}
}

// isLeaf reports whether a node's rows come from outside its fragment.
func isLeaf(n *physical.Node) bool {
	switch n.Op.(type) {
	case *physical.Scan, *physical.Writes, *physical.Exchange, *physical.Share:
		return true
	}
	return false
}

// wire builds the operators from a node down to the fragment's leaves, which it appends in port order. The node's rows
// go to an output, whose time is charged to taker.
func (t *task) wire(
	n *physical.Node, taker *physical.Usage, output operator.Emit, leaves []*physical.Node,
) ([]*physical.Node, error) {
	usage := t.profile.Of(n)
	emit := t.watch.meter(usage, taker, output)
	if isLeaf(n) {
		t.ports = append(t.ports, emit)
		return append(leaves, n), nil
	}
	op, err := operator.New(&t.ctx, n, emit)
	ends := n == t.job.root && t.job.object.Kind == catalog.Sink // It gives its rows to no publisher.
	for i, input := range n.Inputs {
		if err != nil {
			break
		}
		leaves, err = t.wire(input, usage, func(b *batch.Batch) error {
			// One batch can make a join emit for hours, which must not hold up a cancel.
			if err := t.job.interrupted(); err != nil {
				return err
			}
			if ends {
				t.job.meter.Out.Add(int64(b.Len()))
			}
			return op.Push(i, b)
		}, leaves)
	}
	t.operators, t.nodes = append(t.operators, op), append(t.nodes, n)
	if t.job.inheritance.Replaying[n] && err == nil {
		t.replays = append(t.replays, op.(operator.Replayer))
	}
	t.job.timeline.attach(n, t, op)
	return leaves, err
}

func (t *task) run() {
	for m := range t.inbox {
		if !t.job.halted.Load() {
			since := elapsed()
			if err := t.handle(m); err != nil {
				t.job.halt(err)
			}
			t.job.meter.Busy.Add(elapsed() - since)
		}
		if m.done != nil {
			m.done.Done()
		}
	}
}

func (t *task) handle(m message) (err error) {
	defer fault.Contain("an operator", &err)
	for ; len(t.replays) > 0; t.replays = t.replays[1:] {
		if err := t.replays[0].Replay(); err != nil {
			return err
		}
	}
	if m.do != nil {
		return m.do(t)
	}
	if err := fault.At(fault.Operator, t.job.object.Name); err != nil {
		return err
	}
	t.ctx.Arrival = m.arrival
	if m.port == rootPort {
		return t.operators[len(t.operators)-1].Push(0, m.rows)
	}
	return t.ports[m.port](m.rows)
}

func (t *task) reject(cause error, row string, weight int64) error {
	t.errors.Add(rejects.ErrorKey(cause, row), weight, 0)
	return nil
}

func (t *task) flush() error {
	defer t.watch.turnTo(nil)
	for i, op := range t.operators {
		t.watch.turnTo(t.profile[t.nodes[i]])
		if err := op.Flush(); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) stateful(yield func(operator.Stateful) bool) {
	for _, op := range t.operators {
		if s, ok := op.(operator.Stateful); ok && !yield(s) {
			return
		}
	}
}

func (t *task) seal() error {
	for op := range t.stateful {
		pieces, err := op.Seal()
		if err != nil {
			return err
		}
		t.pieces = append(t.pieces, pieces...)
	}
	return fault.At(fault.Seal, t.job.object.Name)
}

func (t *task) evict() error {
	t.ctx.Pressed = true
	for op := range t.stateful {
		op.Evict()
	}
	t.ctx.Pressed = false
	return nil
}

// measure returns by how much the task's memory has grown since it was last measured.
func (t *task) measure() (growth int64) {
	growth, t.bytes = -t.bytes, 0
	for op := range t.stateful {
		t.bytes += int64(op.Bytes())
	}
	return growth + t.bytes
}
