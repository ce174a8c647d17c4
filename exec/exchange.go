package exec

import (
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
)

// exchange returns the output of a task that sends each row to the worker that owns its key.
func exchange(from *task, key []int, to *inlet) operator.Emit {
	var keys batch.Packed
	shares := make([][]int32, len(to.tasks))
	return func(b *batch.Batch) error {
		if len(shares) == 1 {
			to.send(0, from.ctx.Arrival, b)
			return nil
		}
		keys.EncodeKeys(b.Pick(key).Columns, nil, b.Len())
		for row := range b.Len() {
			worker := state.Owner(state.Partition(state.Hash(keys.At(row))), len(shares))
			shares[worker] = append(shares[worker], int32(row))
		}
		for worker, rows := range shares {
			if len(rows) > 0 {
				to.send(worker, from.ctx.Arrival, b.Keep(rows))
			}
			shares[worker] = rows[:0]
		}
		return nil
	}
}
