package aggregate

import (
	"maps"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// excessBytes is a guess at the memory of an entry in numericSums.excess.
const excessBytes = 96

// numericSums is sum and avg of numerics. A value's unit is its scale, so the ledger also knows the
// greatest scale among the rows that remain, which is the scale of the sum.
type numericSums struct {
	ledger
	// excess sums, by group, the values whose coefficient is no int64. The ledger counts them as zeros.
	excess map[int32]types.Numeric
	finish func(numericTotal) (types.Numeric, error)
}

// numericTotal is a sum, which may be beyond numeric's limit, and the total weight.
type numericTotal struct {
	sum   types.Numeric
	scale int32
	rows  int64
}

func (t numericTotal) checked() (types.Numeric, error) { return t.sum.Round(t.scale) }

func (t numericTotal) mean() (types.Numeric, error) {
	sum, err := t.checked()
	if err != nil {
		return sum, err
	}
	return sum.Div(types.NumericFromInt(t.rows))
}

func overNumerics(finish func(numericTotal) (types.Numeric, error)) Overload {
	return overload[types.Numeric, types.Numeric](func() Accumulator { return newNumericSums(finish) })
}

func newNumericSums(finish func(numericTotal) (types.Numeric, error)) *numericSums {
	return &numericSums{excess: map[int32]types.Numeric{}, finish: finish}
}

func (s *numericSums) Resize(groups int) {
	if groups < len(s.states) {
		maps.DeleteFunc(s.excess, func(group int32, _ types.Numeric) bool { return int(group) >= groups })
	}
	s.ledger.Resize(groups)
}

func (s *numericSums) Bytes() int { return s.ledger.Bytes() + excessBytes*len(s.excess) }

func (s *numericSums) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values := args[0]
	for _, row := range rows {
		if values.IsNull(int(row)) {
			continue
		}
		value, group, weight := types.StoredNumeric(values.At(int(row))), groups[row], weights[row]
		switch coefficient, scale, ok := value.Scaled(); {
		case ok:
			s.account(group, scale).add(coefficient, weight)
		case value.IsFinite():
			s.account(group, scale).add(0, weight)
			s.addExcess(group, value, weight)
		default:
			nonFinite, _ := value.Float64()
			s.account(group, unitOfNonFinite(nonFinite)).add(0, weight)
		}
	}
}

func (s *numericSums) addExcess(group int32, value types.Numeric, weight int64) {
	if sum := s.excess[group].Accumulate(value, weight); sum.Sign() != 0 {
		s.excess[group] = sum
	} else {
		delete(s.excess, group)
	}
}

func (s *numericSums) AppendState(dst []byte, group int32) []byte {
	var buffer [32]byte
	excess, present := s.excess[group]
	return appendOptional(s.ledger.AppendState(dst, group), excess.AppendStored(buffer[:0]), present)
}

func (s *numericSums) Merge(group int32, src []byte) []byte {
	excess, present, src := readOptional(s.ledger.Merge(group, src))
	if present {
		s.addExcess(group, types.StoredNumeric(excess), 1)
	}
	return src
}

func (s *numericSums) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	var accounts []account
	return collect(groups, failures, func(group int32) (types.Numeric, error) {
		census := s.audit(group, &accounts)
		switch {
		case census.rows == 0:
			return types.Numeric{}, kernel.ErrNull
		case census.nonFinite != 0:
			return types.NumericFromFloat(census.nonFinite), nil
		}
		return s.finish(s.total(group, accounts))
	})
}

func (s *numericSums) total(group int32, accounts []account) numericTotal {
	total := totalOf(accounts)
	total.sum = total.sum.Accumulate(s.excess[group], 1)
	return total
}

// totalOf adds up accounts whose units are scales.
func totalOf(accounts []account) (total numericTotal) {
	for _, a := range accounts {
		total.sum = total.sum.Accumulate(types.NumericFromInt128(a.sum, a.unit), 1)
		total.scale, total.rows = max(total.scale, a.unit), total.rows+a.rows
	}
	return total
}
