package aggregate

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// intervalTotal sums the three units apart, as adding intervals does.
type intervalTotal struct{ months, days, micros integerTotal }

func (t intervalTotal) interval() (types.Interval, error) {
	months, monthsFit := t.months.sum.Int64()
	days, daysFit := t.days.sum.Int64()
	micros, microsFit := t.micros.sum.Int64()
	sum := types.Interval{Months: int32(months), Days: int32(days), Micros: micros}
	if !monthsFit || !daysFit || !microsFit || int64(sum.Months) != months || int64(sum.Days) != days {
		return types.Interval{}, pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")
	}
	return sum, nil
}

func (t intervalTotal) mean() (types.Interval, error) {
	sum, err := t.interval()
	if err != nil {
		return sum, err
	}
	return sum.Div(float64(t.micros.rows))
}

// intervalSums is sum and avg of intervals.
type intervalSums struct {
	column[intervalTotal]
	finish func(intervalTotal) (types.Interval, error)
}

func overIntervals(finish func(intervalTotal) (types.Interval, error)) Overload {
	return overload[types.Interval, types.Interval](func() Accumulator { return &intervalSums{finish: finish} })
}

func (s *intervalSums) Add(rows, groups []int32, weights []int64, args []*batch.Vector) {
	values, valid := batch.Fixed[types.Interval](args[0]), kernel.Validity(args[0].Valid)
	for _, row := range rows {
		if valid.Has(int(row)) {
			t, value, weight := &s.states[groups[row]], values[row], weights[row]
			t.months.add(int64(value.Months), weight)
			t.days.add(int64(value.Days), weight)
			t.micros.add(value.Micros, weight)
		}
	}
}

func (s *intervalSums) AppendState(dst []byte, group int32) []byte {
	t := &s.states[group]
	return t.micros.appendState(t.days.appendState(t.months.appendState(dst)))
}

func (s *intervalSums) Merge(group int32, src []byte) []byte {
	t := &s.states[group]
	return t.micros.merge(t.days.merge(t.months.merge(src)))
}

func (s *intervalSums) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	return collect(groups, failures, func(group int32) (types.Interval, error) {
		if s.states[group].micros.rows == 0 {
			return types.Interval{}, kernel.ErrNull
		}
		return s.finish(s.states[group])
	})
}
