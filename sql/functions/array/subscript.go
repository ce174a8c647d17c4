package array

import (
	"math"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var subscriptFuncs = []kernel.Func{
	{
		Name: "SUBSCRIPT", Doc: "`a[i]`: an element, or NULL unless there is a subscript within each dimension.",
		Examples: []kernel.Example{{SQL: "(ARRAY[[1, 2], [3, 4]])[2][1]", Result: "3"}},
		Overloads: []kernel.Overload{
			variadic(kernel.StrictRowwise(subscript, kernel.AnyElement, kernel.AnyArray, types.Int4)).AsTotal(),
		},
	},
	{
		Name: "SLICE", Doc: "`a[i:j]`: the part of an array within the bounds, numbered from 1. A bound may be left out.",
		Examples: []kernel.Example{{SQL: "(ARRAY[1, 2, 3])[2:]", Result: "{2,3}"}},
		Overloads: []kernel.Overload{
			variadic(kernel.StrictRowwise(slice, kernel.AnyArray, kernel.AnyArray, types.Int4)).AsTotal(),
		},
	},
	{
		Name: "trim_array", Doc: "An array without the last n entries of its first dimension.",
		Examples:  []kernel.Example{{SQL: "trim_array(ARRAY[1, 2, 3], 2)", Result: "{1}"}},
		Overloads: []kernel.Overload{kernel.StrictRowwise(trim, kernel.AnyArray, kernel.AnyArray, types.Int4)},
	},
}

func subscript(out *batch.Builder, args []types.Datum) error {
	subscripts := make([]int32, 0, types.MaxRank)
	for _, arg := range args[1:] {
		subscripts = append(subscripts, intIn(arg))
	}
	out.AppendDatum(arrayIn(args[0]).Subscript(subscripts...))
	return nil
}

// span is a range of subscripts, with both ends included.
type span struct{ lower, upper int32 }

// slice takes a lower and an upper bound for each of the first dimensions.
func slice(out *batch.Builder, args []types.Datum) error {
	spans := make([]span, 0, types.MaxRank)
	for bounds := args[1:]; len(bounds) >= 2; bounds = bounds[2:] {
		spans = append(spans, span{intIn(bounds[0]), intIn(bounds[1])})
	}
	out.Commit(appendSlice(out.Buffer(), arrayIn(args[0]), spans...))
	return nil
}

func trim(out *batch.Builder, args []types.Datum) error {
	a, n := arrayIn(args[0]), intIn(args[1])
	first := a.Shape().Dimensions[0]
	if n < 0 || n > first.Length {
		return pgerr.New(pgerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", first.Length)
	}
	if n == first.Length {
		return put(out, a.Element(), types.Shape{})
	}
	out.Commit(appendSlice(out.Buffer(), a, span{math.MinInt32, first.Upper() - n}))
	return nil
}

func appendSlice(dst []byte, a types.Array, spans ...span) []byte {
	whole := a.Shape()
	part, ok := overlap(whole, spans)
	if !ok {
		return types.AppendArrayHeader(dst, a.Element(), types.Shape{})
	}
	renumbered := part
	for i := range part.Rank {
		renumbered.Dimensions[i].Lower = 1
	}
	dst = types.AppendArrayHeader(dst, a.Element(), renumbered)
	position := int32(0)
	for element := range a.Elements() {
		if within(position, &whole, &part) {
			dst = element.AppendEncoded(dst)
		}
		position++
	}
	return dst
}

// overlap narrows a shape to the spans, and reports whether anything is left.
func overlap(shape types.Shape, spans []span) (types.Shape, bool) {
	if len(spans) > shape.Rank {
		return shape, false
	}
	for i, s := range spans {
		lower, upper := max(s.lower, shape.Dimensions[i].Lower), min(s.upper, shape.Dimensions[i].Upper())
		if lower > upper {
			return shape, false
		}
		shape.Dimensions[i] = types.Dimension{Length: upper - lower + 1, Lower: lower}
	}
	return shape, true
}

// within reports whether the element at a position in the whole lies in the part.
func within(position int32, whole, part *types.Shape) bool {
	for i := whole.Rank - 1; i >= 0; i-- {
		d, wanted := whole.Dimensions[i], part.Dimensions[i]
		if at := d.Lower + position%d.Length; at < wanted.Lower || at > wanted.Upper() {
			return false
		}
		position /= d.Length
	}
	return true
}
