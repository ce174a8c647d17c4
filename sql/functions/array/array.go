// Package array declares the functions and operators of arrays and row values.
//
// Each is declared once for every element kind, and handles elements as types.Datum, which allocates nothing.
// Where a function must apply other code to elements, as a cast or ANY does, it lays them out as a column and runs
// that code's kernel. The functions with names in capitals are what the binder makes of SQL's syntax.
package array

import (
	"slices"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Funcs lists the operators and functions.
var Funcs = slices.Concat(
	constructorFuncs, subscriptFuncs, comparisonFuncs, concatFuncs, shapeFuncs, searchFuncs, stringFuncs, recordFuncs,
)

// maxBytes is the most that PostgreSQL lets a value take.
const maxBytes = 1<<30 - 1

var errTooLarge = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", maxBytes)

func arrayIn(d types.Datum) types.Array { return types.Array(d.Stored) }

func intIn(d types.Datum) int32 { return types.ValueOf[int32](d) }

// put appends an array whose encoded elements come in parts.
func put(out *batch.Builder, element types.Kind, shape types.Shape, parts ...string) error {
	if err := shape.Check(); err != nil {
		return err
	}
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if size > maxBytes {
		return errTooLarge
	}
	dst := types.AppendArrayHeader(out.Buffer(), element, shape)
	for _, part := range parts {
		dst = append(dst, part...)
	}
	out.Commit(dst)
	return nil
}

// stacked returns the shape of n arrays of one shape, which has room for another dimension.
func stacked(n int, inner types.Shape) types.Shape {
	shape := types.ListShape(n)
	shape.Rank += copy(shape.Dimensions[1:], inner.Dimensions[:inner.Rank])
	return shape
}

// inner returns the shape without its first dimension.
func inner(shape types.Shape) (rest types.Shape) {
	rest.Rank = copy(rest.Dimensions[:], shape.Dimensions[1:shape.Rank])
	return rest
}
