package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// Query runs a plan for a single step on the caller's goroutine, with its state in memory. The plan may
// be a view's own, less its Store.
type Query struct {
	Env *expr.Env
	// Scan emits the rows of a relation.
	Scan func(*physical.Scan, operator.Emit) error
	// Skip, if set, is told of each row on which an expression fails. Otherwise the first is an error.
	Skip func(error)
	// Watermark is needed by a view's own plan.
	Watermark func(catalog.Input) int64
	// Memory, if set, is charged for the state.
	Memory *budget.Account

	// Profile, if set, is given what each node does. There must then be one worker.
	Profile physical.Profile

	// Stored, if set, returns what Scan would read, or nothing if that is not simply stored rows.
	Stored func(*physical.Scan) (relation.Extent, error)

	// Workers, if more than one, share each large scan. That needs Stored and Detach, and no Skip.
	Workers int
	// Detach returns a copy of Env that other goroutines may use.
	Detach func() *expr.Env
}

// Run emits the result, whose weights are all positive.
func (q Query) Run(ctx context.Context, root *physical.Node, emit operator.Emit) error {
	shared := &operator.Context{Step: &operator.Step{}, Workers: 1, Env: q.Env}
	shared.Interrupted = func() error { return context.Cause(ctx) }
	shared.Reject = func(cause error, _ string, _ int64) error {
		if q.Skip == nil {
			return cause
		}
		q.Skip(cause)
		return nil
	}
	r := &queryRun{Query: q, ctx: ctx, shared: shared}
	defer r.release()
	return r.run(root, emit)
}

type queryRun struct {
	Query
	ctx    context.Context
	shared *operator.Context
	// kept holds the rows of each Share that has run, and working those of each recursion's last round.
	kept    map[*physical.Node]*keptRows
	working map[int]*keptRows
	// undivided is the last scan that was found too small to divide.
	undivided *physical.Scan
	watch     stopwatch
}

func (r *queryRun) release() {
	for _, rows := range r.kept {
		rows.release()
	}
}

func (r *queryRun) run(n *physical.Node, emit operator.Emit) error {
	if r.Profile != nil {
		taker := r.watch.turnTo(r.Profile.Of(n))
		defer r.watch.turnTo(taker)
		emit = r.watch.meter(r.Profile[n], taker, emit)
	}
	divisible, runDivided := n, r.runDivided
	if _, aggregates := n.Op.(*physical.Aggregate); aggregates {
		divisible, runDivided = n.Inputs[0], r.aggregateDivided
	}
	switch d, err := r.divide(divisible); {
	case err != nil:
		return err
	case d != nil:
		return runDivided(n, d, emit)
	}
	switch op := n.Op.(type) {
	case *physical.Scan:
		return r.Scan(op, emit)
	case *physical.Filter:
		if done, err := r.lookUp(n, op, emit); done {
			return err
		}
	case *physical.Exchange:
		return r.run(n.Inputs[0], emit)
	case *physical.Share:
		return r.share(n, emit)
	case *physical.Recursive:
		return r.recurse(n, op, emit)
	case *physical.Working:
		return r.working[op.Table].replay(emit)
	}
	return r.operate(n, emit, r.run)
}

// lookUp answers a filter by its scan alone, if that finds exactly its rows. Compiling the conditions would cost as
// much as finding a row.
func (r *queryRun) lookUp(n *physical.Node, filter *physical.Filter, emit operator.Emit) (done bool, _ error) {
	scan, ok := n.Inputs[0].Op.(*physical.Scan)
	if !ok || !scan.Exact || r.Stored == nil ||
		slices.ContainsFunc(r.Env.Parameters, func(v *batch.Vector) bool { return v.IsNull(0) }) {
		return false, nil
	}
	rows, err := r.Stored(scan)
	if err != nil || rows.Empty() {
		return err != nil, err
	}
	return true, rows.Read(func(b *batch.Batch) error { return emit(b.Pick(filter.Columns)) })
}

// operate runs a node's operator on the rows that run gives for its inputs.
func (r *queryRun) operate(n *physical.Node, emit operator.Emit, run func(*physical.Node, operator.Emit) error) error {
	if n.Frontier != nil {
		f, err := frontierOf(r.Env, n)
		if err != nil {
			return err
		}
		r.shared.Frontiers = map[*physical.Node]*int64{n: new(f.at(r.Watermark))}
	}
	op, err := operator.New(r.shared, n, emit)
	if err != nil {
		return err
	}
	join, isJoin := op.(*operator.Join)
	inputs := slices.All(n.Inputs)
	if isJoin {
		// With the right side whole first, the left only probes, and streams through.
		inputs = slices.Backward(n.Inputs)
		join.BuildThenProbe()
	}
	memory := r.Memory.Hold()
	defer memory.Release()
	for i, input := range inputs {
		err := run(input, func(b *batch.Batch) error {
			if r.ctx.Err() != nil {
				return context.Cause(r.ctx)
			}
			if err := op.Push(i, b); err != nil {
				return err
			}
			return memory.Set(peakBytes(n, op))
		})
		if _, limits := n.Op.(*physical.Sort); err != nil && (!limits || !errors.Is(err, operator.ErrEnough)) {
			return err
		}
	}
	return op.Flush()
}

func (r *queryRun) share(n *physical.Node, emit operator.Emit) error {
	if r.kept == nil {
		r.kept = map[*physical.Node]*keptRows{}
	}
	if r.kept[n] == nil {
		rows := &keptRows{memory: r.Memory.Hold()}
		if err := r.run(n.Inputs[0], rows.add); err != nil {
			rows.release()
			return err
		}
		r.kept[n] = rows
	}
	return r.kept[n].replay(emit)
}
