package physical

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// OneShot returns the plan that answers an optimized query once.
func OneShot(q logical.Query) *Node {
	l := &lowering{}
	return l.arrange(l.lower(q.Root), q.Columns).Node
}

// lowering turns logical nodes into physical ones.
type lowering struct {
	// streaming plans run on many workers, keep state and meet retractions. One-shot plans do none of it.
	streaming bool
	slots     catalog.Slot
	shares    map[*logical.Definition]lowered
}

// lowered is a physical node with what lowering must know of its output.
type lowered struct {
	*Node
	columns []logical.Column
	// hashed lists keys by whose partition the rows are already placed.
	hashed [][]int
}

func newLowered(op Operator, columns []logical.Column, inputs ...lowered) lowered {
	n := &Node{Op: op, Columns: make([]types.Column, len(columns))}
	for i, c := range columns {
		n.Columns[i] = c.Column
	}
	for _, input := range inputs {
		n.Inputs = append(n.Inputs, input.Node)
	}
	return lowered{Node: n, columns: columns}
}

func (in lowered) placedAs(hashed [][]int) lowered {
	in.hashed = hashed
	return in
}

func (in lowered) positions(ids []int) []int {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = logical.IndexOf(in.columns, id)
	}
	return positions
}

func (in lowered) positional(exprs []*expr.Expr) []*expr.Expr {
	return logical.MapExprs(exprs, func(e *expr.Expr) *expr.Expr { return logical.Positional(e, in.columns) })
}

func (l *lowering) withState(out lowered, slots catalog.Slot) lowered {
	out.Slot = catalog.FirstOperatorSlot + l.slots
	l.slots += slots
	return out
}

func (l *lowering) appendOnly(n logical.Node) bool { return !l.streaming || logical.AppendOnly(n) }

// lower returns a node with the columns of n, in any order.
func (l *lowering) lower(n logical.Node) lowered {
	switch n := n.(type) {
	case *logical.Scan:
		return newLowered(&Scan{Relation: n.Relation.ID, Object: n.Relation, Columns: n.Ordinals}, n.Output)
	case *logical.Values:
		return l.withState(newLowered(&Values{n.Rows}, n.Output), 1)
	case *logical.Filter:
		return l.filter(n, n.Columns())
	case *logical.Project:
		return l.project(n)
	case *logical.Join:
		return l.join(n, n.Columns())
	case *logical.Aggregate:
		return l.aggregate(n)
	case *logical.Union:
		inputs := make([]lowered, len(n.Branches))
		for i, branch := range n.Branches {
			inputs[i] = l.arrange(l.lower(branch), n.Sources[i])
		}
		return newLowered(&Union{}, n.Output, inputs...)
	case *logical.Sort:
		return l.sort(n)
	case *logical.Window:
		return l.window(n)
	case *logical.Expand:
		return l.expand(n, n.Columns())
	case *logical.Hop:
		return l.hop(l.lower(n.Input), n, n.Columns())
	case *logical.Session:
		return l.session(n)
	case *logical.SessionAggregate:
		return l.sessionAggregate(n)
	case *logical.CountWindow:
		return l.countWindow(n)
	case *logical.Gate:
		return l.gate(n)
	case *logical.TimeJoin:
		return l.timeJoin(n, n.Columns())
	case *logical.Ref:
		return l.ref(n)
	case *logical.Remote:
		return l.remote(n)
	case *logical.Recursive:
		base, step := l.arrange(l.lower(n.Base), n.Sources[0]), l.arrange(l.lower(n.Step), n.Sources[1])
		return newLowered(&Recursive{n.Table, n.Distinct}, n.Output, base, step)
	case *logical.Working:
		return newLowered(&Working{n.Table}, n.Output)
	}
	panic(fmt.Sprintf("cannot lower a %T", n))
}

// arrange returns exactly the given columns of in, in order.
func (l *lowering) arrange(in lowered, columns []logical.Column) lowered {
	ids := logical.IDsOf(columns)
	if slices.Equal(ids, logical.IDsOf(in.columns)) {
		return in
	}
	exprs := make([]*expr.Expr, len(columns))
	for i, position := range in.positions(ids) {
		exprs[i] = expr.Ref(position, columns[i].Type)
	}
	out := newLowered(&Project{exprs}, columns, in).placedAs(in.hashed)
	if below, ok := in.Op.(*Project); ok && allDiffer(ids) {
		out.Op = &Project{logical.MapExprs(exprs, func(e *expr.Expr) *expr.Expr { return below.Exprs[e.Index] })}
		out.Inputs = in.Inputs
	}
	return out
}

func (l *lowering) filter(n *logical.Filter, wanted []logical.Column) lowered {
	if join, ok := n.Input.(*logical.Join); ok && l.streaming && join.Kind == logical.Inner {
		// A join tests a pair before it copies the columns that the test does not read.
		testing := *join
		testing.Conditions = slices.Concat(join.Conditions, n.Conditions)
		return l.join(&testing, wanted)
	}
	in := l.lower(n.Input)
	op := &Filter{Conditions: in.positional(n.Conditions), Columns: in.positions(logical.IDsOf(wanted))}
	return newLowered(op, wanted, in).placedAs(in.hashed)
}

