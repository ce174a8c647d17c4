package aggregate

import (
	"math"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var errSquareOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")

// spread says which of the four measures of variance is wanted.
type spread struct {
	// lost is the degrees of freedom that the mean takes: 1 in a sample, and 0 in a population.
	lost int64
	root bool
}

func (s spread) overloads() []Overload {
	return []Overload{
		overload[int16, types.Numeric](func() Accumulator { return &integerVariance[int16]{newVariance(s)} }),
		overload[int32, types.Numeric](func() Accumulator { return &integerVariance[int32]{newVariance(s)} }),
		overload[int64, types.Numeric](func() Accumulator { return &integerVariance[int64]{newVariance(s)} }),
		overMoments[float32](1, s.ofFloats), overMoments[float64](1, s.ofFloats),
		overload[types.Numeric, types.Numeric](func() Accumulator { return newVariance(s) }),
	}
}

// numericVariance is the variance or standard deviation of numerics. State: exact sums of the values and
// of their squares, which are kept as products while the coefficient is an int64.
type numericVariance struct {
	compound
	spread
	sums, wideSquares *numericSums
	squares           products
}

func newVariance(s spread) *numericVariance {
	v := &numericVariance{spread: s, sums: newNumericSums(nil), wideSquares: newNumericSums(nil)}
	v.compound = append(v.squares.parts(), v.sums, v.wideSquares)
	return v
}

func (v *numericVariance) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	v.sums.Add(rows, groups, weights, args)
	for _, row := range rows {
		if args[0].IsNull(int(row)) {
			continue
		}
		value := types.StoredNumeric(args[0].At(int(row)))
		if coefficient, scale, ok := value.Scaled(); ok {
			v.squares.add(groups[row], 2*scale, coefficient, coefficient, weights[row])
		} else if value.IsFinite() {
			v.addWideSquare(groups[row], value, weights[row])
		}
	}
}

// addWideSquare only counts a square that is beyond numeric's limit, so that the error leaves with the row.
func (v *numericVariance) addWideSquare(group int32, value types.Numeric, weight int64) {
	if square, err := value.Mul(value); err == nil {
		v.wideSquares.addExcess(group, square, weight)
	} else {
		v.wideSquares.account(group, unitPlusInfinity).add(0, weight)
	}
}

// integerVariance is numericVariance for values that are their own coefficients.
type integerVariance[T types.Integer] struct{ *numericVariance }

func (v *integerVariance[T]) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[T](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if value := int64(values[row]); valid.Has(int(row)) {
			v.sums.account(groups[row], 0).add(value, weights[row])
			v.squares.add(groups[row], 0, value, value, weights[row])
		}
	}
}

func (v *numericVariance) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	var accounts []account
	return collect(groups, failures, func(group int32) (types.Numeric, error) {
		census := v.sums.audit(group, &accounts)
		switch {
		case census.rows <= v.lost:
			return types.Numeric{}, kernel.ErrNull
		case census.nonFinite != 0:
			return types.NumericFromFloat(math.NaN()), nil
		}
		total := v.sums.total(group, accounts)
		if v.wideSquares.audit(group, &accounts).rows != 0 {
			return types.Numeric{}, errSquareOverflow
		}
		return v.ofNumerics(total, v.sumOfSquares(group, &accounts))
	})
}

func (v *numericVariance) sumOfSquares(group int32, accounts *[]account) types.Numeric {
	v.squares.high.audit(group, accounts)
	high := types.Numeric{}.Accumulate(totalOf(*accounts).sum, 1<<32)
	v.squares.low.audit(group, accounts)
	return totalOf(*accounts).sum.Accumulate(high, 1<<32).Accumulate(v.wideSquares.excess[group], 1)
}

// ofNumerics computes (nΣx² − (Σx)²) / n(n − lost). That is PostgreSQL's formula, and its one division
// decides how many digits the result has.
func (s spread) ofNumerics(total numericTotal, squares types.Numeric) (types.Numeric, error) {
	sum, err := total.checked()
	if err != nil {
		return sum, err
	}
	squaredSum, err := sum.Mul(sum)
	if err != nil {
		return squaredSum, err
	}
	deviations := squaredSum.Neg().Accumulate(squares, total.rows).Trunc(squaredSum.Scale())
	if deviations.Sign() <= 0 {
		return types.Numeric{}, nil
	}
	variance, err := deviations.Div(types.NumericFromInt128(types.Product(total.rows, total.rows-s.lost), 0))
	if err != nil || !s.root {
		return variance, err
	}
	return rootAtScale(variance)
}

// rootAtScale returns a square root with no more decimals than its argument.
func rootAtScale(n types.Numeric) (types.Numeric, error) {
	root, err := n.Sqrt()
	if err != nil {
		return root, err
	}
	// Sqrt has rounded already, so a root that now lies on a half may truly be just short of it.
	half := root.Trunc(n.Scale()).Accumulate(types.NumericFromScaled(5, n.Scale()+1), 1)
	if square, err := half.Mul(half); err == nil && square.Compare(n) > 0 {
		return root.Trunc(n.Scale()), nil
	}
	return root.Round(n.Scale())
}
