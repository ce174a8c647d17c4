package operator

import (
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// filter is linear:
//
//	Δout = σ(Δin)
type filter struct {
	linear
	ctx        *Context
	input      []types.Column
	conditions *expr.Program
	columns    []int
	emit       Emit
}

func newFilter(ctx *Context, n *physical.Node, op *physical.Filter, emit Emit) (Operator, error) {
	conditions, err := expr.Compile(ctx.Env, op.Conditions...)
	return &filter{ctx: ctx, input: n.Inputs[0].Columns, conditions: conditions, columns: op.Columns, emit: emit}, err
}

func (f *filter) Push(_ int, b *batch.Batch) error { return f.conditions.InPortions(b, f.push) }

func (f *filter) push(b *batch.Batch) error {
	rows, failures := f.conditions.Select(b)
	if err := f.ctx.rejectRows(f.input, b, failures); err != nil || len(rows) == 0 {
		return err
	}
	return f.emit(b.Pick(f.columns).Keep(rows))
}
