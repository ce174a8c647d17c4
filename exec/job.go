package exec

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/internal/fault"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// job is the running plan of one table, view or sink.
type job struct {
	flow   *Dataflow
	object *catalog.Object
	root   *physical.Node
	env    *expr.Env
	meter  *Meter
	tasks  []*task
	// level is that of the tasks that store the result.
	level int
	// writes is where a table's changes enter, and scans where anything else's input does.
	writes      *inlet
	scans       []*scan
	intake      intake
	timeline    timeline
	shares      map[*physical.Node]*shared
	inheritance physical.Inheritance
	// readers lists the scans of other jobs that read this one.
	readers []*scan
	// hidden is set until the object's CREATE commits. A hidden job that fails harms no other.
	hidden bool
	// frozen is set if it has failed for good. It is halted, and its rows stay as they were.
	frozen bool
	// waiting lists the scans that have not started. The job is prepared once it has what its lookup joins look in,
	// for which it may have to await a mark in the sources, and complete once it has everything.
	waiting            []*scan
	lookups            Mark
	prepared, complete bool
	// uninterrupt stops the context of CREATE from halting the job, and reports whether it was in time.
	uninterrupt func() bool

	// errors counts the failing rows. A row and its retraction may fail on different workers, so the
	// tasks cannot keep it themselves.
	errors *state.Tally
	dirty  bool
	// forgotten is the key below which a relation with a retention was last cut.
	forgotten []byte

	halted atomic.Bool
	once   sync.Once
	cause  error
	// cancel, unless it is nil, ends the context of the job's functions.
	cancel context.CancelFunc
}

// scan is a leaf that reads a relation.
type scan struct {
	*inlet
	job *job
	*physical.Scan
	// backfill is set while a table's or view's existing rows are being read.
	backfill *backfill
	// inherited says that those are in the state that the job was given.
	inherited bool
}

var errHalted = errors.New("the job has been halted")

// EnvOf returns what the stored expressions of a relation are evaluated in.
func EnvOf(o *catalog.Object) (*expr.Env, error) {
	zone, err := types.LoadZone(o.Zone)
	return &expr.Env{Env: kernel.Env{Zone: zone}}, err
}

func newJob(d *Dataflow, o *catalog.Object, hidden bool) (_ *job, err error) {
	defer fault.Contain("starting a plan", &err)
	root, err := physical.Decode(o.Plan)
	if err != nil {
		return nil, err
	}
	j := &job{flow: d, object: o, hidden: hidden, errors: state.NewTally(relation.Collection(o.ID, catalog.ErrorsSlot))}
	j.root, j.shares, j.meter = root, map[*physical.Node]*shared{}, d.Activity.Meter(o.ID)
	if j.env, err = EnvOf(o); err != nil {
		return nil, err
	}
	j.env.Clock = d.Clock.Now
	j.env.Context, j.cancel = context.WithCancel(context.Background())
	if o.Legacy != nil {
		root.SpareLegacy(o.Legacy)
	}
	if committed := j.predecessor(); committed != nil && o.Legacy != nil {
		root.TakeLegacy(o, committed)
	}
	if err := cmp.Or(j.inherit(root), j.intake.open(j), j.timeline.open(j, root)); err != nil {
		return nil, err
	}
	j.level, err = j.fragment(root, j.publisher)
	return j, err
}

// fragment builds the tasks for the part of the plan from a node down to its exchanges, and then for the
// fragments below. It returns the tasks' level.
func (j *job) fragment(root *physical.Node, output func(*task) operator.Emit) (level int, err error) {
	tasks := make([]*task, j.flow.Workers)
	var leaves []*physical.Node
	for worker := range tasks {
		t := &task{job: j, inbox: make(chan message, inboxSize), profile: physical.Profile{}}
		t.ctx = operator.Context{
			Step:        &j.flow.step,
			Owner:       j.object.ID,
			Worker:      worker,
			Workers:     len(tasks),
			Env:         j.env,
			Hidden:      j.hidden,
			Frontiers:   j.timeline.values,
			Reject:      t.reject,
			Interrupted: j.interrupted,
		}
		if leaves, err = t.wire(root, nil, output(t), nil); err != nil {
			return 0, err
		}
		tasks[worker] = t
	}
	for port, leaf := range leaves {
		below, err := j.connect(leaf, &inlet{tasks: tasks, port: port})
		if err != nil {
			return 0, err
		}
		level = max(level, below+1)
	}
	for _, t := range tasks {
		t.level = level
	}
	j.tasks = append(j.tasks, tasks...)
	return level, nil
}

