package operator

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Join is an inner hash join. It is bilinear, so it answers each batch at once, in whatever order they come:
//
//	Δout = ΔL ⋈ R, then L += ΔL    and likewise for ΔR
//
// State: each side's rows by key. Cost: one hash lookup for each row, and one step for each match.
type Join struct {
	spec *physical.Join
	// keys numbers the join keys of both sides, so one lookup finds where to insert and where to probe.
	keys  state.Keys
	sides [2]arrangement
	kinds [2][]types.Kind
	// ended marks an input that will send no more rows.
	ended [2]bool
	emit  Emit

	packed  batch.Packed
	numbers []int32
	probes  []int32
	matches relation.Gatherer
}

func newJoin(ctx *Context, n *physical.Node, op *physical.Join, emit Emit) Operator {
	j := &Join{spec: op, emit: emit}
	for i, side := range op.Sides {
		if stored := (storedSide{ctx: ctx, slot: n.Slot + catalog.Slot(i), keys: &j.keys}); side.AppendOnly {
			j.sides[i] = &bundledRows{storedSide: stored}
		} else {
			j.sides[i] = &countedRows{storedSide: stored}
		}
		for _, position := range side.Carry {
			j.kinds[i] = append(j.kinds[i], n.Inputs[i].Columns[position].Type.Kind)
		}
	}
	return j
}

// End says that an input will send no more rows, so the other need not be remembered.
func (j *Join) End(input int) { j.ended[input] = true }

// Push implements Operator.
func (j *Join) Push(input int, b *batch.Batch) error {
	side := j.spec.Sides[input]
	if b = withoutNulls(b, side.Key); b.Len() == 0 {
		return nil
	}
	j.packed.EncodeKeys(b.Pick(side.Key).Columns, nil, b.Len())
	j.numbers = slices.Grow(j.numbers[:0], b.Len())[:b.Len()]
	for i := range j.numbers {
		key := j.packed.At(i)
		j.numbers[i], _ = j.keys.Number(key, state.Hash(key))
	}
	b = b.Pick(side.Carry)
	if err := j.probe(input, b); err != nil || j.ended[1-input] {
		return err
	}
	j.packed.EncodeRows(b.Columns, b.Len())
	return j.sides[input].insert(j.numbers, &j.packed, b.Weights)
}

// withoutNulls drops the rows that have a NULL in the key, and so match nothing.
func withoutNulls(b *batch.Batch, key []int) *batch.Batch {
	present := kernel.Present(b.Pick(key).Columns, b.Len())
	if present == nil {
		return b
	}
	return b.Keep(
		slices.DeleteFunc(slices.Clone(batch.AllRows(b.Len())), func(row int32) bool { return !present.Has(int(row)) }),
	)
}

func (j *Join) probe(input int, b *batch.Batch) error {
	other := j.sides[1-input]
	if err := other.load(j.numbers); err != nil {
		return err
	}
	var probing int
	var err error
	match := func(row []byte, weight int64) bool {
		j.probes = append(j.probes, int32(probing))
		if j.matches.Add(row, weight*b.Weights[probing]); j.matches.Full() {
			err = j.emitMatches(input, b)
		}
		return err == nil
	}
	for ; probing < b.Len() && err == nil; probing++ {
		other.each(j.numbers[probing], match)
	}
	if err != nil || j.matches.Len() == 0 {
		return err
	}
	return j.emitMatches(input, b)
}

func (j *Join) emitMatches(input int, b *batch.Batch) error {
	out := j.matches.Batch(j.kinds[1-input], nil)
	var halves [2][]*batch.Vector
	for _, column := range b.Columns {
		halves[input] = append(halves[input], column.Take(j.probes))
	}
	halves[1-input], j.probes = out.Columns, j.probes[:0]
	out.Columns = slices.Concat(halves[0], halves[1])
	return j.emit(out)
}

// Flush implements Operator.
func (*Join) Flush() error { return nil }

// Seal implements Stateful.
func (j *Join) Seal() ([]*storage.Piece, error) {
	return []*storage.Piece{j.sides[0].seal(), j.sides[1].seal()}, nil
}

// Evict implements Stateful.
func (j *Join) Evict() {
	j.keys = state.Keys{}
	for _, side := range j.sides {
		side.evict()
	}
}

// Bytes implements Stateful.
func (j *Join) Bytes() int { return j.keys.Bytes() + j.sides[0].bytes() + j.sides[1].bytes() }
