package operator

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
	"github.com/millrace-db/millrace/storage"
)

// The columns of a windowRow.
const (
	windowPartition = iota
	windowOrder
	windowTime
	windowValue
	windowSmall
	windowFlag
)

var windowKinds = []types.Kind{types.Int8, types.Int8, types.TimestamptzKind, types.Int4, types.Int4, types.Bool}

// windowRow is a row of input. An order or a value of 0 stands for NULL.
type windowRow struct {
	partition, order int64
	value, small     int32
	flag             bool
}

// windowBatch spaces the times so that they cross the ends of months and a change of clocks.
func windowBatch(rows []windowRow, weights []int64) *batch.Batch {
	columns := make([]*batch.Builder, len(windowKinds))
	for i, kind := range windowKinds {
		columns[i] = batch.NewBuilder(kind, len(rows))
	}
	start := time.Date(2024, 1, 20, 0, 0, 0, 0, time.UTC)
	for _, r := range rows {
		batch.Append(columns[windowPartition], r.partition)
		appendUnless(r.order == 0, columns[windowOrder], r.order)
		at := start.Add(time.Duration(r.order%1000) * 7 * time.Hour)
		appendUnless(r.order == 0, columns[windowTime], types.TimestamptzOf(at))
		appendUnless(r.value == 0, columns[windowValue], r.value)
		batch.Append(columns[windowSmall], r.small)
		batch.Append(columns[windowFlag], r.flag)
	}
	b := &batch.Batch{Weights: weights}
	for _, column := range columns {
		b.Columns = append(b.Columns, column.Finish())
	}
	return b
}

func appendUnless[T types.Fixed](null bool, column *batch.Builder, value T) {
	if null {
		column.AppendNull()
	} else {
		batch.Append(column, value)
	}
}

// typedCall is a call and the kind of its result.
type typedCall struct {
	window.Call
	result types.Kind
}

func aggregateOver(name string, frame window.Frame) typedCall {
	f, err := functions.ResolveAggregate(name, []types.Kind{types.Int4})
	if err != nil {
		panic(err)
	}
	return typedCall{window.Call{Func: f.Signature, Args: []int{windowValue}, Frame: &frame}, f.Result}
}

func windowPlan(key int, order batch.Order, calls ...typedCall) *physical.Node {
	input := &physical.Node{}
	for i, kind := range windowKinds {
		input.Columns = append(input.Columns, types.Column{Name: fmt.Sprint("c", i), Type: kind.Type()})
	}
	op := &physical.Window{Partition: []int{windowPartition}}
	op.Key, op.Orders = []int{key}, []batch.Order{order}
	n := &physical.Node{Op: op, Inputs: []*physical.Node{input}}
	n.Columns = append(n.Columns, input.Columns...)
	for _, call := range calls {
		op.Calls, n.Columns = append(op.Calls, call.Call), append(n.Columns, types.Column{Type: call.result.Type()})
	}
	return n
}

// windowRig runs a window, over a store if it has a folder, and sums what it emits and rejects.
type windowRig struct {
	testing.TB
	plan  *physical.Node
	dir   string
	store *storage.Store
	step  Step
	op    Operator
	// frontier is the plan's, if it has one.
	frontier int64
	// shown is nil if the output is to be dropped.
	shown   map[string]int64
	emitted int
}

func (r *windowRig) check(err error) {
	if err != nil {
		r.Helper()
		r.Fatal(err)
	}
}

func (r *windowRig) start() {
	zone, err := types.LoadZone("America/New_York")
	r.check(err)
	if r.dir != "" && r.store == nil {
		r.store, err = storage.Open(r.dir, storage.Options{})
		r.check(err)
		r.step.Base = r.store.Staged()
	}
	ctx := &Context{Step: &r.step, Owner: 1, Workers: 1, Env: &expr.Env{Env: kernel.Env{Zone: zone}}}
	if r.plan.Frontier != nil {
		ctx.Frontiers = map[*physical.Node]*int64{r.plan: &r.frontier}
	}
	ctx.Reject = func(cause error, row string, weight int64) error {
		r.count(cause.Error()+row, weight)
		return nil
	}
	var rows batch.Packed
	r.op, err = New(ctx, r.plan, func(b *batch.Batch) error {
		if b.Len() > batch.Size {
			r.Errorf("a batch has %d rows", b.Len())
		}
		if r.shown != nil {
			rows.EncodeRows(b.Columns, b.Len())
			for i, weight := range b.Weights {
				r.count(string(rows.At(i)), weight)
			}
		}
		return nil
	})
	r.check(err)
}

func (r *windowRig) count(row string, weight int64) {
	r.emitted++
	if r.shown[row] += weight; r.shown[row] == 0 {
		delete(r.shown, row)
	}
}

func (r *windowRig) apply(rows []windowRow, weights []int64) {
	if len(rows) > 0 {
		r.check(r.op.Push(0, windowBatch(rows, weights)))
	}
	r.check(r.op.Flush())
}

