package aggregate

import (
	"math"
	"math/big"
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// floatMoments is the statistics of one or two float variables, over the rows in which neither is NULL.
// State: exact sums of the values, their squares and their product. In floating point, nΣx² − (Σx)² would
// cancel away its digits, and a running update such as Welford's could not forget a value.
type floatMoments[T types.Float] struct {
	compound
	variables []variable
	cross     products
	finish    func(*moments) (float64, error)
}

type variable struct {
	sum     ledger
	squares products
}

func overMoments[T types.Float](variables int, finish func(*moments) (float64, error)) Overload {
	o := overload[T, float64](func() Accumulator {
		m := &floatMoments[T]{variables: make([]variable, variables), finish: finish}
		for i := range m.variables {
			m.compound = append(append(m.compound, &m.variables[i].sum), m.variables[i].squares.parts()...)
		}
		if variables > 1 {
			m.compound = append(m.compound, m.cross.parts()...)
		}
		return m
	})
	o.Args = slices.Repeat(o.Args, variables)
	return o
}

func (m *floatMoments[T]) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	first, last := args[0], args[len(args)-1]
	ys, xs := batch.Fixed[T](first), batch.Fixed[T](last)
	for _, row := range rows {
		if first.IsNull(int(row)) || last.IsNull(int(row)) {
			continue
		}
		group, weight := groups[row], weights[row]
		y, yUnit := m.variables[0].add(group, float64(ys[row]), weight)
		if len(args) > 1 {
			if x, xUnit := m.variables[1].add(group, float64(xs[row]), weight); x != 0 && y != 0 {
				m.cross.add(group, xUnit+yUnit, x, y, weight)
			}
		}
	}
}

func (v *variable) add(group int32, value float64, weight int64) (amount int64, unit int32) {
	amount, unit = splitFloat(value)
	v.sum.account(group, unit).add(amount, weight)
	if amount != 0 {
		v.squares.add(group, 2*unit, amount, amount, weight)
	}
	return amount, unit
}

// moments is a group's statistics, each rounded once: the count, the sums, and the sums of the squares and
// products of deviations from the mean. As in SQL, the first variable is y.
type moments struct{ n, y, x, yy, xx, xy float64 }

func (m *floatMoments[T]) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	var e exact
	var y, x exactSum
	return collect(groups, failures, func(group int32) (float64, error) {
		if e.sum(&y, &m.variables[0].sum, group); y.rows == 0 {
			return 0, kernel.ErrNull
		}
		stats := moments{n: float64(y.rows), y: y.rounded(), yy: e.deviations(&m.variables[0].squares, group, &y, &y)}
		if len(m.variables) > 1 {
			e.sum(&x, &m.variables[1].sum, group)
			stats.x, stats.xx = x.rounded(), e.deviations(&m.variables[1].squares, group, &x, &x)
			stats.xy = e.deviations(&m.cross, group, &x, &y)
		}
		if y.overflows(stats.y, stats.yy) || x.overflows(stats.x, stats.xx) {
			return 0, types.ErrFloatOverflow
		}
		return m.finish(&stats)
	})
}

// exactBits is more than the span of any sum of products of floats, so arithmetic at it never rounds.
const exactBits = 8192

// exactSum is the total of a group's finite values.
type exactSum struct {
	census
	value big.Float
}

func (s *exactSum) rounded() float64 {
	if s.nonFinite != 0 {
		return s.nonFinite
	}
	value, _ := s.value.Float64()
	return value
}

func (s *exactSum) overflows(sum, deviations float64) bool {
	return s.nonFinite == 0 && (math.IsInf(sum, 0) || math.IsInf(deviations, 0))
}

// exact is room for arithmetic that serves group after group.
type exact struct {
	accounts                 []account
	total, term, n, quotient big.Float
}

func (e *exact) sum(s *exactSum, l *ledger, group int32) {
	s.census = e.add(s.value.SetPrec(exactBits).SetInt64(0), l, group, -exponentBias)
}

// add adds to z a group's total in a ledger whose unit 0 is worth 2^exponent.
func (e *exact) add(z *big.Float, l *ledger, group int32, exponent int) census {
	census := l.audit(group, &e.accounts)
	for _, a := range e.accounts {
		shift := exponent + int(a.unit)*unitSpan
		z.Add(z, e.term.SetMantExp(e.term.SetPrec(exactBits).SetInt64(a.sum.Hi), shift+64))
		z.Add(z, e.term.SetMantExp(e.term.SetUint64(a.sum.Lo), shift))
	}
	return census
}

// deviations returns Σ(a − ā)(b − b̄), which is (nΣab − ΣaΣb) / n.
func (e *exact) deviations(p *products, group int32, a, b *exactSum) float64 {
	if a.nonFinite != 0 || b.nonFinite != 0 {
		return math.NaN()
	}
	total := e.total.SetPrec(exactBits).SetInt64(0)
	e.add(total, &p.high, group, 64-2*exponentBias)
	e.add(total, &p.low, group, -2*exponentBias)
	total.Sub(total.Mul(total, e.n.SetInt64(a.rows)), e.term.SetPrec(exactBits).Mul(&a.value, &b.value))
	if total.Sign() == 0 {
		return 0 // and never −0
	}
	result, _ := e.quotient.SetPrec(fractionBits+1).Quo(total, &e.n).Float64()
	return result
}
