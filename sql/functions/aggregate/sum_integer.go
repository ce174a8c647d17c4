package aggregate

import (
	"encoding/binary"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// integerTotal is a weighted sum of int64s and their total weight. The sum may wrap on the way, but is
// right whenever the weights that remain add up to less than 2^63.
type integerTotal struct {
	sum  types.Int128
	rows int64
}

func (t *integerTotal) add(value, weight int64) {
	t.sum = t.sum.Add(types.Product(value, weight))
	t.rows += weight
}

func (t integerTotal) appendState(dst []byte) []byte {
	return binary.AppendVarint(appendInt128(dst, t.sum), t.rows)
}

func (t *integerTotal) merge(src []byte) []byte {
	sum, src := readInt128(src)
	rows, src := readVarint(src)
	t.sum, t.rows = t.sum.Add(sum), t.rows+rows
	return src
}

func (t integerTotal) bigint() (int64, error) {
	sum, fits := t.sum.Int64()
	if !fits {
		return 0, types.IntegerOutOfRange[int64]()
	}
	return sum, nil
}

func (t integerTotal) numeric() (types.Numeric, error) { return types.NumericFromInt128(t.sum, 0), nil }

func (t integerTotal) mean() (types.Numeric, error) {
	return types.NumericFromInt128(t.sum, 0).Div(types.NumericFromInt(t.rows))
}

// integerSums is sum and avg of integers.
type integerSums[T types.Integer, R types.Value] struct {
	column[integerTotal]
	finish func(integerTotal) (R, error)
}

func overIntegers[T types.Integer, R types.Value](finish func(integerTotal) (R, error)) Overload {
	return overload[T, R](func() Accumulator { return &integerSums[T, R]{finish: finish} })
}

func (s *integerSums[T, R]) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	totals, values, valid := s.states, batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if valid.Has(int(row)) {
			totals[groups[row]].add(int64(values[row]), weights[row])
		}
	}
}

func (s *integerSums[T, R]) AppendState(dst []byte, group int32) []byte {
	return s.states[group].appendState(dst)
}

func (s *integerSums[T, R]) Merge(group int32, src []byte) []byte { return s.states[group].merge(src) }

func (s *integerSums[T, R]) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (none R, _ error) {
		if s.states[group].rows == 0 {
			return none, kernel.ErrNull
		}
		return s.finish(s.states[group])
	})
}
