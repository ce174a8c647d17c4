package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

var searchFuncs = []kernel.Func{
	{
		Name: "array_position", Doc: "The first subscript of a value, which may be NULL, from an optional start; or NULL.",
		Examples: []kernel.Example{{SQL: "array_position(ARRAY['a', 'b', 'a'], 'a', 2)", Result: "3"}},
		Overloads: []kernel.Overload{
			kernel.Rowwise(position, types.Int4, compatibleArray, compatible),
			kernel.Rowwise(position, types.Int4, compatibleArray, compatible, types.Int4),
		},
	},
	{
		Name: "array_positions", Doc: "Every subscript of a value, which may be NULL.",
		Examples:  []kernel.Example{{SQL: "array_positions(ARRAY[NULL, 1, NULL], NULL)", Result: "{1,3}"}},
		Overloads: []kernel.Overload{kernel.Rowwise(positions, integers, compatibleArray, compatible)},
	},
	{
		Name: "array_remove", Doc: "An array without the elements that equal a value, which may be NULL.",
		Examples:  []kernel.Example{{SQL: "array_remove(ARRAY[1, NULL, 2], NULL)", Result: "{1,2}"}},
		Overloads: []kernel.Overload{kernel.Rowwise(remove, compatibleArray, compatibleArray, compatible)},
	},
	{
		Name: "array_replace", Doc: "An array with one value in place of another. Either may be NULL.",
		Examples:  []kernel.Example{{SQL: "array_replace(ARRAY[1, NULL], NULL, 0)", Result: "{1,0}"}},
		Overloads: []kernel.Overload{kernel.Rowwise(replace, compatibleArray, compatibleArray, compatible, compatible)},
	},
}

var (
	errSearchRank = pgerr.New(pgerr.FeatureNotSupported,
		"searching for elements in multidimensional arrays is not supported")
	errRemoveRank = pgerr.New(pgerr.FeatureNotSupported,
		"removing elements from multidimensional arrays is not supported")
	errNullStart = pgerr.New(pgerr.NullValueNotAllowed, "initial position must not be null")
)

// listIn returns an array that must not have several dimensions, and its first subscript.
func listIn(d types.Datum, errRank error) (types.Array, int32, error) {
	switch {
	case d.Null:
		return "", 0, kernel.ErrNull
	case arrayIn(d).Rank() > 1:
		return "", 0, errRank
	}
	first, _ := dimension(arrayIn(d), 1)
	return arrayIn(d), first.Lower, nil
}

func position(out *batch.Builder, args []types.Datum) error {
	a, at, err := listIn(args[0], errSearchRank)
	if err != nil {
		return err
	}
	start, value := at, args[1]
	if len(args) > 2 {
		switch {
		case a.Rank() == 0, value.Null && !holds(a, value):
			return kernel.ErrNull
		case args[2].Null:
			return errNullStart
		}
		start = intIn(args[2])
	}
	for element := range a.Elements() {
		if at >= start && element.Compare(value) == 0 {
			batch.Append(out, at)
			return nil
		}
		at++
	}
	return kernel.ErrNull
}

func positions(out *batch.Builder, args []types.Datum) error {
	a, at, err := listIn(args[0], errSearchRank)
	if err != nil {
		return err
	}
	found := types.BeginArray(out.Buffer(), types.Int4)
	for element := range a.Elements() {
		if element.Compare(args[1]) == 0 {
			found.Append(types.DatumOf(&at))
		}
		at++
	}
	out.Commit(found.End())
	return nil
}

func count(a types.Array, value types.Datum) (n int) {
	for element := range a.Elements() {
		if element.Compare(value) == 0 {
			n++
		}
	}
	return n
}

func remove(out *batch.Builder, args []types.Datum) error {
	a, _, err := listIn(args[0], errRemoveRank)
	if err != nil {
		return err
	}
	shape := a.Shape()
	shape.Dimensions[0].Length -= int32(count(a, args[1]))
	dst := types.AppendArrayHeader(out.Buffer(), a.Element(), shape)
	for element := range a.Elements() {
		if element.Compare(args[1]) != 0 {
			dst = element.AppendEncoded(dst)
		}
	}
	out.Commit(dst)
	return nil
}

func replace(out *batch.Builder, args []types.Datum) error {
	if args[0].Null {
		return kernel.ErrNull
	}
	a, limit := arrayIn(args[0]), len(out.Buffer())+maxBytes
	dst := types.AppendArrayHeader(out.Buffer(), a.Element(), a.Shape())
	for element := range a.Elements() {
		if element.Compare(args[1]) == 0 {
			element = args[2]
		}
		if dst = element.AppendEncoded(dst); len(dst) > limit {
			return errTooLarge
		}
	}
	out.Commit(dst)
	return nil
}
