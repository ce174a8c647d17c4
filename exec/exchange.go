package exec

import (
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/sql/batch"
)

// exchange returns an output that sends each row to the worker that owns its key, as of the arrival at that time.
func exchange(arrival *uint64, key []int, to *inlet) operator.Emit {
	var keys batch.Packed
	shares := make([][]int32, len(to.tasks))
	return func(b *batch.Batch) error {
		if len(shares) == 1 {
			to.send(0, *arrival, b)
			return nil
		}
		keys.EncodeKeys(b.Pick(key).Columns, nil, b.Len())
		for row := range b.Len() {
			worker := state.Owner(state.Partition(state.Hash(keys.At(row))), len(shares))
			shares[worker] = append(shares[worker], int32(row))
		}
		for worker, rows := range shares {
			if len(rows) > 0 {
				to.send(worker, *arrival, b.Keep(rows))
			}
			shares[worker] = rows[:0]
		}
		return nil
	}
}
