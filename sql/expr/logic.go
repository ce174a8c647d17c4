package expr

import (
	"bytes"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
)

// connective is OR if decisive is true and AND otherwise: one decisive argument settles a row, and
// failing that a NULL makes it NULL.
func connective(args []evaluator, decisive bool) evaluator {
	return func(r *rows) *batch.Vector {
		open := batch.AllRows(r.count)
		var unknown []bool
		for _, arg := range args {
			v := r.only(open).eval(arg)
			if v.Valid != nil {
				unknown, v = noteNulls(unknown, r.count, open, v, !decisive)
			}
			if open = where(open, v, !decisive); len(open) == 0 {
				break
			}
		}
		results := slices.Repeat([]bool{decisive}, r.count)
		var valid []byte
		for _, row := range open {
			if results[row] = !decisive; unknown != nil && unknown[row] {
				results[row], valid = false, withNull(valid, int(row), r.count)
			}
		}
		return batch.FromValues(results, valid)
	}
}

// noteNulls marks as unknown the open rows for which v is NULL, and returns v with a truth in their place.
func noteNulls(unknown []bool, count int, open []int32, v *batch.Vector, truth bool) ([]bool, *batch.Vector) {
	if unknown == nil {
		unknown = make([]bool, count)
	}
	truths := slices.Clone(batch.Fixed[bool](v))
	for i, row := range open {
		if v.IsNull(i) {
			unknown[row], truths[i] = true, truth
		}
	}
	return unknown, batch.Of(truths...)
}

func withNull(valid []byte, row, count int) []byte {
	if valid == nil {
		valid = batch.AllValid(count)
	}
	bitutil.ClearBit(valid, row)
	return valid
}

// unary applies an operation on whole vectors.
func unary(operation func(*batch.Vector) *batch.Vector, arg evaluator) evaluator {
	return func(r *rows) *batch.Vector { return operation(arg(r)) }
}

func negation(v *batch.Vector) *batch.Vector {
	results := make([]bool, v.Len)
	for i, truth := range batch.Fixed[bool](v) {
		results[i] = !v.IsNull(i) && !truth
	}
	return batch.FromValues(results, v.Valid)
}

func nullTest(v *batch.Vector) *batch.Vector {
	results := make([]bool, v.Len)
	if v.Valid != nil {
		for i := range results {
			results[i] = bitutil.BitIsNotSet(v.Valid, i)
		}
	}
	return batch.Of(results...)
}

func distinctness(left, right evaluator) evaluator {
	var a, b batch.Packed
	return func(r *rows) *batch.Vector {
		a.EncodeKeys([]*batch.Vector{r.eval(left)}, nil, r.count)
		b.EncodeKeys([]*batch.Vector{r.eval(right)}, nil, r.count)
		results := make([]bool, r.count)
		for i := range results {
			results[i] = !bytes.Equal(a.At(i), b.At(i))
		}
		return batch.Of(results...)
	}
}

func lenient(condition evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		root := r
		for root.parent != nil {
			root = root.parent
		}
		before := len(root.failures)
		results := slices.Clone(batch.Fixed[bool](r.eval(condition)))
		for _, failure := range root.failures[before:] {
			results[r.localRow(failure.Row)] = true
		}
		// Rows that were given up are to be tried again, and not let through.
		kept := slices.DeleteFunc(root.failures[before:], func(f kernel.Failure) bool {
			return !errors.Is(f.Err, kernel.ErrCrowded) || r.total == 1
		})
		root.failures = root.failures[:before+len(kept)]
		return batch.Of(results...)
	}
}
