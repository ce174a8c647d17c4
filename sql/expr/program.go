package expr

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// Env is what expressions read besides their rows.
type Env struct {
	kernel.Env
	// Parameters holds one value for each of $1, $2 and so on.
	Parameters []*batch.Vector
}

// Program evaluates a list of expressions. A row that fails does not stop the others: it is reported
// once, with its first error, and the caller decides what that means.
type Program struct {
	evaluators []evaluator
}

// Compile prepares expressions whose columns are positions in the batches to come.
func Compile(env *Env, exprs ...*Expr) (*Program, error) {
	evaluators, err := compileAll(env, exprs)
	return &Program{evaluators}, err
}

// Eval returns a column for each expression, and the rows that failed in ascending order.
func (p *Program) Eval(b *batch.Batch) ([]*batch.Vector, kernel.Failures) {
	in := &rows{columns: b.Columns, count: b.Len()}
	columns := make([]*batch.Vector, len(p.evaluators))
	for i, evaluate := range p.evaluators {
		columns[i] = in.spread(evaluate(in))
	}
	return columns, in.failures.Firsts()
}

// Select returns the rows for which every expression is true, and those that failed, both in ascending
// order. An expression sees only the rows that passed those before it.
func (p *Program) Select(b *batch.Batch) ([]int32, kernel.Failures) {
	in := &rows{columns: b.Columns, count: b.Len()}
	chosen := batch.AllRows(b.Len())
	for _, evaluate := range p.evaluators {
		if len(chosen) == 0 {
			break
		}
		chosen = batch.AppendTrue(nil, chosen, in.only(chosen).eval(evaluate))
	}
	failures := in.failures.Firsts()
	return Surviving(chosen, failures), failures
}

// Surviving returns the ascending rows that are not among the ascending failures.
func Surviving(chosen []int32, failures kernel.Failures) []int32 {
	if len(failures) == 0 {
		return chosen
	}
	return slices.DeleteFunc(slices.Clone(chosen), func(row int32) bool {
		for len(failures) > 0 && failures[0].Row < row {
			failures = failures[1:]
		}
		return len(failures) > 0 && failures[0].Row == row
	})
}

// Project is Eval for a caller to whom any failure is the end.
func (p *Program) Project(b *batch.Batch) (*batch.Batch, error) {
	columns, failures := p.Eval(b)
	if len(failures) > 0 {
		return nil, failures[0].Err
	}
	return &batch.Batch{Columns: columns, Weights: b.Weights}, nil
}

// Scalar evaluates an expression that reads no column.
func Scalar(env *Env, e *Expr) (*batch.Vector, error) {
	program, err := Compile(env, e)
	if err != nil {
		return nil, err
	}
	result, err := program.Project(batch.New(1))
	if err != nil {
		return nil, err
	}
	return result.Columns[0], nil
}

// rows is the input of an evaluator: a whole batch, or the part of its parent that reaches one arm of a
// conditional. An arm copies only the columns that it reads.
type rows struct {
	columns []*batch.Vector
	count   int
	// bound is the value of the innermost Let.
	bound  *batch.Vector
	parent *rows
	chosen []int32
	// failures is kept by the outermost rows.
	failures kernel.Failures
}

func (r *rows) only(chosen []int32) *rows {
	if len(chosen) == r.count {
		return r
	}
	part := &rows{columns: make([]*batch.Vector, len(r.columns)), count: len(chosen), parent: r, chosen: chosen}
	if part.bound = r.bound; r.bound != nil && r.bound.Len == r.count {
		part.bound = r.bound.Take(chosen)
	}
	return part
}

func (r *rows) column(i int) *batch.Vector {
	if r.columns[i] == nil {
		r.columns[i] = r.parent.column(i).Take(r.chosen)
	}
	return r.columns[i]
}

// eval returns a value for each row, even from a constant.
func (r *rows) eval(evaluate evaluator) *batch.Vector { return r.spread(evaluate(r)) }

func (r *rows) spread(v *batch.Vector) *batch.Vector {
	if v.Len == r.count {
		return v
	}
	return v.Repeat(r.count)
}

func (r *rows) fail(row int32, err error) {
	for ; r.parent != nil; r = r.parent {
		row = r.chosen[row]
	}
	r.failures.Add(int(row), err)
}
