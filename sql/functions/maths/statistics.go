package maths

import (
	"math"
	"math/rand/v2"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var statistics = []kernel.Func{
	declare("width_bucket",
		"width_bucket(x, low, high, n) says which of n equal buckets x is in: 0 if before them, n + 1 if after.",
		examples("width_bucket(5.35, 0.024, 10.06, 5)", "3", "width_bucket(9::float8, 10, 0, 5)", "1"),
		histogram[float64]{types.CompareFloat[float64], math.IsNaN, isFinite, floatBucket}.overload(),
		histogram[types.Numeric]{
			types.Numeric.Compare, types.Numeric.IsNaN, types.Numeric.IsFinite, numericBucket,
		}.overload()),
	{
		Name: "random", Volatility: kernel.Volatile, Doc: "A random value that is at least 0 and less than 1.",
		Examples:  examples("random() < 1", "t"),
		Overloads: []kernel.Overload{kernel.Nullary(func() (float64, error) { return rand.Float64(), nil }).AsTotal()},
	},
}

// histogram is width_bucket for one kind.
type histogram[T float64 | types.Numeric] struct {
	compare         func(a, b T) int
	isNaN, isFinite func(T) bool
	// before counts the whole buckets before a value that is within the bounds.
	before func(x, from, to T, count int32) (int32, error)
}

func (h histogram[T]) overload() kernel.Overload {
	kind := types.KindFor[T]()
	bind := func(kernel.Call) kernel.Kernel {
		var x, from, to kernel.Operand[T]
		var count kernel.Operand[int32]
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			xs, froms, tos := x.Load(args[0], rows), from.Load(args[1], rows), to.Load(args[2], rows)
			buckets, valid := batch.NewBuilder(types.Int4, rows), kernel.Present(args, rows)
			for i, count := range count.Load(args[3], rows) {
				if !valid.Has(i) {
					buckets.AppendNull()
				} else if bucket, err := h.bucket(xs[i], froms[i], tos[i], count); err != nil {
					buckets.AppendNull()
					failures.Add(i, err)
				} else {
					batch.Append(buckets, bucket)
				}
			}
			return buckets.Finish()
		}
	}
	return kernel.Overload{Args: []types.Kind{kind, kind, kind, types.Int4}, Result: types.Int4, Bind: bind}
}

func (h histogram[T]) bucket(x, from, to T, count int32) (int32, error) {
	invalid := func(message string) (int32, error) {
		return 0, pgerr.New(pgerr.InvalidArgumentForWidthBucket, "%s", message)
	}
	switch direction := h.compare(to, from); {
	case count <= 0:
		return invalid("count must be greater than zero")
	case h.isNaN(x) || h.isNaN(from) || h.isNaN(to):
		return invalid("operand, lower bound, and upper bound cannot be NaN")
	case !h.isFinite(from) || !h.isFinite(to):
		return invalid("lower and upper bounds must be finite")
	case direction == 0:
		return invalid("lower bound cannot equal upper bound")
	case h.compare(x, from)*direction < 0:
		return 0, nil
	case h.compare(x, to)*direction >= 0:
		return addInts(count, 1)
	}
	before, err := h.before(x, from, to, count)
	return min(before, count-1) + 1, err
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func floatBucket(x, from, to float64, count int32) (int32, error) {
	if isInf(float64(count) * (to - from)) {
		const shrink = 0x1p-33 // Exact, and enough for any count.
		x, from, to = x*shrink, from*shrink, to*shrink
	}
	return int32(float64(count) * (x - from) / (to - from)), nil
}

func numericBucket(x, from, to types.Numeric, count int32) (int32, error) {
	distance := types.Numeric{}.Accumulate(x.Accumulate(from, -1), int64(count))
	before, err := distance.DivTrunc(to.Accumulate(from, -1))
	if err != nil {
		return 0, err
	}
	return types.NumericToInt[int32](before)
}
