package operator

import (
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/types"
)

// output emits encoded rows in bounded batches. The rows must stay unchanged until flush.
type output struct {
	kinds []types.Kind
	emit  Emit
	rows  relation.Gatherer
}

// add takes a row, unless its weight is zero.
func (o *output) add(row []byte, weight int64) error {
	if weight == 0 {
		return nil
	}
	if o.rows.Add(row, weight); !o.rows.Full() {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	if o.rows.Len() == 0 {
		return nil
	}
	return o.emit(o.rows.Batch(o.kinds, nil))
}

// drain emits the encoded rows that have been added up, and forgets them.
func drain(rows *state.Deltas, kinds []types.Kind, emit Emit) error {
	out := output{kinds: kinds, emit: emit}
	for change := range rows.All {
		if err := out.add(change.Key, change.Weight); err != nil {
			return err
		}
	}
	*rows = state.Deltas{}
	return out.flush()
}

// assembler is an output for rows that are put together from parts, which need not outlive the call.
type assembler struct {
	output
	held state.Arena
	row  []byte
}

func newAssembler(n *physical.Node, emit Emit) assembler {
	return assembler{output: output{kinds: n.Kinds(), emit: emit}}
}

// join adds the row that has the encoded columns of left and then of right.
func (a *assembler) join(left, right []byte, weight int64) error {
	if weight == 0 {
		return nil
	}
	if a.rows.Len() == 0 {
		a.held = state.Arena{}
	}
	a.row = append(append(a.row[:0], left...), right...)
	return a.add(a.held.At(a.held.Add(a.row)), weight)
}