func (r *windowRig) seal() {
	pieces, err := r.op.(Stateful).Seal()
	r.check(err)
	r.check(r.store.Stage(storage.Changes{Pieces: pieces}).Commit())
	r.step.Base.Release()
	r.step.Base = r.store.Staged()
}

func (r *windowRig) stop() {
	r.step.Base.Release()
	r.check(r.store.Close())
	r.store = nil
}

func (r *windowRig) restart() {
	r.seal()
	r.stop()
	r.start()
}

type windowDice struct{ *rand.Rand }

func oneOf[T any](d windowDice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d windowDice) frame(key int) window.Frame {
	f := window.Frame{Unit: oneOf(d, window.Rows, window.Range, window.Groups)}
	f.Exclude = oneOf(d, "", "", "", window.ExcludeCurrent, window.ExcludeGroup, window.ExcludeTies)
	bound := func(unbounded window.Side) window.Bound {
		if d.IntN(2) == 0 {
			return window.Bound{Side: oneOf(d, unbounded, window.Current)}
		}
		offset := expr.Literal(oneOf[int64](d, 0, 1, 1, 2, 7, 20, math.MaxInt64))
		if f.Unit == window.Range && key == windowTime {
			offset = expr.Literal(oneOf(d, []types.Interval{{Months: 1}, {Days: 7}, {Micros: 1e11}}...))
		}
		return window.Bound{Side: oneOf(d, window.Preceding, window.Following), Offset: offset}
	}
	f.Start, f.End = bound(window.Preceding), bound(window.Following)
	return f
}

func (d windowDice) call(key int) typedCall {
	frame := d.frame(key)
	c := typedCall{window.Call{Args: []int{windowValue}}, types.Int4}
	switch d.IntN(12) {
	case 0, 1:
		return typedCall{window.Call{Func: oneOf(d, window.RowNumber, window.Rank, window.DenseRank)}, types.Int8}
	case 2:
		return oneOf(d,
			typedCall{window.Call{Func: oneOf(d, window.PercentRank, window.CumeDist)}, types.Float8},
			typedCall{window.Call{Func: window.Ntile, Args: []int{windowSmall}}, types.Int4})
	case 3, 4:
		c.Func, c.Args = oneOf(d, window.Lag, window.Lead), append(c.Args, windowSmall)
	case 5:
		c.Func, c.Frame = oneOf(d, window.FirstValue, window.LastValue), &frame
		return c
	case 6:
		c.Func, c.Frame, c.Args = window.NthValue, &frame, append(c.Args, windowSmall)
	default:
		if c = aggregateOver(oneOf(d, "sum", "count", "avg", "min", "max", "array_agg"), frame); d.IntN(3) == 0 {
			filter := windowFlag
			c.Filter = &filter
		}
		return c
	}
	if d.IntN(4) > 0 {
		c.Offset = expr.Literal(oneOf[int32](d, -2, 0, 1, 1, 3, 9))
	}
	return c
}

// change returns a step's changes, and applies them to the rows.
func (d windowDice) change(held *[]windowRow, size, spread int) (rows []windowRow, weights []int64) {
	for range size {
		if len(*held) > 0 && d.IntN(5) < 2 {
			i, last := d.IntN(len(*held)), len(*held)-1
			rows, weights = append(rows, (*held)[i]), append(weights, -1)
			(*held)[i], *held = (*held)[last], (*held)[:last]
			continue
		}
		row := windowRow{d.Int64N(5) / 4, d.Int64N(int64(spread)), d.Int32N(9), d.Int32N(5), d.IntN(3) > 0}
		rows, weights = append(rows, row), append(weights, oneOf[int64](d, 1, 1, 1, 1, 1, 3))
		for range weights[len(weights)-1] {
			*held = append(*held, row)
		}
	}
	d.Shuffle(size, func(i, j int) {
		rows[i], rows[j], weights[i], weights[j] = rows[j], rows[i], weights[j], weights[i]
	})
	return rows, weights
}

func TestWindowIncrementalEqualsRecomputed(t *testing.T) {
	view := &windowRig{TB: t, dir: t.TempDir()}
	for seed := range uint64(120) {
		d := windowDice{rand.New(rand.NewPCG(seed, 0))}
		key, spread := oneOf(d, windowOrder, windowOrder, windowTime), oneOf(d, 4, 40, 300)
		calls := []typedCall{d.call(key), d.call(key), d.call(key)}[:oneOf(d, 1, 1, 3)]
		view.plan = windowPlan(key, batch.Order{Descending: d.IntN(2) == 0, NullsFirst: d.IntN(2) == 0}, calls...)
		view.plan.Slot, view.shown = catalog.Slot(seed), map[string]int64{}
		view.start()
		var held []windowRow
		for step := range 16 {
			size := oneOf(d, 1, 1, 2, 6)
			if step == 0 {
				size = oneOf(d, 0, 10, 250)
			}
			before, emitted := maps.Clone(view.shown), view.emitted
			view.apply(d.change(&held, size, spread))
			scratch := &windowRig{TB: t, plan: view.plan, shown: map[string]int64{}}
			scratch.start()
			scratch.apply(held, batch.Ones(len(held)))
			if !maps.Equal(view.shown, scratch.shown) {
				t.Fatalf("seed %d, step %d: the view differs from its query, with %+v", seed, step, calls)
			}
			if size == 1 && len(calls) == 1 && view.emitted > emitted && maps.Equal(view.shown, before) {
				t.Fatalf("seed %d, step %d: rows were emitted, but nothing changed", seed, step)
			}
			switch luck := d.IntN(200); {
			case luck == 0:
				view.restart()
			case luck < 20:
				view.seal()
				view.op.(Stateful).Evict()
			}
		}
	}
	view.stop()
}

