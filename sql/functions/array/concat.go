package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

const (
	compatible      = kernel.AnyCompatible
	compatibleArray = kernel.AnyCompatibleArray
)

var (
	appending  = kernel.Rowwise(appendOne, compatibleArray, compatibleArray, compatible)
	prepending = kernel.Rowwise(prependOne, compatibleArray, compatible, compatibleArray)
	joining    = kernel.Rowwise(join, compatibleArray, compatibleArray, compatibleArray)
)

var concatFuncs = []kernel.Func{
	{
		Name: "||", Doc: "`array_cat`, `array_append` or `array_prepend`.",
		Examples:  []kernel.Example{{SQL: "0 || ARRAY[1] || ARRAY[2, 3] || 4.5", Result: "{0,1,2,3,4.5}"}},
		Overloads: []kernel.Overload{joining, appending, prepending},
	},
	{
		Name: "array_cat", Doc: "Joins two arrays, of which one may have a dimension fewer. NULL counts as empty.",
		Examples:  []kernel.Example{{SQL: "array_cat(ARRAY[[1, 2]], ARRAY[3, 4])", Result: "{{1,2},{3,4}}"}},
		Overloads: []kernel.Overload{joining},
	},
	{
		Name: "array_append", Doc: "Adds an element, which may be NULL, at the end. A NULL array counts as empty.",
		Examples:  []kernel.Example{{SQL: "array_append(ARRAY[1], NULL)", Result: "{1,NULL}"}},
		Overloads: []kernel.Overload{appending},
	},
	{
		Name: "array_prepend", Doc: "Adds an element, which may be NULL, at the start. A NULL array counts as empty.",
		Examples:  []kernel.Example{{SQL: "array_prepend(1, NULL)", Result: "{1}"}},
		Overloads: []kernel.Overload{prepending},
	},
}

var errNotList = pgerr.New(pgerr.DataException, "argument must be empty or one-dimensional array")

func appendOne(out *batch.Builder, args []types.Datum) error {
	shape, elements, err := withRoom(args[0])
	if err == nil {
		dst := types.AppendArrayHeader(out.Buffer(), args[1].Kind, shape)
		out.Commit(args[1].AppendEncoded(append(dst, elements...)))
	}
	return err
}

func prependOne(out *batch.Builder, args []types.Datum) error {
	shape, elements, err := withRoom(args[1])
	if err == nil {
		dst := types.AppendArrayHeader(out.Buffer(), args[0].Kind, shape)
		out.Commit(append(args[0].AppendEncoded(dst), elements...))
	}
	return err
}

// withRoom returns the shape of a list with one more element, and the encoded elements that it has.
func withRoom(list types.Datum) (types.Shape, string, error) {
	switch shape := shapeOf(list); {
	case shape.Rank == 0:
		return types.ListShape(1), "", nil
	case shape.Rank > 1:
		return shape, "", errNotList
	case len(list.Stored) > maxBytes:
		return shape, "", errTooLarge
	default:
		shape.Dimensions[0].Length++
		return shape, arrayIn(list).Encoded(), shape.Check()
	}
}

func join(out *batch.Builder, args []types.Datum) error {
	switch left, right := shapeOf(args[0]), shapeOf(args[1]); {
	case args[0].Null, left.Rank == 0 && !args[1].Null:
		out.AppendDatum(args[1])
	case right.Rank == 0:
		out.AppendDatum(args[0])
	default:
		shape, err := joinedShape(left, right)
		if err != nil {
			return err
		}
		a, b := arrayIn(args[0]), arrayIn(args[1])
		return put(out, a.Element(), shape, a.Encoded(), b.Encoded())
	}
	return nil
}

var errIncompatible = pgerr.New(pgerr.ArraySubscriptError, "cannot concatenate incompatible arrays")

func joinedShape(left, right types.Shape) (types.Shape, error) {
	const detail = "Arrays with differing %s are not compatible for concatenation."
	outer, other := left, right
	if right.Rank > left.Rank {
		outer, other = right, left
	}
	switch outer.Rank - other.Rank {
	case 0:
		if inner(outer) != inner(other) {
			return outer, errIncompatible.Detailf(detail, "element dimensions")
		}
		outer.Dimensions[0].Length += other.Dimensions[0].Length
	case 1:
		if inner(outer) != other {
			return outer, errIncompatible.Detailf(detail, "dimensions")
		}
		outer.Dimensions[0].Length++
	default:
		return outer, errIncompatible.Detailf(
			"Arrays of %d and %d dimensions are not compatible for concatenation.", left.Rank, right.Rank)
	}
	return outer, nil
}
