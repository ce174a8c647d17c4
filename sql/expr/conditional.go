package expr

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// patchwork assembles a column from the results of several arms, each for some of the rows.
type patchwork struct {
	values *batch.Builder
	// origins says where in values each row's result is.
	origins []int32
}

func newPatchwork(kind types.Kind, count int) patchwork {
	return patchwork{batch.NewBuilder(kind, 0), make([]int32, count)}
}

// set takes a value for each chosen row, or one for them all, replacing what the rows had.
func (p patchwork) set(chosen []int32, v *batch.Vector) {
	first := p.values.Len()
	for i, row := range chosen {
		p.origins[row] = int32(first + min(i, v.Len-1))
	}
	p.values.AppendVector(v)
}

func (p patchwork) finish(r *rows) *batch.Vector { return r.spread(p.values.Finish(), p.origins) }

func choice(kind types.Kind, args []evaluator) evaluator {
	otherwise := args[len(args)-1]
	return func(r *rows) *batch.Vector {
		result, open := newPatchwork(kind, r.count), batch.AllRows(r.count)
		for arm := 0; arm+1 < len(args) && len(open) > 0; arm += 2 {
			condition := r.only(open).eval(args[arm])
			if taken := where(open, condition, true); len(taken) > 0 {
				result.set(taken, args[arm+1](r.only(taken)))
				open = where(open, condition, false)
			}
		}
		if len(open) > 0 {
			result.set(open, otherwise(r.only(open)))
		}
		return result.finish(r)
	}
}

func coalescing(kind types.Kind, args []evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		first := r.eval(args[0])
		if first.Valid == nil {
			return first
		}
		result, open := newPatchwork(kind, r.count), batch.AllRows(r.count)
		result.set(open, first)
		open = keepIf(open, first.IsNull)
		for _, arg := range args[1:] {
			if len(open) == 0 {
				break
			}
			v := r.only(open).eval(arg)
			result.set(open, v)
			open = keepIf(open, v.IsNull)
		}
		return result.finish(r)
	}
}

// extreme picks the argument with the least key, under an order that puts NULLs last.
func extreme(kind types.Kind, args []evaluator, greatest bool) evaluator {
	keys := make([]batch.Packed, len(args))
	orders := []batch.Order{{Descending: greatest}}
	return func(r *rows) *batch.Vector {
		all := batch.NewBuilder(kind, len(args)*r.count)
		for i, arg := range args {
			v := r.eval(arg)
			all.AppendVector(v)
			keys[i].EncodeKeys([]*batch.Vector{v}, orders, r.count)
		}
		origins := make([]int32, r.count)
		for row := range origins {
			best := 0
			for i := range keys {
				if bytes.Compare(keys[i].At(row), keys[best].At(row)) < 0 {
					best = i
				}
			}
			origins[row] = int32(best*r.count + row)
		}
		return all.Finish().Take(origins)
	}
}

// keepIf returns those of chosen at whose index keep holds.
func keepIf(chosen []int32, keep func(i int) bool) []int32 {
	kept := slices.Grow([]int32(nil), len(chosen))
	for i, row := range chosen {
		if keep(i) {
			kept = append(kept, row)
		}
	}
	return kept
}

var errManyRows = pgerr.New(
	pgerr.CardinalityViolation,
	"more than one row returned by a subquery used as an expression",
)

func single(count, value evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		for row, n := range batch.Fixed[int64](r.eval(count)) {
			if n > 1 {
				r.fail(int32(row), errManyRows)
			}
		}
		return value(r)
	}
}
