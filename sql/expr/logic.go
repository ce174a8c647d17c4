package expr

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// connective is OR if decisive is true and AND otherwise: one decisive argument settles a row, and
// failing that a NULL makes it NULL.
func connective(args []evaluator, decisive bool) evaluator {
	return func(r *rows) *batch.Vector {
		results, unknown := make([]bool, r.count), make([]bool, r.count)
		open := slices.Clone(batch.AllRows(r.count))
		for _, arg := range args {
			v := r.only(open).eval(arg)
			undecided := open[:0]
			for i, truth := range batch.Fixed[bool](v) {
				row := open[i]
				if v.IsNull(i) {
					unknown[row] = true
				} else if truth == decisive {
					results[row] = decisive
					continue
				}
				undecided = append(undecided, row)
			}
			if open = undecided; len(open) == 0 {
				break
			}
		}
		var valid []byte
		for _, row := range open {
			if unknown[row] {
				valid = withNull(valid, int(row), r.count)
			} else {
				results[row] = !decisive
			}
		}
		return batch.FromValues(results, valid)
	}
}

func withNull(valid []byte, row, count int) []byte {
	if valid == nil {
		valid = batch.AllValid(count)
	}
	bitutil.ClearBit(valid, row)
	return valid
}

func negation(arg evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		v := arg(r)
		results := make([]bool, v.Len)
		for i, truth := range batch.Fixed[bool](v) {
			results[i] = !truth && !v.IsNull(i)
		}
		return batch.FromValues(results, v.Valid)
	}
}

func nullTest(arg evaluator) evaluator {
	return func(r *rows) *batch.Vector {
		v := arg(r)
		results := make([]bool, v.Len)
		for i := range results {
			results[i] = v.IsNull(i)
		}
		return batch.Of(results...)
	}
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

func membership(needle evaluator, constants []*Expr) evaluator {
	encoded := make([][]byte, len(constants))
	for i, c := range constants {
		encoded[i] = c.Value
	}
	var keys batch.Packed
	keys.EncodeKeys(batch.DecodeRows(encoded, []types.Kind{constants[0].Type.Kind}, nil), nil, len(constants))
	members := make(map[string]bool, len(constants))
	for i := range constants {
		members[string(keys.At(i))] = true
	}
	hasNull := slices.ContainsFunc(constants, (*Expr).IsNullConstant)
	return func(r *rows) *batch.Vector {
		v := needle(r)
		keys.EncodeKeys([]*batch.Vector{v}, nil, v.Len)
		results := make([]bool, v.Len)
		var valid []byte
		for i := range results {
			if results[i] = !v.IsNull(i) && members[string(keys.At(i))]; !results[i] && (hasNull || v.IsNull(i)) {
				valid = withNull(valid, i, v.Len)
			}
		}
		return batch.FromValues(results, valid)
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
		root.failures = root.failures[:before]
		return batch.Of(results...)
	}
}

// localRow returns where a row of the whole batch stands in r.
func (r *rows) localRow(row int32) int32 {
	if r.parent == nil {
		return row
	}
	local, _ := slices.BinarySearch(r.chosen, r.parent.localRow(row))
	return int32(local)
}
