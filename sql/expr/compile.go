package expr

import (
	"fmt"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// evaluator computes a node for at least one row. A result of length 1 stands for every row.
type evaluator func(*rows) *batch.Vector

func compileAll(env *Env, exprs []*Expr) ([]evaluator, error) {
	evaluators := make([]evaluator, len(exprs))
	for i, e := range exprs {
		var err error
		if evaluators[i], err = compile(env, e); err != nil {
			return nil, err
		}
	}
	return evaluators, nil
}

func compile(env *Env, e *Expr) (evaluator, error) {
	if e.Op == In {
		needle, err := compile(env, e.Args[0])
		return membership(needle, e.Args[1:]), err
	}
	args, err := compileAll(env, e.Args)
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
		return func(*rows) *batch.Vector { return env.Parameters[e.Index] }, nil
	case Bound:
		return func(r *rows) *batch.Vector { return r.bound }, nil
	case Let:
		return let(args[0], args[1]), nil
	case Call:
		return call(env, e, args)
	case Relabel:
		return args[0], nil
	case And, Or:
		return connective(args, e.Op == Or), nil
	case Not:
		return negation(args[0]), nil
	case IsNull:
		return nullTest(args[0]), nil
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

func let(value, body evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		outer := r.bound
		r.bound = value(r)
		result := body(r)
		r.bound = outer
		return result
	}
}

func call(env *Env, e *Expr, args []evaluator) (evaluator, error) {
	f := e.Function()
	if f == nil {
		return nil, fmt.Errorf("the plan calls the unknown function %s", e.Func)
	}
	site := kernel.Call{Env: &env.Env, Result: e.Type, Args: make([]types.Type, len(args))}
	for i, arg := range e.Args {
		site.Args[i] = arg.Type
	}
	run, values := f.Bind(site), make([]*batch.Vector, len(args))
	var failures kernel.Failures
	return func(r *rows) *batch.Vector {
		// With constant arguments, one row answers for all.
		count := 1
		if f.Volatility == kernel.Volatile {
			count = r.count
		}
		for i, arg := range args {
			values[i] = arg(r)
			count = max(count, values[i].Len)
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
