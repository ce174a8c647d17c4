package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/source"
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
}

// Run emits the result, whose weights are all positive.
func (q Query) Run(ctx context.Context, root *physical.Node, emit operator.Emit) error {
	shared := &operator.Context{Step: &operator.Step{}, Workers: 1, Env: q.Env}
	shared.Reject = func(cause error, _ string, _ int64) error {
		if q.Skip == nil {
			return cause
		}
		q.Skip(cause)
		return nil
	}
	return q.run(ctx, shared, root, emit)
}

func (q Query) run(ctx context.Context, shared *operator.Context, n *physical.Node, emit operator.Emit) error {
	switch op := n.Op.(type) {
	case *physical.Scan:
		return q.Scan(op, emit)
	case *physical.Exchange:
		return q.run(ctx, shared, n.Inputs[0], emit)
	}
	op, err := operator.New(shared, n, emit)
	if err != nil {
		return err
	}
	join, isJoin := op.(*operator.Join)
	inputs := slices.All(n.Inputs)
	if isJoin {
		// With the right side whole first, the left only probes, and streams through.
		inputs = slices.Backward(n.Inputs)
	}
	for i, input := range inputs {
		err := q.run(ctx, shared, input, func(b *batch.Batch) error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return op.Push(i, b)
		})
		if _, limits := n.Op.(*physical.Sort); err != nil && (!limits || !errors.Is(err, operator.ErrEnough)) {
			return err
		}
		if isJoin {
			join.End(i)
		}
	}
	return op.Flush()
}

// ReadSource emits the chosen columns of a source, and reports the records that it rejects. It reads up to
// the positions or, if they are nil, what the source has now.
func ReadSource(
	ctx context.Context,
	o *catalog.Object,
	columns []int,
	until source.Positions,
	workers int,
	emit operator.Emit,
	reject func(source.Rejection),
) error {
	env, err := EnvOf(o)
	if err != nil {
		return err
	}
	schema, err := source.NewSchema(o, env)
	if err != nil {
		return err
	}
	config := schema.Config(columns)
	config.Once, config.Until, config.Workers = until == nil, until, workers
	reader := source.Start(config)
	defer reader.Close()
	for delivery := range reader.Deliveries() {
		for _, rejection := range delivery.Rejections {
			reject(rejection)
		}
		if rows := schema.Rows(delivery, columns); rows != nil {
			err = emit(rows)
		}
		if err := cmp.Or(err, delivery.Err, context.Cause(ctx)); err != nil {
			return err
		}
	}
	return nil
}
