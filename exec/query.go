package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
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
	r := &queryRun{
		Query:   q,
		ctx:     ctx,
		shared:  shared,
		kept:    map[*physical.Node][]*batch.Batch{},
		working: map[int][]*batch.Batch{},
	}
	return r.run(root, emit)
}

type queryRun struct {
	Query
	ctx    context.Context
	shared *operator.Context
	// kept holds the rows of each Share that has run, and working those of each recursion's last round.
	kept    map[*physical.Node][]*batch.Batch
	working map[int][]*batch.Batch
}

func (r *queryRun) run(n *physical.Node, emit operator.Emit) error {
	switch op := n.Op.(type) {
	case *physical.Scan:
		return r.Scan(op, emit)
	case *physical.Exchange:
		return r.run(n.Inputs[0], emit)
	case *physical.Share:
		return r.share(n, emit)
	case *physical.Recursive:
		return r.recurse(n, op, emit)
	case *physical.Working:
		return replay(r.working[op.Table], emit)
	}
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
	for i, input := range inputs {
		err := r.run(input, func(b *batch.Batch) error {
			if r.ctx.Err() != nil {
				return context.Cause(r.ctx)
			}
			return op.Push(i, b)
		})
		if _, limits := n.Op.(*physical.Sort); err != nil && (!limits || !errors.Is(err, operator.ErrEnough)) {
			return err
		}
	}
	return op.Flush()
}

func (r *queryRun) share(n *physical.Node, emit operator.Emit) error {
	rows, kept := r.kept[n]
	if !kept {
		if err := r.run(n.Inputs[0], collectInto(&rows)); err != nil {
			return err
		}
		r.kept[n] = rows
	}
	return replay(rows, emit)
}

func collectInto(rows *[]*batch.Batch) operator.Emit {
	return func(b *batch.Batch) error {
		*rows = append(*rows, b)
		return nil
	}
}

func replay(rows []*batch.Batch, emit operator.Emit) error {
	for _, b := range rows {
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}
