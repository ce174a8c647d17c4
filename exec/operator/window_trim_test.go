package operator

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/relation"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

func trimmingPlan(slot catalog.Slot, calls ...typedCall) *physical.Node {
	n := windowPlan(windowTime, batch.Order{}, calls...)
	n.Op.(*physical.Window).InTime, n.Slot, n.Frontier = true, slot, expr.Null(types.TimestamptzKind.Type())
	return n
}

// reach promises that no change after the next step has an order below the given one.
func (r *windowRig) reach(order int64) {
	r.frontier = batch.Times(windowBatch([]windowRow{{order: order}}, nil).Columns[windowTime])[0]
}

// stored counts the entries in the first two slots.
func (r *windowRig) stored() (entries int) {
	r.seal()
	for slot := range catalog.Slot(2) {
		for all := r.step.Base.Read(relation.Collection(1, r.plan.Slot+slot)).Scan(nil, nil); all.Next(); {
			entries++
		}
	}
	return entries
}

func shift(rows []windowRow, by int64) {
	for i := range rows {
		rows[i].order += by
	}
}

// Rows come and go ahead of a frontier that moves, under calls of every kind, even those that keep every row.
func TestWindowTrimmingChangesNoResult(t *testing.T) {
	view := &windowRig{TB: t, dir: t.TempDir()}
	for seed := range uint64(200) {
		d := windowDice{rand.New(rand.NewPCG(seed, 1))}
		calls := []typedCall{d.call(windowTime), d.call(windowTime)}[:oneOf(d, 1, 1, 2)]
		view.plan, view.shown = trimmingPlan(catalog.Slot(2*seed), calls...), map[string]int64{}
		view.frontier = Beginning
		view.start()
		var passed, ahead []windowRow
		for from, pace := int64(1), oneOf[int64](d, 2, 8, 60); len(passed) < 80 && from < 900; {
			shift(ahead, -from)
			rows, weights := d.change(&ahead, oneOf(d, 0, 1, 3, 12), int(pace))
			shift(ahead, from)
			shift(rows, from)
			from += d.Int64N(pace)
			view.reach(from)
			view.apply(rows, weights)
			all := slices.Concat(passed, ahead)
			ahead = slices.DeleteFunc(ahead, func(r windowRow) bool { return r.order < from })
			if passed = slices.DeleteFunc(all, func(r windowRow) bool { return r.order >= from }); d.IntN(100) == 0 {
				view.seal()
				view.start()
			}
		}
		all := slices.Concat(passed, ahead)
		scratch := &windowRig{TB: t, plan: windowPlan(windowTime, batch.Order{}, calls...), shown: map[string]int64{}}
		scratch.start()
		if scratch.apply(all, batch.Ones(len(all))); !maps.Equal(view.shown, scratch.shown) {
			t.Fatalf("seed %d: the view differs from its query, with %+v", seed, calls)
		}
	}
	view.stop()
}

func TestWindowStateStaysBounded(t *testing.T) {
	lastDay := recent(window.Range)
	lastDay.Start.Offset = expr.Literal(types.Interval{Micros: types.MicrosPerDay})
	view := &windowRig{TB: t, dir: t.TempDir()}
	for i, c := range []struct {
		name string
		call typedCall
		// left is how many entries a partition leaves when time has moved on.
		left int
	}{
		{"row_number", typedCall{window.Call{Func: window.RowNumber}, types.Int8}, 1},
		{"rank", typedCall{window.Call{Func: window.Rank}, types.Int8}, 1},
		{"lag", typedCall{window.Call{Func: window.Lag, Args: []int{windowValue}}, types.Int4}, 2},
		{"lead", typedCall{window.Call{Func: window.Lead, Args: []int{windowValue}}, types.Int4}, 1},
		{"running sum", aggregateOver("sum", window.DefaultFrame), 1},
		{"running max", aggregateOver("max", window.DefaultFrame), 1},
		{"sum of 10 rows", aggregateOver("sum", recent(window.Rows)), 11},
		{"min of a day", aggregateOver("min", lastDay), 0},
	} {
		view.plan, view.frontier = trimmingPlan(catalog.Slot(2*i), c.call), Beginning
		view.start()
		for order := int64(1); order < 200; order++ {
			view.reach(order)
			view.apply([]windowRow{{order: order + 1, value: 1}, {order: order + 2, value: 2}}, batch.Ones(2))
		}
		if entries := view.stored(); entries > 30 {
			t.Errorf("%s: %d entries are stored", c.name, entries)
		}
		view.reach(300)
		if view.apply(nil, nil); view.stored() != c.left {
			t.Errorf("%s: %d entries are left, and not %d", c.name, view.stored(), c.left)
		}
	}
	view.stop()
}

func TestCountWindowKeepsOnlyItsOpenWindow(t *testing.T) {
	plan := windowPlan(windowTime, batch.Order{}, typedCall{result: types.Int8}, typedCall{result: types.TimestamptzKind})
	plan.Op = &physical.CountWindow{Key: []int{windowPartition}, Time: windowTime, Size: 7}
	view := &windowRig{TB: t, dir: t.TempDir(), plan: plan, shown: map[string]int64{}}
	view.start()
	for order := range int64(7*20 + 2) {
		view.apply([]windowRow{{order: 1 + order}}, batch.Ones(1))
	}
	if entries := view.stored(); entries != 1+2 || view.emitted != 7*20 {
		t.Errorf("%d entries are stored, and %d rows were emitted", entries, view.emitted)
	}
	view.stop()
}
