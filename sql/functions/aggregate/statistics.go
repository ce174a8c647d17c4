package aggregate

import (
	"math"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var statistics = []Func{
	{Name: "var_pop", Doc: "The variance of a population.", Overloads: spread{}.overloads()},
	{Name: "var_samp", Doc: "The variance of a sample.", Overloads: spread{lost: 1}.overloads()},
	{Name: "variance", Doc: "Another name for var_samp.", Overloads: spread{lost: 1}.overloads()},
	{Name: "stddev_pop", Doc: "The standard deviation of a population.", Overloads: spread{root: true}.overloads()},
	{Name: "stddev_samp", Doc: "The standard deviation of a sample.", Overloads: spread{lost: 1, root: true}.overloads()},
	{Name: "stddev", Doc: "Another name for stddev_samp.", Overloads: spread{lost: 1, root: true}.overloads()},
	ofPairs("corr", "The correlation coefficient of y and x.", (*moments).correlation),
	ofPairs("covar_pop", "The covariance of a population.", func(m *moments) (float64, error) { return ratio(m.xy, m.n) }),
	ofPairs("covar_samp", "The covariance of a sample.", func(m *moments) (float64, error) { return ratio(m.xy, m.n-1) }),
	{
		Name: "regr_count", Doc: "The number of rows in which neither y nor x is NULL. Only those enter a regression.",
		Overloads: []Overload{
			{Args: []types.Kind{types.Float8, types.Float8}, Result: types.Int8, Counts: true, New: newCounter},
		},
	},
	ofPairs("regr_avgx", "The mean of x, which is second.", func(m *moments) (float64, error) { return m.x / m.n, nil }),
	ofPairs("regr_avgy", "The mean of y, which is first.", func(m *moments) (float64, error) { return m.y / m.n, nil }),
	ofPairs("regr_sxx", "The sum of x's squared deviations.", func(m *moments) (float64, error) { return m.xx, nil }),
	ofPairs("regr_syy", "The sum of y's squared deviations.", func(m *moments) (float64, error) { return m.yy, nil }),
	ofPairs("regr_sxy", "The sum of the deviations' products.", func(m *moments) (float64, error) { return m.xy, nil }),
	ofPairs("regr_slope", "The slope of the least-squares line.", (*moments).slope),
	ofPairs("regr_intercept", "The value of that line where x is 0.", (*moments).intercept),
	ofPairs("regr_r2", "The square of the correlation coefficient.", (*moments).determination),
}

func ofPairs(name, doc string, finish func(*moments) (float64, error)) Func {
	return Func{Name: name, Doc: doc, Overloads: []Overload{overMoments[float64](2, finish)}}
}

// ratio is NULL where a statistic is undefined.
func ratio(dividend, divisor float64) (float64, error) {
	if divisor == 0 {
		return 0, kernel.ErrNull
	}
	return dividend / divisor, nil
}

func (s spread) ofFloats(m *moments) (float64, error) {
	variance, err := ratio(m.yy, m.n-float64(s.lost))
	if s.root {
		return math.Sqrt(variance), err
	}
	return variance, err
}

func (m *moments) correlation() (float64, error) {
	if m.xx == 0 || m.yy == 0 {
		return 0, kernel.ErrNull
	}
	return m.xy / math.Sqrt(m.xx*m.yy), nil
}

func (m *moments) slope() (float64, error) { return ratio(m.xy, m.xx) }

func (m *moments) intercept() (float64, error) {
	explained, err := ratio(m.x*m.xy, m.xx)
	return (m.y - explained) / m.n, err
}

func (m *moments) determination() (float64, error) {
	switch {
	case m.xx == 0:
		return 0, kernel.ErrNull
	case m.yy == 0:
		return 1, nil
	}
	return m.xy * m.xy / (m.xx * m.yy), nil
}
