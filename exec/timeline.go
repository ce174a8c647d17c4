package exec

import (
	"encoding/binary"
	"math"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/storage"
)

// timeline is how far time has come in a job. Frontiers depend on watermarks alone, so they are worked out here just
// before each barrier, and nothing has to carry them through the tasks.
type timeline struct {
	gauges []*gauge
	// values is what the operators read, and published has the frontiers of a view's own columns.
	values    map[*physical.Node]*int64
	published map[int]*frontier
}

// gauge is the frontier of one node, and the operators that follow it.
type gauge struct {
	*frontier
	node      *physical.Node
	tasks     []*task
	operators []operator.Operator
	// clocked is set for a gate on now(). It is due when the frontier passes earliest.
	clocked       bool
	earliest, due int64
}

func (tl *timeline) open(j *job, root *physical.Node) (err error) {
	tl.values = map[*physical.Node]*int64{}
	tl.published, err = publishedBy(j.object, j.env)
	root.Walk(func(n *physical.Node) {
		if n.Frontier == nil || err != nil {
			return
		}
		g := &gauge{node: n, clocked: n.FollowsClock(), earliest: math.MaxInt64, due: wall.Never}
		if g.frontier, err = frontierOf(j.env, n); err == nil && g.clocked {
			err = g.resume(j)
		}
		tl.gauges, tl.values[n] = append(tl.gauges, g), &g.reached
	})
	return err
}

// attach notes a task's operator for a node.
func (tl *timeline) attach(n *physical.Node, t *task, op operator.Operator) {
	for _, g := range tl.gauges {
		if g.node == n {
			g.tasks, g.operators = append(g.tasks, t), append(g.operators, op)
		}
	}
}

func (tl *timeline) isEmpty() bool { return len(tl.gauges)+len(tl.published) == 0 }

// advance moves the frontiers, and has the barrier visit the tasks that may have something to do about it.
func (j *job) advance(now int64) {
	read := func(input catalog.Input) int64 {
		if input == catalog.WallClock {
			return now
		}
		return j.watermarkOf(input)
	}
	for _, f := range j.timeline.published {
		f.advance(read)
	}
	for _, g := range j.timeline.gauges {
		moved := g.advance(read)
		for i, t := range g.tasks {
			if g.clocked && g.operators[i].(*operator.Gate).Earliest() < g.reached || !g.clocked && moved {
				j.flow.touch(t)
			}
		}
	}
}

// watermarkOf returns a time that no row still to come to the job from a relation is below, in a column.
func (j *job) watermarkOf(input catalog.Input) int64 {
	if j.awaits(input.Relation()) {
		return operator.Beginning
	}
	if f := j.flow.feed(input.Relation()); f != nil {
		return f.watermarkFor(j)
	}
	watermark := j.flow.jobs[input.Relation()].watermark(input.Column())
	for _, s := range j.scans {
		if s.Relation == input.Relation() && s.backfill != nil {
			watermark = min(watermark, s.backfill.watermark(input.Column()))
		}
	}
	return watermark
}

// watermark returns a time that no change still to come from a table or view has, in a column, a value below.
func (j *job) watermark(column int) int64 {
	if f := j.timeline.published[column]; f != nil {
		return f.reached
	}
	return j.intake.watermark
}

// advanceTime moves every job's frontiers, those of its inputs first.
func (d *Dataflow) advanceTime() {
	if len(d.timed) > 0 && !d.suspended {
		d.ticked = d.Clock.Now()
	}
	for _, j := range d.timed {
		if !j.halted.Load() {
			d.workFor(j.object, func() { j.advance(d.ticked) })
		}
	}
}

// RaiseWatermark moves the watermark of a source or table up to a time, between steps.
func (d *Dataflow) RaiseWatermark(id catalog.ID, to int64) {
	if f := d.feed(id); f != nil {
		f.raise(to)
	} else if j := d.jobs[id]; j != nil {
		j.intake.raise(to)
	}
}

// minTick keeps rows that expire one after another from having a commit each.
const minTick = 20_000

// Due returns the moment on the wall clock at which a step is needed although nothing has arrived.
func (d *Dataflow) Due() int64 {
	if d.suspended {
		return wall.Never
	}
	due := d.tablesDue()
	for _, f := range d.feeds {
		due = min(due, f.due())
	}
	for _, j := range d.timed {
		for _, g := range j.timeline.gauges {
			if g.clocked && !j.halted.Load() {
				due = min(due, max(g.nextCrossing(d.ticked), d.ticked+minTick))
			}
		}
	}
	return due
}

// nextCrossing returns when a gate on now() next passes a row.
func (g *gauge) nextCrossing(now int64) int64 {
	earliest := int64(math.MaxInt64)
	for _, op := range g.operators {
		earliest = min(earliest, op.(*operator.Gate).Earliest())
	}
	if earliest != g.earliest || g.due <= now {
		g.earliest = earliest
		g.due, _ = firstMoment(now, func(moment int64) bool {
			return g.at(func(catalog.Input) int64 { return moment }) > earliest
		})
	}
	return g.due
}

// collection is where a gate on now() stores how far it has come. What it has let go must stay gone, although the clock
// may be set back, and a month ago is earlier on the morning of March 31 than it was the evening before.
func (g *gauge) collection(j *job) storage.ID { return relation.Collection(j.object.ID, g.node.Slot+1) }

func (g *gauge) resume(j *job) error {
	stored, found, err := j.flow.step.Base.Read(g.collection(j)).Get(nil, 0)
	if found {
		g.reached, _ = binary.Varint(stored)
	}
	return err
}

func (tl *timeline) seal(j *job, changes *storage.Changes) {
	for _, g := range tl.gauges {
		if g.clocked {
			reached := storage.NewWriter(g.collection(j))
			reached.Put(nil, 0, binary.AppendVarint(nil, g.reached))
			changes.Pieces = append(changes.Pieces, reached.Finish())
		}
	}
}
