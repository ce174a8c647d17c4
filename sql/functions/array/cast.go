package array

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Elementwise returns the cast between arrays that applies a cast to each element.
func Elementwise(cast kernel.Cast) kernel.Cast {
	from, bindElements := cast.Args[0], cast.Bind
	cast.Args, cast.Result = []types.Kind{types.ArrayOf(from)}, types.ArrayOf(cast.Result)
	cast.Bind = func(call kernel.Call) kernel.Kernel {
		to, _ := call.Result.Element()
		convert := bindElements(kernel.Call{Env: call.Env, Args: []types.Type{from.Type()}, Result: to})
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			elements, starts := flatten(args[0], from)
			elements, errs := runOver(convert, elements)
			return kernel.AppendRows(call.Result.Kind, kernel.Present(args, rows), rows, failures,
				func(dst []byte, row int) ([]byte, error) {
					row = kernel.RowOf(args[0], row)
					dst = types.AppendArrayHeader(dst, to.Kind, arrayIn(args[0].Datum(row)).Shape())
					for i := starts[row]; i < starts[row+1]; i++ {
						if errs != nil && errs[i] != nil {
							return nil, errs[i]
						}
						dst = elements.Datum(i).AppendEncoded(dst)
					}
					return dst, nil
				})
		}
	}
	return cast
}

// flatten lays the elements of a column of arrays end to end. Those of row i are from starts[i] to starts[i+1].
func flatten(arrays *batch.Vector, element types.Kind) (_ *batch.Vector, starts []int) {
	elements, starts := batch.NewBuilder(element, arrays.Len), make([]int, arrays.Len+1)
	for row := range arrays.Len {
		if !arrays.IsNull(row) {
			elements.AppendElements(types.Array(arrays.StringAt(row)))
		}
		starts[row+1] = elements.Len()
	}
	return elements.Finish(), starts
}

// runOver runs a kernel for each of the elements that are its last argument. It also returns the error of each,
// or nil if none failed.
func runOver(run kernel.Kernel, args ...*batch.Vector) (_ *batch.Vector, errs []error) {
	elements := args[len(args)-1]
	if elements.Len == 0 {
		return elements, nil
	}
	var failures kernel.Failures
	results := run(args, elements.Len, &failures)
	if len(failures) > 0 {
		errs = make([]error, elements.Len)
		for _, failure := range failures {
			errs[failure.Row] = failure.Err
		}
	}
	return results, errs
}
