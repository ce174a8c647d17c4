package physical

import (
	"maps"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
)

// Difference returns the plan that stores the rows of a view's next version less those of the committed one, in the
// columns that both have. Its counts can be negative.
func Difference(r catalog.Replacement) *Node {
	old, now := r.New.Succession.Kept()
	columns, all := make([]types.Column, len(now)), make([]int, len(now))
	for i, position := range now {
		columns[i], all[i] = r.New.Columns[position].Column, i
	}
	node := func(op Operator, inputs ...*Node) *Node { return &Node{Op: op, Inputs: inputs, Columns: columns} }
	both := node(&Union{},
		node(&Scan{Relation: r.New.Succession.Shadow, Columns: now}),
		node(&Negate{}, node(&Scan{Relation: r.Old.ID, Columns: old})))
	return node(&Store{Layout: catalog.Layout{Form: catalog.Counted}}, node(&Exchange{Key: all}, both))
}

// Target is where a plan is to find a relation that it reads.
type Target struct {
	ID catalog.ID
	// Columns, unless it is nil, gives the position there of each of the relation's columns.
	Columns []int
}

// Targets has the relations that are to be found elsewhere.
type Targets map[catalog.ID]Target

func (ts Targets) input(in catalog.Input) catalog.Input {
	t, ok := ts[in.Relation()]
	switch {
	case !ok:
		return in
	case t.Columns == nil:
		return catalog.InputOf(t.ID, in.Column())
	}
	return catalog.InputOf(t.ID, t.Columns[in.Column()])
}

// Frontier returns a frontier, which may be nil, over the watermarks of the targets.
func (ts Targets) Frontier(e *expr.Expr) *expr.Expr {
	if e == nil {
		return nil
	}
	return e.Replace(func(node *expr.Expr) *expr.Expr {
		if node.Op != expr.Column {
			return nil
		}
		return expr.Ref(int(ts.input(catalog.Input(node.Index))), node.Type)
	})
}

// Decode returns a stored plan, made to read the targets.
func (ts Targets) Decode(stored []byte) (*Node, error) {
	root, err := Decode(stored)
	if err != nil {
		return nil, err
	}
	root.Walk(func(n *Node) {
		n.Frontier = ts.Frontier(n.Frontier)
		scan, ok := n.Op.(*Scan)
		if !ok {
			return
		}
		for i, column := range scan.Columns {
			scan.Columns[i] = ts.input(catalog.InputOf(scan.Relation, column)).Column()
		}
		if t, moved := ts[scan.Relation]; moved {
			scan.Relation = t.ID
		}
	})
	return root, nil
}

// SameAs reports whether two plans compute the same in the same way.
func (n *Node) SameAs(other *Node) bool { return n.Fingerprints()[n] == other.Fingerprints()[other] }

// KeepsStateOf reports whether the operators below the root of a plan can go on from the state of another's.
func (n *Node) KeepsStateOf(other *Node) bool { return maps.Equal(n.stateBelow(), other.stateBelow()) }

func (n *Node) stateBelow() map[catalog.Slot]uint64 {
	kept := map[catalog.Slot]uint64{}
	for node, fingerprint := range n.Fingerprints() {
		if node != n && node.Slot != 0 {
			kept[node.Slot] = fingerprint
		}
	}
	return kept
}

// ColumnsRead returns the positions of the columns that a plan reads of a relation.
func (n *Node) ColumnsRead(relation catalog.ID) (positions []int) {
	n.Walk(func(n *Node) {
		if scan, ok := n.Op.(*Scan); ok && scan.Relation == relation {
			positions = append(positions, scan.Columns...)
		}
	})
	slices.Sort(positions)
	return slices.Compact(positions)
}

// FollowsWatermarkOf reports whether any frontier in a plan depends on a relation.
func (n *Node) FollowsWatermarkOf(relation catalog.ID) (follows bool) {
	isInput := func(e *expr.Expr) bool { return e.Op == expr.Column && catalog.Input(e.Index).Relation() == relation }
	n.Walk(func(n *Node) { follows = follows || n.Frontier != nil && n.Frontier.Contains(isInput) })
	return follows
}
