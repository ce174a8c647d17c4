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
	common     map[*Expr]*common
	growth     *growth
}

// Compile prepares expressions whose columns are positions in the batches to come.
func Compile(env *Env, exprs ...*Expr) (*Program, error) {
	c := compiler{env, findCommon(exprs), &growth{}}
	evaluators, err := c.compileAll(exprs)
	return &Program{evaluators, c.common, c.growth}, err
}

// forget drops what was computed for a batch.
func (p *Program) forget() {
	p.growth.spent = 0
	for _, c := range p.common {
		c.value, c.rows = nil, nil
	}
}

// Eval returns a column for each expression, and the rows that failed in ascending order.
func (p *Program) Eval(b *batch.Batch) ([]*batch.Vector, kernel.Failures) {
	columns, failures := p.evalTogether(b)
	if wasCrowded(b, failures) {
		return p.evalApart(b)
	}
	return columns, failures
}

func (p *Program) evalTogether(b *batch.Batch) ([]*batch.Vector, kernel.Failures) {
	defer p.forget()
	in := wholeBatch(b)
	columns := make([]*batch.Vector, len(p.evaluators))
	for i, evaluate := range p.evaluators {
		columns[i] = in.eval(evaluate)
	}
	return columns, in.failures.Firsts()
}

// Select returns the rows for which every expression is true, and those that failed, both in ascending
// order. An expression sees only the rows that passed those before it. The caller must not change the rows.
func (p *Program) Select(b *batch.Batch) ([]int32, kernel.Failures) {
	chosen, failures := p.selectTogether(b)
	if wasCrowded(b, failures) {
		return p.selectApart(b)
	}
	return chosen, failures
}

func (p *Program) selectTogether(b *batch.Batch) ([]int32, kernel.Failures) {
	defer p.forget()
	in := wholeBatch(b)
	chosen := batch.AllRows(b.Len())
	for _, evaluate := range p.evaluators {
		if len(chosen) == 0 {
			break
		}
		chosen = where(chosen, in.only(chosen).eval(evaluate), true)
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
