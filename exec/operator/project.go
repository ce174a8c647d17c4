package operator

import (
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// project is linear:
//
//	Δout = π(Δin)
type project struct {
	linear
	ctx   *Context
	input []types.Column
	exprs *expr.Program
	emit  Emit
}

func newProject(ctx *Context, n *physical.Node, op *physical.Project, emit Emit) (Operator, error) {
	exprs, err := expr.Compile(ctx.Env, op.Exprs...)
	return &project{ctx: ctx, input: n.Inputs[0].Columns, exprs: exprs, emit: emit}, err
}

func (p *project) Push(_ int, b *batch.Batch) error { return p.exprs.InPortions(b, p.push) }

func (p *project) push(b *batch.Batch) error { return p.exprs.EvalParts(b, p.emitResults) }

func (p *project) emitResults(b *batch.Batch, columns []*batch.Vector, failures kernel.Failures) error {
	if err := p.ctx.rejectRows(p.input, b, failures); err != nil || len(failures) == b.Len() {
		return err
	}
	out := &batch.Batch{Columns: columns, Weights: b.Weights}
	return p.emit(out.Keep(expr.Surviving(batch.AllRows(b.Len()), failures)))
}
