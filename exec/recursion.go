package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
)

// recurse runs the step on the rows of the round before until it gives none. It emits each round as it
// goes, so that a LIMIT can end a recursion that has no end of its own.
func (r *queryRun) recurse(n *physical.Node, op *physical.Recursive, emit operator.Emit) error {
	if r.working == nil {
		r.working = map[int]*keptRows{}
	}
	var seen state.Keys
	seenMemory := r.Memory.Hold()
	var last, round *keptRows
	defer func() {
		seenMemory.Release()
		last.release()
		round.release()
	}()
	take := func(b *batch.Batch) error {
		if op.Distinct {
			b = unseen(b, &seen)
		}
		if b.Len() == 0 {
			return nil
		}
		if err := cmp.Or(seenMemory.Set(seen.Bytes()), round.add(b)); err != nil {
			return err
		}
		return emit(b)
	}
	stale := sharesOfWorking(n.Inputs[1], op.Table)
	for term := n.Inputs[0]; ; term = n.Inputs[1] {
		round = &keptRows{memory: r.Memory.Hold()}
		if err := cmp.Or(r.run(term, take), context.Cause(r.ctx)); err != nil || round.batches == nil {
			return err
		}
		last.release()
		r.working[op.Table], last = round, round
		for _, share := range stale {
			r.kept[share].release()
			delete(r.kept, share)
		}
	}
}

// unseen returns one copy of each row that has not been seen before.
func unseen(b *batch.Batch, seen *state.Keys) *batch.Batch {
	var keys batch.Packed
	var fresh []int32
	keys.EncodeKeys(b.Columns, nil, b.Len())
	for row := range b.Len() {
		if _, added := seen.Number(keys.At(row), state.Hash(keys.At(row))); added {
			fresh = append(fresh, int32(row))
		}
	}
	return batch.New(len(fresh), b.Keep(fresh).Columns...)
}

// sharesOfWorking returns the shared nodes that depend on a working table, and so hold for one round only.
func sharesOfWorking(step *physical.Node, table int) (shares []*physical.Node) {
	depends := map[*physical.Node]bool{}
	step.Walk(func(n *physical.Node) {
		working, isWorking := n.Op.(*physical.Working)
		depends[n] = isWorking && working.Table == table ||
			slices.ContainsFunc(n.Inputs, func(input *physical.Node) bool { return depends[input] })
		if _, isShare := n.Op.(*physical.Share); isShare && depends[n] {
			shares = append(shares, n)
		}
	})
	return shares
}
