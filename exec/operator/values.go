package operator

import (
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/storage"
)

// values emits its rows in the first step of its view's life.
//
// State: one empty entry, which says that it has.
type values struct {
	uncached
	ctx  *Context
	node *physical.Node
	rows [][]*expr.Expr
	emit Emit
	// unsealed is set between emitting and storing that it has.
	unsealed bool
}

func newValues(ctx *Context, n *physical.Node, op *physical.Values, emit Emit) Operator {
	return &values{ctx: ctx, node: n, rows: op.Rows, emit: emit}
}

func (*values) Push(int, *batch.Batch) error { return nil }

func (v *values) Flush() error {
	if v.unsealed || v.ctx.Worker != 0 || !v.ctx.sealed(v.node.Slot).Empty() {
		return nil
	}
	v.unsealed = true
	var out relation.Gatherer
	for i, cells := range v.rows {
		if row, err := v.encode(cells); err == nil {
			out.Add(row, 1)
		} else if err := v.ctx.Reject(err, "", 1); err != nil {
			return err
		}
		if out.Full() || i == len(v.rows)-1 && out.Len() > 0 {
			if err := v.emit(out.Batch(v.node.Kinds(), nil)); err != nil {
				return err
			}
		}
	}
	return nil
}

// encode evaluates a row. A constant holds its encoding already.
func (v *values) encode(cells []*expr.Expr) (row []byte, _ error) {
	for _, cell := range cells {
		if cell.Op != expr.Constant {
			value, err := expr.Scalar(v.ctx.Env, cell)
			if err != nil {
				return nil, err
			}
			cell = expr.ConstantOf(value, cell.Type)
		}
		row = append(row, cell.Value...)
	}
	return row, nil
}

func (v *values) Seal() ([]*storage.Piece, error) {
	if !v.unsealed {
		return nil, nil
	}
	v.unsealed = false
	mark := storage.NewWriter(v.ctx.collection(v.node.Slot))
	mark.Put(nil, 0, nil)
	return []*storage.Piece{mark.Finish()}, nil
}

func (*values) Bytes() int { return 0 }