// connect says where a leaf's rows come from, and returns the level of the tasks that send them, or −1.
func (j *job) connect(leaf *physical.Node, in *inlet) (level int, err error) {
	switch op := leaf.Op.(type) {
	case *physical.Exchange:
		in.internal = true
		return j.fragment(leaf.Inputs[0], func(from *task) operator.Emit {
			return exchange(&from.ctx.Arrival, op.Key, in)
		})
	case *physical.Share:
		in.internal = true
		return j.share(leaf, in)
	case *physical.Scan:
		j.scans = append(j.scans, &scan{inlet: in, job: j, Scan: op, inherited: j.inheritance.Nodes[leaf] != nil})
		if upstream := j.flow.jobs[op.Relation]; upstream != nil {
			return upstream.level, nil
		}
		if j.flow.feed(op.Relation) == nil && op.Relation != catalog.Rejections.ID {
			return 0, cmp.Or(j.flow.Frozen(op.Relation), catalog.Conflict("something that %s reads was dropped", j.object))
		}
	default:
		j.writes = in
	}
	return -1, nil
}

// shared is a fragment whose rows go to several others, each on the same worker.
type shared struct {
	level   int
	readers []*inlet
}

func (j *job) share(n *physical.Node, in *inlet) (level int, err error) {
	s := j.shares[n]
	if s == nil {
		s = &shared{}
		j.shares[n] = s
		s.level, err = j.fragment(n.Inputs[0], func(from *task) operator.Emit {
			return func(b *batch.Batch) error {
				for _, reader := range s.readers {
					reader.send(from.ctx.Worker, from.ctx.Arrival, b)
				}
				return nil
			}
		})
	}
	s.readers = append(s.readers, in)
	return s.level, err
}

// publisher returns the output of a task that stores the result: the jobs that read it, on the same worker,
// and its history.
func (j *job) publisher(from *task) operator.Emit {
	var encoder relation.Encoder
	recorder := j.flow.History.NewRecorder(j.object, &from.ctx)
	from.operators, from.nodes = append(from.operators, recorder), append(from.nodes, nil)
	return func(b *batch.Batch) error {
		j.meter.Out.Add(int64(b.Len()))
		for _, reader := range j.readers {
			var changes *batch.Batch
			if reader.backfill != nil {
				changes = reader.backfill.admit(b, &encoder)
			} else {
				changes = b.Pick(reader.Columns)
			}
			if changes != nil && changes.Len() > 0 {
				reader.send(from.ctx.Worker, from.ctx.Arrival, changes)
			}
		}
		return recorder.Push(0, b)
	}
}

// halt makes the tasks ignore whatever they are sent. It is safe from any goroutine.
func (j *job) halt(cause error) {
	j.once.Do(func() {
		j.cause = cause
		j.halted.Store(true)
		if j.cancel != nil {
			j.cancel()
		}
	})
}

func (j *job) interrupted() error {
	if j.halted.Load() {
		return errHalted
	}
	return nil
}

// fatal returns the failure that leaves the dataflow inconsistent, if the job has had one.
func (j *job) fatal() error {
	if j.hidden || j.frozen || !j.halted.Load() {
		return nil
	}
	return &Failure{j.object, j.cause}
}

func (j *job) collectErrors(from *task) {
	for change := range from.errors.All {
		j.errors.Add(change.Key, change.Weight, 0)
	}
	from.errors = state.Deltas{}
}

func (j *job) seal(base *storage.Snapshot, changes *storage.Changes) error {
	j.dirty = false
	if err := cmp.Or(j.errors.Settle(base, nil), j.intake.seal(base, changes)); err != nil {
		j.halt(err)
	}
	changes.Pieces = append(changes.Pieces, j.errors.Seal())
	j.timeline.seal(j, changes)
	return j.fatal()
}
