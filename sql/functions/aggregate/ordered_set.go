package aggregate

import (
	"math"
	"slices"
	"strconv"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

func orderedSet(bind func(kernel.Call) fold, result types.Kind, args ...types.Kind) Overload {
	o := gathering(bind, result, args...)
	o.OrderedSet = true
	return o
}

// mostFrequent is mode. Of values that are equally frequent, it picks the first.
func mostFrequent(results *batch.Builder, group span) error {
	values := group.Columns[0]
	var mode types.Datum
	var most int64
	for row := group.from; row < group.to; {
		value, copies := values.Datum(row), int64(0)
		for ; row < group.to && values.Datum(row).Compare(value) == 0; row++ {
			copies += group.Weights[row]
		}
		if copies > most && !value.Null {
			mode, most = value, copies
		}
	}
	if most == 0 {
		return kernel.ErrNull
	}
	results.AppendDatum(mode)
	return nil
}

// ranking finds a group's sorted values by their positions, which count from 0 and leave out NULLs.
type ranking struct {
	values *batch.Vector
	from   int
	// ends holds, for each of the group's rows, the position after its last copy.
	ends  []int64
	count int64
}

func (r *ranking) load(group span, values *batch.Vector) {
	*r = ranking{values: values, from: group.from, ends: r.ends[:0]}
	for row := group.from; row < group.to; row++ {
		if !values.IsNull(row) {
			r.count += group.Weights[row]
		}
		r.ends = append(r.ends, r.count)
	}
}

func (r *ranking) at(position float64) types.Datum {
	i, _ := slices.BinarySearch(r.ends, min(int64(position)+1, r.count))
	return r.values.Datum(r.from + i)
}

// picker returns the percentile at a fraction between 0 and 1. The datum is good until the next call.
type picker func(r *ranking, fraction float64) (types.Datum, error)

func discrete() picker {
	return func(r *ranking, fraction float64) (types.Datum, error) {
		return r.at(max(math.Ceil(fraction*float64(r.count))-1, 0)), nil
	}
}

func continuous[T types.Fixed](interpolate func(low, high T, by float64) (T, error)) func() picker {
	return func() picker {
		var result T
		return func(r *ranking, fraction float64) (_ types.Datum, err error) {
			position := float64(fraction * float64(r.count-1)) // The conversion keeps it from being fused.
			below := math.Floor(position)
			if below == position {
				return r.at(position), nil
			}
			result, err = interpolate(types.ValueOf[T](r.at(below)), types.ValueOf[T](r.at(below+1)), position-below)
			return types.DatumOf(&result), err
		}
	}
}

func betweenFloats(low, high, by float64) (float64, error) { return low + float64(by*(high-low)), nil }

func betweenIntervals(low, high types.Interval, by float64) (types.Interval, error) {
	gap, err := high.Sub(low)
	if err != nil {
		return gap, err
	}
	if gap, err = gap.Mul(by); err != nil {
		return gap, err
	}
	return low.Add(gap)
}

// percentiles declares the forms for one fraction and for an array of them.
func percentiles(newPicker func() picker, value, array types.Kind) []Overload {
	bind := func(kernel.Call) fold { return (&percentile{pick: newPicker()}).fold }
	return []Overload{
		orderedSet(bind, value, types.Float8, value),
		orderedSet(bind, array, types.ArrayOf(types.Float8), value),
	}
}

// percentile is percentile_cont and percentile_disc. The fractions are the same in all of a group's rows.
type percentile struct {
	ranking
	pick picker
}

func (p *percentile) fold(results *batch.Builder, group span) error {
	p.load(group, group.Columns[1])
	fractions := group.Columns[0].Datum(group.from)
	if fractions.Kind.IsArray() {
		return p.foldArray(results, fractions)
	}
	value, err := p.of(fractions)
	if err == nil {
		results.AppendDatum(value)
	}
	return err
}

func (p *percentile) foldArray(results *batch.Builder, fractions types.Datum) error {
	if fractions.Null || p.count == 0 {
		return kernel.ErrNull
	}
	array := types.Array(fractions.Stored)
	dst := types.AppendArrayHeader(results.Buffer(), results.Kind(), array.Shape())
	for fraction := range array.Elements() {
		value, err := p.of(fraction)
		if err != nil {
			return err
		}
		if dst = value.AppendEncoded(dst); len(dst)-len(results.Buffer()) > maxResultBytes {
			return errResultTooLong
		}
	}
	results.Commit(dst)
	return nil
}

func (p *percentile) of(fraction types.Datum) (types.Datum, error) {
	null := types.Datum{Null: true}
	if fraction.Null {
		return null, nil
	}
	switch value := types.ValueOf[float64](fraction); {
	case !(0 <= value && value <= 1):
		return null, fractionError(value)
	case p.count == 0:
		return null, nil
	default:
		return p.pick(&p.ranking, value)
	}
}

func fractionError(fraction float64) error {
	text := strconv.AppendFloat(nil, fraction, 'g', 6, 64)
	if math.IsInf(fraction, 0) {
		text = types.AppendFloat(nil, fraction)
	}
	return pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %s is not between 0 and 1", text)
}