// A change to a row amid a long partition, or at its end, must read and emit only the few rows that it affects.
func TestWindowWorkFollowsTheChange(t *testing.T) {
	const rows = 5000
	for _, c := range windowCosts {
		r := loadedWindow(t, c.call, rows)
		r.shown = map[string]int64{}
		r.apply([]windowRow{c.row(rows, 0)}, batch.Ones(1))
		if read := len(r.op.(*windowing).stretch.entries); read == 0 || read > 100 || r.emitted > 25 {
			t.Errorf("%s: read %d rows and emitted %d", c.name, read, r.emitted)
		}
		r.stop()
	}
}

type windowCost struct {
	name  string
	call  typedCall
	atEnd bool
}

// row returns the i-th of some rows that are not in a loadedWindow.
func (c windowCost) row(rows, i int) windowRow {
	if c.atEnd {
		return windowRow{order: int64(2*rows + 1 + i), value: 1}
	}
	return windowRow{order: int64(2*((rows/2+i*7919)%rows) + 1), value: 1}
}

func recent(unit window.Unit) window.Frame {
	start := window.Bound{Side: window.Preceding, Offset: expr.Literal[int64](10)}
	return window.Frame{Unit: unit, Start: start, End: window.Bound{Side: window.Current}}
}

var windowCosts = []windowCost{
	{"lag", typedCall{window.Call{Func: window.Lag, Args: []int{windowValue}}, types.Int4}, false},
	{"sum of 10 rows", aggregateOver("sum", recent(window.Rows)), false},
	{"min of a range", aggregateOver("min", recent(window.Range)), false},
	{"running max", aggregateOver("max", window.DefaultFrame), false},
	{"first_value", typedCall{
		window.Call{Func: window.FirstValue, Args: []int{windowValue}, Frame: &window.DefaultFrame}, types.Int4,
	}, false},
	{"row_number at the end", typedCall{window.Call{Func: window.RowNumber}, types.Int8}, true},
	{"running sum at the end", aggregateOver("sum", window.DefaultFrame), true},
}

func evenRows(from, to int) (rows []windowRow) {
	for i := from; i < to; i++ {
		rows = append(rows, windowRow{order: int64(2 * (i + 1)), value: int32(1 + i*31%97)})
	}
	return rows
}

// loadedWindow returns a view of one partition, just after a restart.
func loadedWindow(tb testing.TB, call typedCall, rows int) *windowRig {
	r := &windowRig{TB: tb, dir: tb.TempDir(), plan: windowPlan(windowOrder, batch.Order{}, call)}
	r.start()
	for from := 0; from < rows; from += 50_000 {
		slice := evenRows(from, min(from+50_000, rows))
		r.apply(slice, batch.Ones(len(slice)))
	}
	r.restart()
	return r
}

// BenchmarkWindowChange inserts one row into a partition in each epoch, starting just after a restart. It times the
// step, and not the commit. The first change also loads the index of each run, and is reported beside the median.
func BenchmarkWindowChange(b *testing.B) {
	for _, c := range windowCosts {
		for _, rows := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", c.name, rows), func(b *testing.B) {
				r := loadedWindow(b, c.call, rows)
				defer r.stop()
				var steps []time.Duration
				for i := 0; b.Loop(); i++ {
					start := time.Now()
					r.apply([]windowRow{c.row(rows, i)}, batch.Ones(1))
					steps = append(steps, time.Since(start))
					b.StopTimer()
					r.seal()
					b.StartTimer()
				}
				b.ReportMetric(float64(steps[0]), "first-ns")
				slices.Sort(steps)
				b.ReportMetric(float64(steps[len(steps)/2]), "median-ns")
			})
		}
	}
}

func BenchmarkWindowOneShot(b *testing.B) {
	const rows = 200_000
	input := windowBatch(evenRows(0, rows), batch.Ones(rows))
	long := recent(window.Rows)
	long.Start.Offset = expr.Literal[int64](rows / 4)
	longMin := windowCost{name: "min of a long frame", call: aggregateOver("min", long)}
	for _, c := range append([]windowCost{longMin}, windowCosts...) {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				r := &windowRig{TB: b, plan: windowPlan(windowOrder, batch.Order{}, c.call)}
				r.start()
				r.check(r.op.Push(0, input))
				r.check(r.op.Flush())
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
