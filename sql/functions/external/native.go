package external

import (
	"slices"
	"sync"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/wasm"
	"github.com/millrace-db/millrace/sql/pgerr"
)

// Native is a Go function. It appends the result for a row of its arguments or, on an error, nothing.
type Native func(result *batch.Builder, args []*batch.Vector, row int) error

var natives sync.Map

// Register gives a Go function a name for the life of the process, and reports whether that was free.
func Register(name string, f Native) bool {
	_, taken := natives.LoadOrStore(name, f)
	return !taken
}

func nativeScalar(name string, h Head) *functions.Resolved {
	available := func() error {
		if _, ok := natives.Load(name); ok {
			return nil
		}
		return pgerr.New(pgerr.UndefinedFunction, "Go function %q is not registered in this program", name).
			Hintf("A program that embeds Millrace registers it with millrace.RegisterFunction.")
	}
	result := h.Columns[0].Type.Kind
	bind := func(kernel.Call) kernel.Kernel {
		f, _ := natives.Load(name)
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			args, results := spread(args, rows), batch.NewBuilder(result, rows)
			for row := range rows {
				if kernel.MakeRoom(results, row, rows, failures) && (!h.Strict || !hasNull(args, row)) {
					if err := f.(Native).call(name, results, args, row); err != nil {
						failures.Add(row, err)
					}
				}
				if results.Len() == row {
					results.AppendNull()
				}
			}
			return results.Finish()
		}
	}
	return &functions.Resolved{Overload: kernel.Overload{Args: h.Args, Result: result, Bind: bind}, Available: available}
}

func (f Native) call(name string, results *batch.Builder, args []*batch.Vector, row int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = pgerr.New(pgerr.ExternalRoutineException, "panic: %v", cause)
		}
		if err != nil {
			err = pgerr.New(pgerr.ExternalRoutineException, "Go function %q failed: %s", name, wasm.Printable(err.Error()))
		}
	}()
	return f(results, args, row)
}

// spread returns arguments in which a constant is repeated for each row.
func spread(args []*batch.Vector, rows int) []*batch.Vector {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.Len < rows {
			args[i] = arg.Repeat(rows)
		}
	}
	return args
}

func hasNull(args []*batch.Vector, row int) bool {
	return slices.ContainsFunc(args, func(arg *batch.Vector) bool { return arg.IsNull(min(row, arg.Len-1)) })
}
