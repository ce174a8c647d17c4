package operator

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// expand pairs each row with the rows of set-returning calls. It is linear:
//
//	Δout = Δin ⋈ f(Δin)
//
// If a call fails part of the way, the rows before the failure stand, and go again with their input row.
type expand struct {
	linear
	ctx   *Context
	node  *physical.Node
	spec  *physical.Expand
	calls []setCall
	emit  Emit

	// origins holds the input row of each output row that is being gathered, and numbers its ordinality.
	origins []int32
	numbers []int64
}

type setCall struct {
	kernel.Generator
	kinds     []types.Kind
	args      []*batch.Vector
	columns   []*batch.Builder
	seesNulls bool
	// open is set while the current row's set has more.
	open bool
}

func newExpand(ctx *Context, n *physical.Node, op *physical.Expand, emit Emit) (Operator, error) {
	x := &expand{ctx: ctx, node: n, spec: op, emit: emit}
	for _, call := range op.Calls {
		f, ok := functions.LookupSet(call.Func)
		if !ok {
			return nil, fmt.Errorf("the plan calls the unknown function %s", call.Func)
		}
		site := kernel.Call{Env: &ctx.Env.Env}
		for _, position := range call.Args {
			site.Args = append(site.Args, n.Inputs[0].Columns[position].Type)
		}
		x.calls = append(x.calls, setCall{Generator: f.Bind(site), kinds: types.KindsOf(f.Columns), seesNulls: f.SeesNulls})
	}
	x.reset()
	return x, nil
}

func (x *expand) reset() {
	x.origins, x.numbers = x.origins[:0], nil
	for i := range x.calls {
		call := &x.calls[i]
		call.columns = call.columns[:0]
		for _, kind := range call.kinds {
			call.columns = append(call.columns, batch.NewBuilder(kind, 0))
		}
	}
}

func (x *expand) Push(_ int, b *batch.Batch) error {
	for i, call := range x.spec.Calls {
		x.calls[i].args = b.Pick(call.Args).Columns
	}
	var failures kernel.Failures
	size := b.Pick(x.spec.Carry).MaxCopies(batch.Size)
	for row := range b.Len() {
		more, failure := true, x.start(row)
		for number := int64(1); more && failure == nil; number++ {
			if more, failure = x.next(); more {
				x.origins, x.numbers = append(x.origins, int32(row)), append(x.numbers, number)
			}
			if len(x.origins) < size {
				continue
			}
			if err := x.emitGathered(b); err != nil {
				return err
			}
		}
		if failure != nil {
			failures.Add(row, failure)
		}
	}
	if err := x.ctx.rejectRows(x.node.Inputs[0].Columns, b, failures); err != nil || len(x.origins) == 0 {
		return err
	}
	return x.emitGathered(b)
}

func (x *expand) start(row int) error {
	for i := range x.calls {
		call := &x.calls[i]
		isNull := func(v *batch.Vector) bool { return v.IsNull(row) }
		if call.open = call.seesNulls || !slices.ContainsFunc(call.args, isNull); !call.open {
			continue
		}
		if err := call.Start(call.args, row); err != nil {
			return err
		}
	}
	return nil
}

// next gathers a row from each call, with NULLs from those that have ended, unless all have.
func (x *expand) next() (more bool, err error) {
	for i := range x.calls {
		if call := &x.calls[i]; call.open && err == nil {
			call.open, err = call.Next(call.columns)
			more = more || call.open
		}
	}
	for i := range x.calls {
		for _, column := range x.calls[i].columns {
			if err != nil {
				column.Truncate(len(x.origins))
			} else if more && !x.calls[i].open {
				column.AppendNull()
			}
		}
	}
	return more && err == nil, err
}

func (x *expand) emitGathered(b *batch.Batch) error {
	out := b.Pick(x.spec.Carry).Take(x.origins)
	for _, call := range x.calls {
		for _, column := range call.columns {
			out.Columns = append(out.Columns, column.Finish())
		}
	}
	if x.spec.Ordinality {
		out.Columns = append(out.Columns, batch.Of(x.numbers...))
	}
	x.reset()
	return x.emit(out)
}
