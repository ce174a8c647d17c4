package operator

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/state"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// Join is a hash join. Its pairs are bilinear, so it can answer batches in whatever order they come:
//
//	Δout = ΔL ⋈ R, then L += ΔL    and likewise for ΔR
//
// An outer, semi, anti or mark join also tracks each row's degree, the weight of the rows that it matches,
// and shows the row according to whether that is zero. With a count and not a flag, a match that leaves
// needs no search for another.
//
// A side that retracts or is tracked waits for the end of the step, so that its changes cancel first.
// Otherwise a row padded, retracted and then matched would be three to the next join, and nine to the one after.
//
// In a lookup the left side waits too, and is not kept: Δout = ΔL ⋈ R, once R += ΔR.
//
// State: each side's rows by key. Cost: one hash lookup for each row, and one step for each row of its key
// on the other side.
type Join struct {
	ctx    *Context
	node   *physical.Node
	spec   *physical.Join
	slot   catalog.Slot
	expiry *expiry
	cache  joinCache
	// keys numbers the join keys of both sides, so one lookup finds where to insert and where to probe.
	keys       state.Keys
	sides      [2]arrangement
	carried    [2][]types.Column
	kinds      [2][]types.Kind
	conditions *expr.Program
	// tested and emitted mark the carried columns of a pair that the conditions read, and that the output has.
	tested, emitted []bool
	// strictKeys lists the key columns of each side in which NULL matches nothing.
	strictKeys [2][]int
	// probeOnly is set if all of the right side comes first, and nothing may be retracted.
	probeOnly bool
	emit      Emit

	// waiting holds the encoded rows of each input that are to be matched at Flush.
	waiting [2]state.Deltas
	lookups []*batch.Batch

	packed    batch.Packed
	numbering state.Numbering
	numbers   []int32
	// pairs is the chunk that a probe is gathering, and own and others the halves of those that it assembles.
	pairs  []pair
	own    []int32
	others [][]byte
}

func newJoin(ctx *Context, n *physical.Node, op *physical.Join, emit Emit) (_ *Join, err error) {
	j := &Join{
		node:    n,
		ctx:     ctx,
		spec:    op,
		slot:    n.Slot,
		expiry:  newExpiry(ctx, n),
		carried: op.Carried(n),
		emit:    emit,
	}
	j.cache.coverage = newCoverage(ctx, n.Slot, n.Slot+1)
	for i, side := range op.Sides {
		stored := storedSide{ctx: ctx, slot: n.Slot + catalog.Slot(i), keys: &j.keys, expiry: j.expiry, joinCache: &j.cache}
		if side.AppendOnly && !op.Tracks(i) {
			j.sides[i] = &bundledRows{storedSide: stored}
		} else {
			j.sides[i] = &countedRows{storedSide: stored}
		}
		j.kinds[i] = types.KindsOf(j.carried[i])
		for k, position := range side.Key {
			if !op.NullSafe[k] {
				j.strictKeys[i] = append(j.strictKeys[i], position)
			}
		}
	}
	j.tested, j.emitted = make([]bool, len(j.kinds[0])+len(j.kinds[1])), make([]bool, len(j.kinds[0])+len(j.kinds[1]))
	for column := range j.emitted {
		j.emitted[column] = slices.Contains(op.Columns, column)
	}
	for _, condition := range op.Conditions {
		condition.EachColumn(func(column int) { j.tested[column] = true })
	}
	if len(op.Conditions) > 0 {
		j.conditions, err = expr.Compile(ctx.Env, op.Conditions...)
	}
	return j, err
}

// BuildThenProbe says that the whole right side will come before the left, in a single step. The left then
// need not be remembered, and no output is ever retracted.
func (j *Join) BuildThenProbe() { j.probeOnly = true }

// Push implements Operator.
func (j *Join) Push(input int, b *batch.Batch) error {
	if j.spec.Lookup && !j.probeOnly && input == 0 {
		j.lookups = append(j.lookups, b)
		return nil
	}
	if j.probeOnly || j.spec.Sides[input].AppendOnly && !j.spec.Tracks(input) {
		return j.match(input, b)
	}
	j.packed.EncodeRows(b.Columns, b.Len())
	for row, weight := range b.Weights {
		j.waiting[input].Add(j.packed.At(row), weight, 0)
	}
	if j.waiting[input].Bytes() < maxWaitingBytes {
		return nil
	}
	return j.matchWaiting(input)
}

// maxWaitingBytes bounds what waits for a step's end. Matching early costs work, and changes no answer.
const maxWaitingBytes = 32 << 20

func (j *Join) matchWaiting(input int) error {
	if j.waiting[input].Empty() {
		return nil
	}
	match := func(b *batch.Batch) error { return j.match(input, b) }
	if err := drain(&j.waiting[input], j.node.Inputs[input].Kinds(), match); err != nil {
		return err
	}
	return j.settle(input)
}

func (j *Join) settle(input int) error {
	if side, counted := j.sides[input].(*countedRows); counted {
		return side.settle()
	}
	return nil
}

