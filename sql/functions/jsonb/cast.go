package jsonb

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/functions/maths"
	"github.com/millrace-db/millrace/sql/pgerr"
	"github.com/millrace-db/millrace/sql/types"
)

// Casts convert between json and jsonb, and turn a jsonb that is a lone boolean or number into one.
var Casts = casts()

func casts() []kernel.Cast {
	all := []kernel.Cast{
		{Context: kernel.Assignment, Overload: kernel.Total1(func(j types.JSONB) types.JSON { return types.JSON(j) })},
		{Context: kernel.Assignment, Overload: kernel.Append1(fromJSON).Returning(types.JSONBKind)},
		{Context: kernel.Explicit, Overload: kernel.Strict1(toBool)},
		{Context: kernel.Explicit, Overload: toNumeric(types.NumericKind)},
	}
	for _, cast := range maths.Casts {
		if cast.Args[0] == types.NumericKind && cast.Result != types.NumericKind {
			all = append(all, kernel.Cast{Context: kernel.Explicit, Overload: throughNumeric(cast.Overload)})
		}
	}
	return all
}

func fromJSON(dst []byte, j types.JSON) ([]byte, error) { return types.AppendJSONB(dst, string(j)) }

func toBool(j types.JSONB) (bool, error) {
	if j.Type() != types.JSONBoolean {
		return false, cannotCast(j, types.Bool)
	}
	return j == "true", nil
}

// toNumeric reads a number on its way to the target kind.
func toNumeric(target types.Kind) kernel.Overload {
	return kernel.Strict1(func(j types.JSONB) (types.Numeric, error) {
		if j.Type() != types.JSONNumber {
			return types.Numeric{}, cannotCast(j, target)
		}
		return types.ParseNumeric(string(j))
	})
}

// throughNumeric makes a cast from numeric into one from jsonb, so that both round and overflow alike.
func throughNumeric(cast kernel.Overload) kernel.Overload {
	read := toNumeric(cast.Result)
	bind := func(call kernel.Call) kernel.Kernel {
		first := read.Bind(call)
		call.Args = []types.Type{types.NumericKind.Type()}
		second := cast.Bind(call)
		return func(args []*batch.Vector, rows int, failures *kernel.Failures) *batch.Vector {
			return second([]*batch.Vector{first(args, rows, failures)}, rows, failures)
		}
	}
	return kernel.Overload{Args: read.Args, Result: cast.Result, Bind: bind}
}

func cannotCast(j types.JSONB, target types.Kind) error {
	name := j.Type().String()
	if j.Type() == types.JSONNumber {
		name = "numeric"
	}
	return pgerr.New(pgerr.InvalidParameterValue, "cannot cast jsonb %s to type %s", name, target)
}