func (l *lowering) project(n *logical.Project) lowered {
	from, to := logical.PlainColumns(n.Exprs), logical.IDsOf(n.Output)
	// These operators copy their output, so it pays to tell them which columns are wanted.
	if slices.Equal(from, to) {
		switch input := n.Input.(type) {
		case *logical.Filter:
			return l.filter(input, n.Output)
		case *logical.Join:
			return l.join(input, n.Output)
		case *logical.TimeJoin:
			return l.timeJoin(input, n.Output)
		case *logical.Hop:
			return l.arrange(l.hop(l.lower(input.Input), input, n.Output), n.Output)
		case *logical.Expand:
			return l.arrange(l.expand(input, n.Output), n.Output)
		}
	}
	in := l.lower(n.Input)
	hashed := logical.Translate(in.hashed, from, to)
	if !slices.Contains(from, -1) && len(from) == len(in.columns) && allDiffer(from) {
		// Only the names change.
		renamed := make([]logical.Column, len(from))
		for i, position := range in.positions(from) {
			renamed[position], in.Columns[position] = n.Output[i], n.Output[i].Column
		}
		return lowered{in.Node, renamed, hashed}
	}
	return newLowered(&Project{in.positional(n.Exprs)}, n.Output, in).placedAs(hashed)
}

func allDiffer(ids []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(ids)))) == len(ids)
}

// exchange places the rows by the partition of a key, unless they are there already.
func (l *lowering) exchange(in lowered, key []int) lowered {
	if !l.streaming || in.isHashedBy(key) {
		return in
	}
	return newLowered(&Exchange{in.positions(key)}, in.columns, in).placedAs([][]int{key})
}

func (in lowered) isHashedBy(key []int) bool {
	return slices.ContainsFunc(in.hashed, func(hashed []int) bool { return slices.Equal(hashed, key) })
}

func (l *lowering) ref(n *logical.Ref) lowered {
	share, ok := l.shares[n.Definition]
	if !ok {
		in := l.lower(n.Definition.Root)
		share = newLowered(&Share{}, in.columns, in).placedAs(in.hashed)
		if l.shares == nil {
			l.shares = map[*logical.Definition]lowered{}
		}
		l.shares[n.Definition] = share
	}
	hashed := logical.Translate(share.hashed, logical.IDsOf(n.Sources), logical.IDsOf(n.Output))
	return newLowered(&Project{share.positional(logical.Refs(n.Sources))}, n.Output, share).placedAs(hashed)
}

func (l *lowering) expand(n *logical.Expand, wanted []logical.Column) lowered {
	in, op := l.lower(n.Input), &Expand{Ordinality: n.Ordinality != nil}
	var carried []logical.Column
	op.Carry, carried = in.among(logical.SetOf(wanted))
	for _, call := range n.Calls {
		op.Calls = append(op.Calls, SetCall{call.Func.Signature, in.positions(logical.PlainColumns(call.Args))})
	}
	return newLowered(op, slices.Concat(carried, n.Columns()[len(n.Input.Columns()):]), in).placedAs(in.hashed)
}

// among returns the columns that are in a set, and their positions.
func (in lowered) among(set logical.ColumnSet) (positions []int, columns []logical.Column) {
	for position, c := range in.columns {
		if set[c.ID] {
			positions, columns = append(positions, position), append(columns, c)
		}
	}
	return positions, columns
}

func (l *lowering) sort(n *logical.Sort) lowered {
	in := l.lower(n.Input)
	if !l.streaming && len(n.Partition) == 0 && !n.WithTies {
		return newLowered(&Sort{Ordering: in.ordering(n.Keys), Limit: n.Limit, Offset: n.Offset}, in.columns, in)
	}
	if !n.Cuts() {
		return in
	}
	keys, frontier := l.timeFirst(n.Input, n.Partition)
	partition := logical.IDsOf(keys)
	in = l.exchange(in, partition)
	op := &TopN{
		Partition: in.positions(partition), Ordering: in.ordering(n.Keys),
		Limit: n.Limit, Offset: n.Offset, WithTies: n.WithTies, AppendOnly: l.appendOnly(n.Input),
	}
	op.Bundled = op.AppendOnly && !n.WithTies && isBetween(n.Limit, 1, maxBundled) &&
		(n.Offset == nil || isBetween(n.Offset, 0, maxBundled))
	return l.withState(newLowered(op, in.columns, in), 1).placedAs(in.hashed).expiring(frontier)
}

// maxBundled is the limit up to which it pays to rewrite all of a partition's rows when one of them changes.
const maxBundled = 100

func isBetween(e *expr.Expr, low, high int64) bool {
	if e == nil || e.Op != expr.Constant || e.Vector().IsNull(0) {
		return false
	}
	value := batch.Fixed[int64](e.Vector())[0]
	return low <= value && value <= high
}

func (in lowered) ordering(keys []logical.SortKey) (o Ordering) {
	for _, key := range keys {
		o.Key, o.Orders = append(o.Key, logical.IndexOf(in.columns, key.Column.ID)), append(o.Orders, key.Order)
	}
	return o
}
