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
	return subtract(scanOf(r.New.Succession.Shadow, r.New, now), scanOf(r.Old.ID, r.Old, old), nil)
}

// SinkDifference is Difference for a sink, which stores no rows, so that its committed plan must give them again. The
// result has the new version's columns, and is sorted by those that both have.
func SinkDifference(r catalog.Replacement, committed *Node) *Node {
	s := r.New.Succession
	rows := scanOf(s.Shadow, r.New, upTo(len(r.New.Columns)))
	_, kept := s.Kept()
	return subtract(rows, reshaped(committed.Result(), s.From, rows.Columns), kept)
}

func subtract(rows, less *Node, key []int) *Node {
	return stored(over(&Union{}, rows, over(&Negate{}, less)), catalog.Layout{Form: catalog.Counted, Key: key})
}

// Understudy returns the plan that builds up the state of a sink's next version, and stores its rows if wanted.
func Understudy(sink *Node, wanted bool) *Node {
	if !wanted {
		return over(&Discard{}, sink.Result())
	}
	return stored(sink.Result(), catalog.Layout{Form: catalog.Counted})
}

// Copy returns the plan that stores, as the root of another would, rows computed from those of the committed version.
func Copy(r catalog.Replacement, root *Node) *Node {
	fills := &Project{Exprs: r.New.Succession.Fills}
	rows := &Node{Op: fills, Inputs: []*Node{scanOf(r.Old.ID, r.Old, upTo(len(r.Old.Columns)))}, Columns: root.Columns}
	copied := stored(rows, r.New.Layout)
	copied.Op.(*Store).Marked, copied.Frontier = r.New.Marked(), root.Frontier
	return copied
}

func stored(rows *Node, layout catalog.Layout) *Node {
	switch layout.Form {
	case catalog.Keyed:
		rows = over(&Exchange{Key: layout.Key}, rows)
	case catalog.Counted:
		rows = over(&Exchange{Key: upTo(len(rows.Columns))}, rows)
	}
	return over(&Store{Layout: layout}, rows)
}

// Result returns the node whose rows the plan of a sink logs.
func (n *Node) Result() *Node {
	if _, gathers := n.Inputs[0].Op.(*Exchange); gathers {
		return n.Inputs[0].Inputs[0]
	}
	return n.Inputs[0]
}

// AdmitDifference has the plan of a sink gather its changes by all their columns, if they can cancel. Rows from
// elsewhere can then be sent to the worker that would log them.
func (n *Node) AdmitDifference() {
	if log, _ := n.Op.(*Log); log != nil && !log.AppendOnly {
		n.Inputs[0] = over(&Exchange{Key: upTo(len(n.Columns))}, n.Result())
	}
}

// over returns a node that has the columns of its first input.
func over(op Operator, inputs ...*Node) *Node {
	return &Node{Op: op, Inputs: inputs, Columns: inputs[0].Columns}
}

// scanOf reads some columns of a relation, under an identifier that need not be its own.
func scanOf(id catalog.ID, relation *catalog.Object, positions []int) *Node {
	scan := &Node{Op: &Scan{Relation: id, Columns: positions}}
	for _, position := range positions {
		scan.Columns = append(scan.Columns, relation.Columns[position].Column)
	}
	return scan
}

// reshaped gives rows other columns, each from a position in theirs, or NULL if that is Gone.
func reshaped(rows *Node, from []int, columns []types.Column) *Node {
	values := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		if values[i] = expr.Null(c.Type); from[i] != catalog.Gone {
			values[i] = expr.Ref(from[i], c.Type)
		}
	}
	return &Node{Op: &Project{Exprs: values}, Inputs: []*Node{rows}, Columns: columns}
}

func upTo(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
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

// IsStateless reports whether no operator of a plan remembers anything.
func (n *Node) IsStateless() bool { return len(n.stateBelow()) == 0 }
