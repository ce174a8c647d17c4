package aggregate

import (
	"bytes"
	"slices"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the aggregate functions.
var Funcs = slices.Concat(general, statistics, gathered)

var general = []Func{
	{
		Name: "count", Doc: "The number of rows or, given an argument, of rows in which it is not NULL.",
		Overloads: []Overload{
			{Result: types.Int8, Counts: true, New: newCounter},
			{Args: []types.Kind{kernel.Any}, Result: types.Int8, Counts: true, New: newCounter},
		},
	},
	{
		Name: "sum", Doc: "The sum of the values. A sum of floats is exact until it is rounded, once, at the end.",
		Overloads: []Overload{
			overIntegers[int16](integerTotal.bigint), overIntegers[int32](integerTotal.bigint),
			overIntegers[int64](integerTotal.numeric),
			overFloats[float32](floatSum[float32]), overFloats[float64](floatSum[float64]),
			overNumerics(numericTotal.checked), overIntervals(intervalTotal.interval),
		},
	},
	{
		Name: "avg", Doc: "The arithmetic mean of the values.",
		Overloads: []Overload{
			overIntegers[int16](integerTotal.mean), overIntegers[int32](integerTotal.mean),
			overIntegers[int64](integerTotal.mean),
			overFloats[float32](floatMean), overFloats[float64](floatMean),
			overNumerics(numericTotal.mean), overIntervals(intervalTotal.mean),
		},
	},
	{Name: "min", Doc: "The least value.", Overloads: extremes(Least)},
	{Name: "max", Doc: "The greatest value.", Overloads: extremes(Greatest)},
	{
		Name: "any_value", Doc: "A value that is not NULL: the least, so that the choice never depends on timing.",
		Overloads: []Overload{anyValue()},
	},
	{Name: "bool_and", Doc: "Whether every value is true.", Overloads: []Overload{overBools(votes.all)}},
	{Name: "bool_or", Doc: "Whether any value is true.", Overloads: []Overload{overBools(votes.some)}},
	{Name: "every", Doc: "The standard's name for bool_and.", Overloads: []Overload{overBools(votes.all)}},
	{Name: "bit_and", Doc: "The bits that are set in every value.", Overloads: overBits(allSet)},
	{Name: "bit_or", Doc: "The bits that are set in any value.", Overloads: overBits(anySet)},
	{Name: "bit_xor", Doc: "The bits that are set in an odd number of values.", Overloads: overBits(oddlySet)},
}

var gathered = []Func{
	{
		Name: "string_agg", Doc: "The values joined, each but the first after its own delimiter.",
		Overloads: []Overload{
			gathering(always(joinStrings), types.Text, types.Text, types.Text),
			gathering(always(joinStrings), types.ByteaKind, types.ByteaKind, types.ByteaKind),
		},
	},
	{
		Name: "array_agg", Doc: "An array of the values, NULLs included. Arrays of one shape gain a dimension.",
		Overloads: []Overload{
			gathering(always(listElements), kernel.AnyArray, kernel.AnyElement),
			gathering(always(stackArrays), kernel.AnyArray, kernel.AnyArray),
		},
	},
	{Name: "json_agg", Doc: "A JSON array of the values.", Overloads: asJSON(jsonArray, kernel.AnyElement)},
	{Name: "jsonb_agg", Doc: "The same as jsonb.", Overloads: asJSONB(jsonArray, kernel.AnyElement)},
	{
		Name: "json_object_agg", Doc: "A JSON object of the names and values.",
		Overloads: asJSON(jsonObject, kernel.Any, kernel.Any),
	},
	{
		Name: "jsonb_object_agg", Doc: "The same as jsonb, which keeps the last value of a repeated name.",
		Overloads: asJSONB(jsonObject, kernel.Any, kernel.Any),
	},
	{
		Name: "mode", Doc: "`mode() WITHIN GROUP (ORDER BY value)`: the first of the most frequent values.",
		Overloads: []Overload{orderedSet(always(mostFrequent), kernel.AnyElement, kernel.AnyElement)},
	},
	{
		Name: "percentile_cont",
		Doc: "`percentile_cont(fraction) WITHIN GROUP (ORDER BY value)`: the value that far along the order, " +
			"interpolated between neighbours.",
		Overloads: slices.Concat(
			percentiles(continuous(betweenFloats), types.Float8, types.ArrayOf(types.Float8)),
			percentiles(continuous(betweenIntervals), types.IntervalKind, types.ArrayOf(types.IntervalKind))),
	},
	{
		Name: "percentile_disc",
		Doc: "`percentile_disc(fraction) WITHIN GROUP (ORDER BY value)`: the first value that is at least that " +
			"far along the order.",
		Overloads: percentiles(discrete, kernel.AnyElement, kernel.AnyArray),
	},
}

func extremes(end Extreme) []Overload {
	ofBools := overBools(votes.all)
	if end == Greatest {
		ofBools = overBools(votes.some)
	}
	overloads := []Overload{
		ofBools,
		integralExtreme[int16](end), integralExtreme[int32](end), integralExtreme[int64](end),
		integralExtreme[types.Date](end), integralExtreme[types.Time](end),
		integralExtreme[types.Timestamp](end), integralExtreme[types.Timestamptz](end),
		comparedExtreme(end, types.CompareFloat[float32]), comparedExtreme(end, types.CompareFloat[float64]),
		comparedExtreme(end, types.Interval.Compare),
		varyingExtreme[string](end, bytes.Compare),
		varyingExtreme[types.Numeric](end, compareStoredNumerics),
		varyingExtreme[types.Bytea](end, bytes.Compare),
		datumExtreme(end, types.JSONBKind), datumExtreme(end, types.Char), datumExtreme(end, types.UUIDKind),
		datumExtreme(end, types.OIDKind), datumExtreme(end, types.InetKind), datumExtreme(end, types.TimetzKind),
		datumExtreme(end, kernel.AnyArray), datumExtreme(end, kernel.AnyEnum),
	}
	for i := range overloads {
		overloads[i].Extreme = end
	}
	return overloads
}

func overload[A, R types.Value](accumulator func() Accumulator) Overload {
	return Overload{
		Args: []types.Kind{types.KindFor[A]()}, Result: types.KindFor[R](),
		New: func(kernel.Call) Accumulator { return accumulator() },
	}
}
