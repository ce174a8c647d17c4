package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var constructorFuncs = []kernel.Func{
	{
		Name: "ARRAY", Doc: "An array of values, which may be NULL. Arrays of one shape make one with another dimension.",
		Examples: []kernel.Example{
			{SQL: "ARRAY[1, NULL, 2.5]", Result: "{1,NULL,2.5}"},
			{SQL: "ARRAY[[1, 2], [3, 4]]", Result: "{{1,2},{3,4}}"},
		},
		Overloads: []kernel.Overload{
			variadic(kernel.Rowwise(list, kernel.AnyArray, kernel.AnyElement)).AsTotal(),
			variadic(kernel.Rowwise(stack, kernel.AnyArray, kernel.AnyArray)),
		},
	},
	{
		Name: "array_fill", Doc: "Copies of a value, which may be NULL, with the given lengths and lower bounds.",
		Examples: []kernel.Example{
			{SQL: "array_fill(7, ARRAY[2, 2])", Result: "{{7,7},{7,7}}"},
			{SQL: "array_fill(7, ARRAY[2], ARRAY[0])", Result: "[0:1]={7,7}"},
		},
		Overloads: []kernel.Overload{
			kernel.Rowwise(fill, kernel.AnyArray, kernel.AnyElement, integers),
			kernel.Rowwise(fill, kernel.AnyArray, kernel.AnyElement, integers, integers),
		},
	},
}

var integers = types.ArrayOf(types.Int4)

func variadic(o kernel.Overload) kernel.Overload {
	o.Variadic = true
	return o
}

func list(out *batch.Builder, elements []types.Datum) error {
	if kernel.CheckTotal(elements) != nil {
		return errTooLarge
	}
	dst := types.AppendArrayHeader(out.Buffer(), elements[0].Kind, types.ListShape(len(elements)))
	for _, element := range elements {
		dst = element.AppendEncoded(dst)
	}
	out.Commit(dst)
	return nil
}

var errRagged = pgerr.New(pgerr.ArraySubscriptError,
	"multidimensional arrays must have array expressions with matching dimensions")

// shapeOf takes NULL for an empty array.
func shapeOf(d types.Datum) types.Shape {
	if d.Null {
		return types.Shape{}
	}
	return arrayIn(d).Shape()
}

func stack(out *batch.Builder, arrays []types.Datum) error {
	element, _ := arrays[0].Kind.Element()
	shape, size := shapeOf(arrays[0]), 0
	for _, a := range arrays {
		if size += len(a.Stored); shapeOf(a) != shape {
			return errRagged
		}
	}
	switch {
	case shape.Rank == 0:
		return put(out, element, shape)
	case shape.Rank == types.MaxRank:
		return types.RankError(shape.Rank + 1)
	case size > maxBytes:
		return errTooLarge
	}
	shape = stacked(len(arrays), shape)
	if err := shape.Check(); err != nil {
		return err
	}
	dst := types.AppendArrayHeader(out.Buffer(), element, shape)
	for _, a := range arrays {
		dst = append(dst, arrayIn(a).Encoded()...)
	}
	out.Commit(dst)
	return nil
}

var (
	errNullBounds = pgerr.New(pgerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	errNullBound  = pgerr.New(pgerr.NullValueNotAllowed, "dimension values cannot be null")
	errSubscripts = pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
)

func fill(out *batch.Builder, args []types.Datum) error {
	value := args[0]
	shape, err := requestedShape(args[1:])
	if err != nil {
		return err
	}
	if shape.Len()*(1+len(value.Stored)) > maxBytes {
		return errTooLarge
	}
	dst := types.AppendArrayHeader(out.Buffer(), value.Kind, shape)
	for range shape.Len() {
		dst = value.AppendEncoded(dst)
	}
	out.Commit(dst)
	return nil
}

// requestedShape reads an array of lengths and perhaps one of lower bounds.
func requestedShape(lists []types.Datum) (shape types.Shape, err error) {
	for _, bounds := range lists {
		if err := checkBounds(bounds); err != nil {
			return shape, err
		}
	}
	lengths, lowers := arrayIn(lists[0]), arrayIn(lists[len(lists)-1])
	if shape.Rank = lengths.Len(); shape.Rank > types.MaxRank {
		return shape, types.RankError(shape.Rank)
	}
	if lowers.Len() != shape.Rank {
		return shape, errSubscripts.Detailf("Low bound array has different size than dimensions array.")
	}
	for i := range shape.Rank {
		if shape.Dimensions[i] = (types.Dimension{Length: intIn(lengths.At(i)), Lower: 1}); len(lists) > 1 {
			shape.Dimensions[i].Lower = intIn(lowers.At(i))
		}
	}
	return shape, shape.Check()
}

func checkBounds(bounds types.Datum) error {
	switch {
	case bounds.Null:
		return errNullBounds
	case arrayIn(bounds).Rank() > 1:
		return errSubscripts.Detailf("Dimension array must be one dimensional.")
	case holds(arrayIn(bounds), types.Datum{Null: true}):
		return errNullBound
	}
	return nil
}
