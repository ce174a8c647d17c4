package aggregate

import (
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// Folds returns the aggregate of each of some groups, given their rows in order and where those of each end.
type Folds func(rows *batch.Batch, ends []int, failures *kernel.Failures) *batch.Vector

// Together declares an aggregate that is computed from all of a group's rows, for many groups at once.
func Together(bind func(kernel.Call) Folds, result types.Kind, args ...types.Kind) Overload {
	return Overload{Args: args, Result: result, Gathers: true, New: func(call kernel.Call) Accumulator {
		return &together{gatherer{kinds: args}, bind(call)}
	}}
}

type together struct {
	gatherer
	folds Folds
}

func (t *together) Results(groups []int32, failures *kernel.Failures) *batch.Vector {
	rows, ends := t.decode(groups)
	return t.folds(rows, ends, failures)
}
