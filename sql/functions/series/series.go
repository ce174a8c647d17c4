// Package series declares generate_series, whose rows are made one at a time however many there are.
package series

import (
	"cmp"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Sets lists the set-returning functions.
var Sets = []kernel.SetFunc{{
	Name: "generate_series", Doc: "The values from a start to a stop, by a step that is 1 unless given.",
	Examples: []kernel.Example{
		{SQL: "generate_series(1, 3)", Result: "1; 2; 3"},
		{SQL: "generate_series(2, 1, -0.5)", Result: "2; 1.5; 1.0"},
		{
			SQL:    "generate_series(TIMESTAMP '2024-01-31', '2024-03-31', '1 month')",
			Result: "2024-01-31 00:00:00; 2024-02-29 00:00:00; 2024-03-29 00:00:00",
		},
	},
	Overloads: []kernel.SetOverload{
		integers[int32]().by(1), integers[int32]().stepped(), integers[int64]().by(1), integers[int64]().stepped(),
		numerics.by(types.NumericFromInt(1)), numerics.stepped(),
		moments(types.Timestamp.Add).stepped(),
		kernel.SetPerCall(func(call kernel.Call) kernel.SetOverload {
			return moments(types.NewWallClock(call.Zone).Add).stepped()
		}),
	},
}}

// domain is the arithmetic of a series of T whose step is an S.
type domain[T, S types.Value] struct {
	compare func(T, T) int
	// direction vets the arguments and returns the step's sign.
	direction func(start, stop T, step S) (int, error)
	// add reports whether there is a next value.
	add func(T, S) (T, bool, error)
}

func integers[T int32 | int64]() domain[T, T] {
	return domain[T, T]{
		compare:   cmp.Compare[T],
		direction: func(_, _, step T) (int, error) { return cmp.Compare(step, 0), nil },
		add:       func(value, step T) (T, bool, error) { return value + step, (value+step > value) == (step > 0), nil },
	}
}

var numerics = domain[types.Numeric, types.Numeric]{
	compare: types.Numeric.Compare,
	direction: func(start, stop, step types.Numeric) (int, error) {
		return step.Sign(), cmp.Or(finite("start value", start), finite("stop value", stop), finite("step size", step))
	},
	add: endless(types.Numeric.Add),
}

func finite(role string, n types.Numeric) error {
	switch {
	case n.IsNaN():
		return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be NaN", role)
	case !n.IsFinite():
		return pgerr.New(pgerr.InvalidParameterValue, "%s cannot be infinity", role)
	}
	return nil
}

func moments[T types.Timestamp | types.Timestamptz](add func(T, types.Interval) (T, error)) domain[T, types.Interval] {
	return domain[T, types.Interval]{
		compare:   cmp.Compare[T],
		direction: func(_, _ T, step types.Interval) (int, error) { return step.Compare(types.Interval{}), nil },
		add:       endless(add),
	}
}

func endless[T, S any](add func(T, S) (T, error)) func(T, S) (T, bool, error) {
	return func(value T, step S) (T, bool, error) {
		next, err := add(value, step)
		return next, true, err
	}
}

// by declares the series whose step is fixed.
func (d domain[T, S]) by(step S) kernel.SetOverload {
	kind := types.KindFor[T]()
	return kernel.SetOverload{
		Args: []types.Kind{kind, kind}, Columns: kernel.Lone(kind),
		Bind: func(kernel.Call) kernel.Generator {
			return &generator[T, S]{domain: d, put: kernel.Appender[T](), step: step}
		},
	}
}

// stepped declares the series whose step is a third argument.
func (d domain[T, S]) stepped() kernel.SetOverload {
	var unused S
	overload := d.by(unused)
	overload.Args = append(overload.Args, types.KindFor[S]())
	return overload
}

var errZeroStep = pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")

type generator[T, S types.Value] struct {
	domain[T, S]
	put           func(*batch.Builder, T)
	starts, stops kernel.Operand[T]
	steps         kernel.Operand[S]

	next, stop T
	step       S
	sign       int
	more       bool
}

func (g *generator[T, S]) Start(args []*batch.Vector, row int) (err error) {
	g.next, g.stop = g.starts.At(args[0], row), g.stops.At(args[1], row)
	if len(args) > 2 {
		g.step = g.steps.At(args[2], row)
	}
	if g.sign, err = g.direction(g.next, g.stop, g.step); err == nil && g.sign == 0 {
		err = errZeroStep
	}
	g.more = err == nil
	return err
}

func (g *generator[T, S]) Next(columns []*batch.Builder) (_ bool, err error) {
	value := g.next
	if !g.more || g.compare(value, g.stop)*g.sign > 0 {
		return false, nil
	}
	if g.next, g.more, err = g.add(value, g.step); err != nil {
		return false, err
	}
	g.put(columns[0], value)
	return true, nil
}
