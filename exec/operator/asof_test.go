package operator

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

const asofKeys = 10

// asofPlan joins two inputs of a key and a time.
func asofPlan() *physical.Node {
	in := &physical.Node{Columns: []types.Column{{Type: types.Int8.Type()}, {Type: types.TimestampKind.Type()}}}
	side := physical.JoinSide{Key: []int{0, 1}, Carry: []int{1}}
	join := physical.Join{Sides: [2]physical.JoinSide{side, side}, NullSafe: []bool{false, false}, Columns: []int{0, 1}}
	return &physical.Node{Op: &physical.Asof{Join: join, Nearest: ">="}, Inputs: []*physical.Node{in, in}}
}

// asofEvents returns rows with times from start on, in order.
func asofEvents(random *rand.Rand, start int64, count int) *batch.Batch {
	keys, times := make([]int64, count), make([]int64, count)
	for i := range keys {
		keys[i], times[i] = random.Int64N(asofKeys), start+int64(i)
	}
	columns := []*batch.Vector{batch.FromValues(keys, nil), batch.FromValues(times, nil).As(types.TimestampKind)}
	return &batch.Batch{Columns: columns, Weights: slices.Repeat([]int64{1}, count)}
}

func TestAsofKeepsOnlyWhatTheFrontierHasNotPassed(t *testing.T) {
	const perStep = 100
	plan, frontier, random := asofPlan(), new(int64(Beginning)), rand.New(rand.NewPCG(1, 1))
	plan.Frontier = expr.Null(types.TimestampKind.Type())
	r := &windowRig{TB: t}
	var err error
	r.store, err = storage.Open(t.TempDir(), storage.Options{})
	r.check(err)
	r.step.Base = r.store.Staged()
	defer r.stop()
	ctx := &Context{Step: &r.step, Owner: 1, Workers: 1, Frontiers: map[*physical.Node]*int64{plan: frontier}}
	for step := range int64(60) {
		if step%20 == 0 {
			r.op = newAsofJoin(ctx, plan, plan.Op.(*physical.Asof), func(*batch.Batch) error { return nil })
		}
		r.check(r.op.Push(0, asofEvents(random, step*perStep, perStep)))
		r.check(r.op.Push(1, asofEvents(random, step*perStep, perStep)))
		// The frontier lags by a varying amount, so that some rows are stored and some are passed as they come.
		ahead := []int64{110, 200, 30}[step%3]
		*frontier = (step+1)*perStep - ahead
		r.check(r.op.Flush())
		if step%4 != 3 {
			continue
		}
		r.seal()
		for slot, most := range []int64{ahead, ahead + asofKeys, 2 * ahead} {
			var live int64
			for entries := ctx.sealed(catalog.Slot(slot)).Scan(nil, nil); entries.Next(); {
				live++
			}
			if live < ahead || live > most {
				t.Fatalf("after step %d, slot %d has %d entries, and not %d to %d", step, slot, live, ahead, most)
			}
		}
		if held := r.op.(Stateful).Bytes(); held > 0 {
			t.Fatalf("after step %d, %d bytes are held although all is sealed", step, held)
		}
	}
}

func BenchmarkAsofOnce(b *testing.B) {
	plan, random, r := asofPlan(), rand.New(rand.NewPCG(1, 1)), &windowRig{TB: b}
	var inputs [2][]*batch.Batch
	const rows = 1 << 19
	for start := int64(0); start < rows; start += int64(batch.Size) {
		for side := range inputs {
			inputs[side] = append(inputs[side], asofEvents(random, start, batch.Size))
		}
	}
	for b.Loop() {
		op, err := New(&Context{Step: &Step{}, Workers: 1}, plan, func(*batch.Batch) error { return nil })
		r.check(err)
		for side, batches := range inputs {
			for _, events := range batches {
				r.check(op.Push(side, events))
			}
		}
		r.check(op.Flush())
	}
	b.ReportMetric(2*rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}
