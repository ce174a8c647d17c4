package exec

import (
	"math"
	"slices"
	"sort"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/exec/operator"
	"github.com/millrace-db/millrace/exec/rejects"
	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/storage"
)

// frontier computes a time from watermarks.
type frontier struct {
	inputs  []catalog.Input
	kinds   []types.Kind
	program *expr.Program
	// inclusive moves the result on by the least step, so that a time equal to it is below it.
	inclusive bool
	// reached is the greatest result that advance has had, and seen what it read last.
	reached int64
	seen    []int64
}

// watermarks gives the value of each input to a frontier.
type watermarks func(catalog.Input) int64

func newFrontier(env *expr.Env, e *expr.Expr) (f *frontier, err error) {
	f = &frontier{reached: operator.Beginning}
	f.program, err = expr.Compile(env, e.Replace(func(node *expr.Expr) *expr.Expr {
		if node.Op != expr.Column {
			return nil
		}
		if !slices.Contains(f.inputs, catalog.Input(node.Index)) {
			f.inputs, f.kinds = append(f.inputs, catalog.Input(node.Index)), append(f.kinds, node.Type.Kind)
		}
		return expr.Ref(slices.Index(f.inputs, catalog.Input(node.Index)), node.Type)
	}))
	f.seen = slices.Repeat([]int64{operator.Beginning}, len(f.inputs))
	return f, err
}

func frontierOf(env *expr.Env, n *physical.Node) (*frontier, error) {
	f, err := newFrontier(env, n.Frontier)
	if gate, ok := n.Op.(*physical.Gate); ok {
		f.inclusive = gate.Inclusive
	}
	return f, err
}

// at returns the frontier for some watermarks. One that is out of range promises nothing.
func (f *frontier) at(read watermarks) int64 {
	if f.program == nil { // It is that of a frozen view.
		return f.reached
	}
	row := batch.New(1)
	for i, input := range f.inputs {
		row.Columns = append(row.Columns, batch.TimeVector(f.kinds[i], read(input)))
	}
	result, err := f.program.Project(row)
	if err != nil || result.Columns[0].IsNull(0) {
		return operator.Beginning
	}
	time := batch.Times(result.Columns[0])[0]
	if f.inclusive && time < math.MaxInt64 {
		time++
	}
	return time
}

// advance follows the watermarks, but never back, and reports whether that moved the frontier.
func (f *frontier) advance(read watermarks) bool {
	changed := false
	for i, input := range f.inputs {
		now := read(input)
		changed, f.seen[i] = changed || now != f.seen[i], now
	}
	before := f.reached
	if changed {
		f.reached = max(before, f.at(read))
	}
	return f.reached > before
}

// longestWait, about 18,000 years, is as far as firstMoment looks.
const longestWait = 1 << 59

// firstMoment returns the first time after one at which a test, which stays true once it is, holds.
func firstMoment(after int64, holds func(int64) bool) (moment int64, found bool) {
	for wait := int64(1); wait <= longestWait && after < math.MaxInt64-wait; wait *= 2 {
		if holds(after + wait) {
			return after + 1 + int64(sort.Search(int(wait-1), func(i int) bool { return holds(after + 1 + int64(i)) })), true
		}
	}
	return wall.Never, false
}

// StoredWatermarks returns the watermarks as of a snapshot, and now for the wall clock. One that cannot be read
// promises nothing.
func StoredWatermarks(from *storage.Snapshot, c *catalog.Catalog, now int64) func(catalog.Input) int64 {
	return EarlierWatermarks(from, c, now, 0)
}

// EarlierWatermarks is StoredWatermarks if the clock, the sources and the tables were all so many microseconds behind.
func EarlierWatermarks(from *storage.Snapshot, c *catalog.Catalog, now, behind int64) func(catalog.Input) int64 {
	var read watermarks
	read = func(input catalog.Input) int64 {
		if input == catalog.WallClock {
			return now - behind
		}
		o := c.Object(input.Relation())
		watermark, err := storedWatermark(from, o, input.Column(), read)
		switch {
		case err != nil:
			return operator.Beginning
		case o.Kind == catalog.Source || !o.IsDerived():
			return max(watermark, operator.Beginning+behind) - behind
		}
		return watermark
	}
	return read
}

func storedWatermark(from *storage.Snapshot, o *catalog.Object, column int, read watermarks) (int64, error) {
	switch {
	case o.Kind == catalog.Source:
		return StoredWatermark(from, o.ID)
	case !o.IsDerived():
		return StoredTableWatermark(from, o.ID)
	}
	if reached, frozen, err := rejects.StoppedAt(from, o.ID, column); frozen || err != nil {
		return reached, err
	}
	env, err := EnvOf(o)
	if err != nil {
		return 0, err
	}
	published, err := publishedBy(o, env)
	if err != nil {
		return 0, err
	}
	return published[column].at(read), nil
}

// publishedBy returns the frontiers of a view's own columns.
func publishedBy(view *catalog.Object, env *expr.Env) (published map[int]*frontier, err error) {
	published = map[int]*frontier{}
	for i := 0; i < len(view.Timings) && err == nil; i++ {
		published[view.Timings[i].Column], err = newFrontier(env, view.Timings[i].Frontier)
	}
	return published, err
}
