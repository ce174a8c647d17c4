package array

import (
	"strconv"

	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

var shapeFuncs = []kernel.Func{
	{
		Name: "cardinality", Doc: "The number of elements in all dimensions.",
		Examples: []kernel.Example{{SQL: "cardinality(ARRAY[[1, 2], [3, 4]])", Result: "4"}},
		Overloads: []kernel.Overload{
			kernel.Total1(func(a types.Array) int32 { return int32(a.Len()) }).Taking(kernel.AnyArray),
		},
	},
	{
		Name: "array_length", Doc: "The length of a dimension, or NULL if there is none such. An empty array has none.",
		Examples:  []kernel.Example{{SQL: "array_length(ARRAY[4, 5, 6], 1)", Result: "3"}},
		Overloads: ofDimension(func(d types.Dimension) int32 { return d.Length }),
	},
	{
		Name: "array_lower", Doc: "The least subscript of a dimension, or NULL.",
		Examples:  []kernel.Example{{SQL: "array_lower('[0:1]={4,5}'::int[], 1)", Result: "0"}},
		Overloads: ofDimension(func(d types.Dimension) int32 { return d.Lower }),
	},
	{
		Name: "array_upper", Doc: "The greatest subscript of a dimension, or NULL.",
		Examples:  []kernel.Example{{SQL: "array_upper('[0:1]={4,5}'::int[], 1)", Result: "1"}},
		Overloads: ofDimension(types.Dimension.Upper),
	},
	{
		Name: "array_ndims", Doc: "The number of dimensions, or NULL for an empty array.",
		Examples:  []kernel.Example{{SQL: "array_ndims(ARRAY[[1], [2]])", Result: "2"}},
		Overloads: []kernel.Overload{kernel.Strict1(rank).Taking(kernel.AnyArray).AsTotal()},
	},
	{
		Name: "array_dims", Doc: "The bounds of each dimension as text, or NULL for an empty array.",
		Examples:  []kernel.Example{{SQL: "array_dims(ARRAY[[1], [2]])", Result: "[1:2][1:1]"}},
		Overloads: []kernel.Overload{kernel.Append1(appendBounds).Taking(kernel.AnyArray).AsTotal()},
	},
}

// dimension returns the nth dimension, counting from 1, if there is one.
func dimension(a types.Array, n int32) (types.Dimension, bool) {
	if n < 1 || int(n) > a.Rank() {
		return types.Dimension{}, false
	}
	return a.Dimension(int(n) - 1), true
}

func ofDimension(measure func(types.Dimension) int32) []kernel.Overload {
	return []kernel.Overload{kernel.Strict2(func(a types.Array, n int32) (int32, error) {
		if d, ok := dimension(a, n); ok {
			return measure(d), nil
		}
		return 0, kernel.ErrNull
	}).Taking(kernel.AnyArray, types.Int4).AsTotal()}
}

func rank(a types.Array) (int32, error) {
	if a.Rank() == 0 {
		return 0, kernel.ErrNull
	}
	return int32(a.Rank()), nil
}

func appendBounds(dst []byte, a types.Array) ([]byte, error) {
	if a.Rank() == 0 {
		return dst, kernel.ErrNull
	}
	for i := range a.Rank() {
		dst = strconv.AppendInt(append(dst, '['), int64(a.Dimension(i).Lower), 10)
		dst = append(strconv.AppendInt(append(dst, ':'), int64(a.Dimension(i).Upper()), 10), ']')
	}
	return dst, nil
}