func (j *Join) match(input int, b *batch.Batch) error {
	side, tracked := j.spec.Sides[input], j.spec.Tracks(input)
	if present := kernel.Present(b.Pick(j.strictKeys[input]).Columns, b.Len()); present != nil {
		keyed, hopeless := partitionRows(b.Len(), present.Has)
		if tracked {
			if err := j.showHopeless(input, b.Keep(hopeless)); err != nil {
				return err
			}
		}
		if b = b.Keep(keyed); b.Len() == 0 {
			return nil
		}
	}
	j.numbering.Closed = j.probeOnly && input == 0
	j.numbers = j.numbering.Number(&j.keys, b.Pick(side.Key))
	j.expiry.note(b, side.Key)
	p := &probe{Join: j, input: input, rows: b.Pick(side.Carry)}
	if tracked {
		p.degrees = make([]int64, b.Len())
	}
	if !j.spec.Lookup || input == 0 {
		if err := p.run(); err != nil || (j.probeOnly || j.spec.Lookup) && input == 0 {
			return err
		}
	}
	j.packed.EncodeRows(p.rows.Columns, b.Len())
	return j.sides[input].insert(j.numbers, &j.packed, b.Weights, p.degrees)
}

// showHopeless emits the rows of a tracked side that can match nothing. It stores them only so that Replay has them.
func (j *Join) showHopeless(input int, b *batch.Batch) error {
	side := j.spec.Sides[input]
	rows := b.Pick(side.Carry)
	if err := j.emitAlone(input, rows, false); err != nil || b.Len() == 0 || j.probeOnly || !j.node.CanReplay() {
		return err
	}
	j.numbers = j.numbering.Number(&j.keys, b.Pick(side.Key))
	j.packed.EncodeRows(rows.Columns, b.Len())
	return j.sides[input].insert(j.numbers, &j.packed, b.Weights, nil)
}

func partitionRows(count int, test func(row int) bool) (passed, failed []int32) {
	for row := range count {
		if test(row) {
			passed = append(passed, int32(row))
		} else {
			failed = append(failed, int32(row))
		}
	}
	return passed, failed
}

// emitAlone emits what rows of a tracked side show by themselves, given whether they match anything.
func (j *Join) emitAlone(side int, rows *batch.Batch, matched bool) error {
	if kind := j.spec.Kind; rows.Len() == 0 || kind != logical.Mark && matched != (kind == logical.Semi) {
		return nil
	}
	var halves [2][]*batch.Vector
	for _, kind := range j.kinds[1-side] {
		halves[1-side] = append(halves[1-side], batch.Nulls(kind, rows.Len()))
	}
	halves[side] = rows.Columns
	columns := append(slices.Concat(halves[0], halves[1]), batch.Of(matched).Repeat(rows.Len()))
	return j.emit((&batch.Batch{Columns: columns, Weights: rows.Weights}).Pick(j.spec.Columns))
}

// Flush implements Operator.
func (j *Join) Flush() error {
	// With the right side first, a new left row finds its matches there and is never padded.
	if err := j.matchWaiting(1); err != nil {
		return err
	}
	if err := j.matchWaiting(0); err != nil {
		return err
	}
	for _, b := range j.lookups {
		if err := j.match(0, b); err != nil {
			return err
		}
	}
	if err := j.settle(0); err != nil {
		return err
	}
	if j.lookups = nil; j.probeOnly && j.spec.Tracks(1) {
		return j.emitUnmatchedRight()
	}
	j.expiry.sweep(j.Bytes, j.dropExpired)
	return nil
}

func (j *Join) dropExpired() {
	var numbers []int32
	j.keys, numbers = j.keys.From(j.expiry.floor)
	for _, side := range j.sides {
		side.renumber(numbers)
	}
}

// emitUnmatchedRight ends a full join that was built and then probed. Only now is it known which rows match nothing.
func (j *Join) emitUnmatchedRight() error {
	right := j.sides[1].(*countedRows)
	out := output{kinds: j.kinds[1], emit: func(b *batch.Batch) error { return j.emitAlone(1, b, false) }}
	for index, e := range right.entries {
		if e.degree != 0 {
			continue
		}
		if err := out.add(right.row(int32(index)), e.count); err != nil {
			return err
		}
	}
	return out.flush()
}

// Seal implements Stateful.
func (j *Join) Seal() ([]*storage.Piece, error) {
	pieces := append(j.expiry.trim(j.ctx, j.slot, j.slot+1), j.sides[0].seal(), j.sides[1].seal())
	if j.cache.isSpent(j.cached(), j.expiry) {
		j.Evict()
	}
	return pieces, nil
}

// Evict implements Stateful.
func (j *Join) Evict() {
	j.cache.forget(&j.keys, j.expiry)
	j.keys = state.Keys{}
	for _, side := range j.sides {
		side.evict()
	}
}

// Bytes implements Stateful.
func (j *Join) Bytes() int { return j.cached() + j.cache.evicted.Bytes() }

func (j *Join) cached() int { return j.keys.Bytes() + j.sides[0].bytes() + j.sides[1].bytes() }
