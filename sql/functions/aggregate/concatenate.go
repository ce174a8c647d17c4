package aggregate

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// joinStrings is string_agg. Each value brings the delimiter that goes before it, and the first's is cut off.
func joinStrings(results *batch.Builder, group span) error {
	values, delimiters := group.Columns[0], group.Columns[1]
	first, err := group.firstValue(values)
	if err != nil {
		return err
	}
	start := len(results.Buffer())
	dst, err := group.appendEach(results.Buffer(), func(dst []byte, row int) ([]byte, error) {
		if values.IsNull(row) {
			return dst, nil
		}
		return append(append(dst, delimiters.At(row)...), values.At(row)...), nil
	})
	if err == nil {
		results.Commit(slices.Delete(dst, start, start+len(delimiters.At(first))))
	}
	return err
}

// length returns the group's number of rows, or something over types.MaxElements if that is too many.
func (s span) length() int32 {
	var n int64
	for _, weight := range s.Weights[s.from:s.to] {
		n = min(n+min(weight, types.MaxElements+1), types.MaxElements+1)
	}
	return int32(n)
}

// listElements is array_agg of values that are not arrays.
func listElements(results *batch.Builder, group span) error {
	values := group.Columns[0]
	return commitArray(results, group, types.ListShape(int(group.length())), func(dst []byte, row int) ([]byte, error) {
		return values.Datum(row).AppendEncoded(dst), nil
	})
}

var (
	errNullArray  = pgerr.New(pgerr.NullValueNotAllowed, "cannot accumulate null arrays")
	errEmptyArray = pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate empty arrays")
	errRagged     = pgerr.New(pgerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
)

// stackArrays is array_agg of arrays, which must have one shape. It adds a dimension in front.
func stackArrays(results *batch.Builder, group span) error {
	arrays := group.Columns[0]
	if arrays.IsNull(group.from) {
		return errNullArray
	}
	inner := types.Array(arrays.StringAt(group.from)).Shape()
	switch inner.Rank {
	case 0:
		return errEmptyArray
	case types.MaxRank:
		return types.RankError(inner.Rank + 1)
	}
	shape := types.ListShape(int(group.length()))
	shape.Rank += copy(shape.Dimensions[1:], inner.Dimensions[:inner.Rank])
	return commitArray(results, group, shape, func(dst []byte, row int) ([]byte, error) {
		if arrays.IsNull(row) {
			return nil, errNullArray
		}
		array := types.Array(arrays.StringAt(row))
		if array.Shape() != inner {
			return nil, errRagged
		}
		return append(dst, array.Encoded()...), nil
	})
}

func commitArray(results *batch.Builder, group span, shape types.Shape, elements item) error {
	if err := shape.Check(); err != nil {
		return err
	}
	// The argument may be a relabelled column, which keeps its old kind.
	dst, err := group.appendEach(types.AppendArrayHeader(results.Buffer(), results.Kind(), shape), elements)
	return commit(results, dst, err)
}
