package exec

import (
	"slices"

	"github.com/millrace-db/millrace/exec/budget"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
)

// An operator cannot be refused memory in the middle of its Flush, so it is charged beforehand a multiple of what it
// holds, for the copies that it makes then.
const (
	// sortingFactor is for rows that are put in order.
	sortingFactor = 2
	// gatheringFactor is for rows that are decoded, folded into one value, and emitted as that.
	gatheringFactor = 4
)

// peakBytes returns about the most memory that an operator would need if its input ended now.
func peakBytes(n *physical.Node, op operator.Operator) int {
	sized, ok := op.(interface{ Bytes() int })
	if !ok {
		return 0
	}
	switch spec := n.Op.(type) {
	case *physical.Window, *physical.TopN, *physical.Session, *physical.CountWindow, *physical.Asof:
		return sortingFactor * sized.Bytes()
	case *physical.Aggregate:
		if slices.ContainsFunc(spec.Calls, physical.Call.Gathers) {
			return gatheringFactor * sized.Bytes()
		}
		if slices.ContainsFunc(spec.Calls, spec.KeepsValues) {
			return sortingFactor * sized.Bytes()
		}
	}
	return sized.Bytes()
}

// headerBytes is about what a batch or a vector takes besides its values, which matters for batches of one row.
const headerBytes = 96

// keptRows is batches that a query holds on to.
type keptRows struct {
	batches []*batch.Batch
	memory  budget.Holding
}

func (k *keptRows) add(b *batch.Batch) error {
	k.batches = append(k.batches, b)
	return k.memory.Add(b.Bytes() + headerBytes*(1+len(b.Columns)))
}

func (k *keptRows) replay(emit operator.Emit) error {
	for _, b := range k.batches {
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// release may be called on nil.
func (k *keptRows) release() {
	if k != nil {
		k.memory.Release()
	}
}
