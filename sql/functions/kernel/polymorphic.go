package kernel

import (
	"errors"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/types"
)

// The polymorphic kinds may stand among an overload's arguments, results and columns. A call settles them all on one
// element kind, so that Bind sees only real ones. They have no Name, Width or other facts.
const (
	// AnyElement and AnyArray need the arguments to agree on the element kind. That can itself be an array only if
	// the overload does not mention AnyArray.
	AnyElement = types.Opaque + 1 + iota
	AnyArray
	// AnyCompatible and AnyCompatibleArray convert the arguments to a common element kind. An overload uses
	// either this pair or the one above.
	AnyCompatible
	AnyCompatibleArray
	// AnyEnum is an AnyElement that must be an enum type.
	AnyEnum
)

// Taking declares the arguments anew, where their Go types do not tell: types.Array serves every array kind.
func (o Overload) Taking(args ...types.Kind) Overload {
	o.Args = args
	return o
}

// DatumAt returns the value for a row of an argument, which may be a constant.
func DatumAt(arg *batch.Vector, row int) types.Datum { return arg.Datum(RowOf(arg, row)) }

// RowBody computes a function for one row of arguments of any kinds. It appends one value to out, or none if it
// returns an error, which may be ErrNull.
type RowBody func(out *batch.Builder, args []types.Datum) error

// Rowwise vectorizes a body that sees NULL arguments too.
func Rowwise(body RowBody, result types.Kind, args ...types.Kind) Overload {
	return Overload{Args: args, Result: result, Bind: rowwise{body: body}.bind}
}

// StrictRowwise is Rowwise for a function that gives NULL for NULL.
func StrictRowwise(body RowBody, result types.Kind, args ...types.Kind) Overload {
	return Overload{Args: args, Result: result, Bind: rowwise{body: body, strict: true}.bind}
}

type rowwise struct {
	body   RowBody
	strict bool
	call   Call
	values []types.Datum
}

func (w rowwise) bind(call Call) Kernel {
	w.call, w.values = call, make([]types.Datum, len(call.Args))
	return w.run
}

func (w *rowwise) run(args []*batch.Vector, rows int, failures *Failures) *batch.Vector {
	var wanted Validity
	if w.strict {
		wanted = Present(args, rows)
	}
	out, values := batch.NewBuilder(w.call.Result.Kind, rows), w.values
	for row := range rows {
		if !MakeRoom(out, row, rows, failures) || !wanted.Has(row) {
			out.AppendNull()
			continue
		}
		for i, arg := range args {
			values[i] = DatumAt(arg, row)
			values[i].Kind = w.call.Args[i].Kind // a relabelled vector keeps its old kind
		}
		if err := w.body(out, values); err != nil {
			out.AppendNull()
			if !errors.Is(err, ErrNull) {
				failures.Add(row, err)
			}
		}
	}
	return out.Finish()
}
