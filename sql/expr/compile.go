package expr

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// evaluator computes a node for at least one row. A result of length 1 stands for every row.
type evaluator func(*rows) *batch.Vector

type compiler struct {
	env    *Env
	common map[*Expr]*common
	growth *growth
}

func (c compiler) compileAll(exprs []*Expr) ([]evaluator, error) {
	evaluators := make([]evaluator, len(exprs))
	for i, e := range exprs {
		var err error
		if evaluators[i], err = c.compile(e); err != nil {
			return nil, err
		}
	}
	return evaluators, nil
}

func (c compiler) compile(e *Expr) (evaluator, error) {
	evaluate, err := c.operation(e)
	if isQuickTest(e) {
		evaluate = widely(evaluate, slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op == Bound }))
	}
	if same := c.common[e]; same != nil {
		evaluate = same.reuse(evaluate)
	}
	return evaluate, err
}

func (c compiler) operation(e *Expr) (evaluator, error) {
	switch e.Op {
	case In:
		needle, err := c.compile(e.Args[0])
		return membership(needle, e.Args[1:]), err
	case Lenient:
		c.common = nil
	}
	args, err := c.compileAll(e.Args)
	if err != nil {
		return nil, err
	}
	switch e.Op {
	case Column:
		return func(r *rows) *batch.Vector { return r.column(e.Index) }, nil
	case Constant:
		value := e.Vector()
		return func(*rows) *batch.Vector { return value }, nil
	case Parameter:
		return func(*rows) *batch.Vector { return c.env.Parameters[e.Index] }, nil
	case Bound:
		return (*rows).boundValue, nil
	case Let:
		return let(args[0], args[1]), nil
	case Call:
		evaluate, err := c.call(e, args)
		return c.growth.watch(e, evaluate), err
	case Relabel:
		return args[0], nil
	case And, Or:
		return connective(args, e.Op == Or), nil
	case Not:
		return unary(negation, args[0]), nil
	case IsNull:
		return unary(nullTest, args[0]), nil
	case IsDistinct:
		return distinctness(args[0], args[1]), nil
	case Single:
		return single(args[0], args[1]), nil
	case Lenient:
		return lenient(args[0]), nil
	case Case:
		return choice(e.Type.Kind, args), nil
	case Coalesce:
		return coalescing(e.Type.Kind, args), nil
	case Least, Greatest:
		return extreme(e.Type.Kind, args, e.Op == Greatest), nil
	}
	return nil, fmt.Errorf("the plan has the unknown operation %q", e.Op)
}

// isQuickTest reports whether e tests values that are at hand, cannot fail, and costs less than copying them does.
func isQuickTest(e *Expr) bool {
	if f := e.Function(); e.Op != IsNull && (f == nil || !f.Total || kernel.Relations[f.Name] == kernel.Relation{}) {
		return false
	}
	return !slices.ContainsFunc(e.Args, func(arg *Expr) bool {
		kind := arg.Type.Kind
		return !arg.IsLeaf() && arg.Op != Bound || kind.Width() == 0 && kind != types.NumericKind && !kind.IsString()
	})
}

// sparse is how many times fewer than its batch some rows must be, for a quick test to be made on them alone.
const sparse = 3

// widely makes a quick test on more rows than ask for it, and copies its results instead of its operands.
func widely(test evaluator, readsBound bool) (evaluate evaluator) {
	return func(r *rows) *batch.Vector {
		if r.parent == nil || sparse*r.count < r.total || readsBound && r.bound != nil {
			return test(r)
		}
		return pick(evaluate(r.parent), r.chosen)
	}
}

func let(value, body evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		outer := r.bound
		r.bound = value(r)
		result := body(r)
		r.bound = outer
		return result
	}
}

func (c compiler) call(e *Expr, args []evaluator) (evaluator, error) {
	f := e.Function()
	if f == nil {
		return nil, fmt.Errorf("the plan calls the unknown function %s", e.Func)
	}
	if f.Available != nil {
		if err := f.Available(); err != nil {
			return nil, err
		}
	}
	c.growth.note(f)
	site := kernel.Call{Env: &c.env.Env, Result: e.Type, Args: make([]types.Type, len(args))}
	for i, arg := range e.Args {
		site.Args[i] = arg.Type
	}
	run, values := f.Bind(site), make([]*batch.Vector, len(args))
	var failures kernel.Failures
	varies := e.Type.Kind.Width() == 0
	return func(r *rows) *batch.Vector {
		// With constant arguments, one row answers for all.
		count, constant := 1, 0
		if f.Volatility == kernel.Volatile {
			count = r.count
		}
		for i, arg := range args {
			if values[i] = arg(r); values[i].Len == 1 {
				constant += len(values[i].Data)
			}
			count = max(count, values[i].Len)
		}
		// Each row's result may hold the constants.
		if varies && count > 1 && r.isCrowded(constant*count) {
			clear(values)
			return r.giveUp(e.Type.Kind)
		}
		failures = failures[:0]
		result := run(values, count, &failures)
		clear(values)
		for _, failure := range failures {
			for row := range int32(r.count / count) {
				r.fail(failure.Row+row, failure.Err)
			}
		}
		return result
	}, nil
}
