package physical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
)

// Index gives an index the columns of its relation, and returns the plan that keeps it. Its Layout must hold
// the declared columns, and is completed with the relation's own key.
func Index(index, relation *catalog.Object) *Node {
	layout := &index.Layout
	if layout.Form = catalog.Counted; relation.Layout.Form == catalog.Keyed {
		layout.Form = catalog.Keyed
		extendKey(layout, relation.Layout.Key)
	}
	var ids logical.IDs
	var q logical.Query
	for _, c := range relation.Columns {
		index.Columns = append(index.Columns, catalog.Column{Column: c.Column, NotNull: c.NotNull, Hidden: c.Hidden})
		q.Columns = append(q.Columns, ids.New(c.Name, c.Type))
	}
	l := &lowering{streaming: true}
	return l.store(newLowered(&Scan{Relation: relation.ID, Columns: allPositions(q)}, q.Columns), q, index).Node
}

// Access is how a one-shot scan reads its relation. The zero value reads all of it in stored order.
type Access struct {
	// Index, unless it is nil, is read in place of the relation.
	Index *catalog.Object
	Range *KeyRange
	// Order is what a Sort above relies on, over the scan's columns. Backward says how it comes about.
	Order    Ordering
	Backward bool
	// Exact says that the range has just the rows that the filter above passes, unless a parameter is NULL.
	Exact bool
}

func (a Access) format() (text string) {
	if a.Index != nil {
		text = " using " + a.Index.String()
	}
	switch {
	case a.Range == nil:
	case a.Range.Low == nil && a.Range.High == nil:
		text += " by key lookup"
	default:
		text += " by key range"
	}
	switch {
	case a.Backward:
		text += " in reverse order"
	case len(a.Order.Key) > 0:
		text += " in order"
	}
	return text
}

// ChooseAccess gives each scan of a one-shot plan the best of its relation's stored order and indexes, for
// the filter above it and for an ORDER BY ... LIMIT above that.
func ChooseAccess(root *Node, c *catalog.Catalog) {
	root.Walk(func(n *Node) {
		switch op := n.Op.(type) {
		case *Filter:
			if scan, ok := n.Inputs[0].Op.(*Scan); ok {
				scan.Access = bestAccess(scan, c, op.Conditions, Ordering{})
				scan.Exact = scan.isExactFor(op.Conditions)
			}
		case *Sort:
			if scan, conditions, wanted := scanUnder(n.Inputs[0], op.Ordering); scan != nil && op.Limit != nil {
				scan.Access = bestAccess(scan, c, conditions, wanted)
				op.Presorted = len(scan.Order.Key)
			}
		}
	})
}

// scanUnder finds the scan whose rows reach n in order, if there is one. It also returns the conditions on
// the scan, and the leading part of an ordering of n that is over the scan's own columns.
func scanUnder(n *Node, o Ordering) (_ *Scan, conditions []*expr.Expr, _ Ordering) {
	for ; ; n = n.Inputs[0] {
		switch op := n.Op.(type) {
		case *Scan:
			return op, conditions, o
		case *Filter:
			conditions, o = op.Conditions, o.through(op.Columns)
		case *Project:
			if conditions != nil {
				return nil, nil, o
			}
			o = o.through(logical.PlainColumns(op.Exprs))
		default:
			return nil, nil, o
		}
	}
}

// through returns the ordering over a node's input, given where each column comes from. It ends before the
// first column that is computed, and so comes from −1.
func (o Ordering) through(sources []int) (below Ordering) {
	for i, position := range o.Key {
		if sources[position] < 0 {
			break
		}
		below.Key, below.Orders = append(below.Key, sources[position]), append(below.Orders, o.Orders[i])
	}
	return below
}

func bestAccess(scan *Scan, c *catalog.Catalog, conditions []*expr.Expr, wanted Ordering) Access {
	best := accessBy(scan, scan.Object, conditions, wanted)
	for _, index := range c.Indexes(scan.Object) {
		if a := accessBy(scan, index, conditions, wanted); a.merit(index) > best.merit(scan.Object) {
			best = a
		}
	}
	return best
}

// accessBy returns what the layout of a store, the relation or one of its indexes, can do for a scan.
func accessBy(scan *Scan, store *catalog.Object, conditions []*expr.Expr, wanted Ordering) Access {
	a := Access{Range: keyRange(scan, store.Layout.Key, conditions)}
	if store != scan.Object {
		a.Index = store
	}
	for _, backward := range []bool{false, true} {
		if n := orderedKeys(scan, store, a.Range.pinned(), wanted, backward); n > len(a.Order.Key) {
			a.Order, a.Backward = Ordering{wanted.Key[:n], wanted.Orders[:n]}, backward
		}
	}
	return a
}

// orderedKeys returns how many leading keys of an ordering hold when a store is read in one direction, with
// its first few columns pinned to one value each.
func orderedKeys(scan *Scan, store *catalog.Object, pinned int, wanted Ordering, backward bool) (count int) {
	layout, next := store.Layout, pinned
	for i, position := range wanted.Key {
		ordinal := scan.Columns[position]
		if slices.Contains(layout.Key[:next], ordinal) {
			continue
		}
		if next == len(layout.Key) || layout.Key[next] != ordinal {
			break
		}
		stored, order := layout.Order(next), wanted.Orders[i]
		if backward {
			stored = batch.Order{Descending: !stored.Descending, NullsFirst: !stored.NullsFirst}
		}
		if stored.Descending != order.Descending || stored != order && !store.Columns[ordinal].NotNull {
			break
		}
		next, count = next+1, i+1
	}
	return count
}

// With no statistics, what an access offers is ranked by how little it usually reads: stopping at the
// limit is better than one bound, and worse than two.
const (
	boundMerit  = 2
	orderMerit  = 3
	equalMerit  = 8
	uniqueMerit = 1 << 10
)

func (a Access) merit(store *catalog.Object) (merit int) {
	if len(a.Order.Key) > 0 {
		merit = orderMerit
	}
	if a.Range == nil {
		return merit
	}
	equal := len(a.Range.Equal)
	if store.Layout.Form == catalog.Keyed && equal == len(store.Layout.Key) ||
		store.Indexing != nil && store.Indexing.Unique && equal >= len(store.Indexing.Columns) {
		return uniqueMerit
	}
	for _, bound := range []*expr.Expr{a.Range.Low, a.Range.High} {
		if bound != nil {
			merit += boundMerit
		}
	}
	return merit + equalMerit*equal
}

// Unaided returns a plan that gives what a scan promises without its Access, for when the stored rows that
// it was chosen for are not the ones to read.
func (op *Scan) Unaided() *Node {
	n := &Node{Op: &Scan{Relation: op.Relation, Columns: op.Columns, Object: op.Object}}
	for _, ordinal := range op.Columns {
		n.Columns = append(n.Columns, op.Object.Columns[ordinal].Column)
	}
	if len(op.Order.Key) == 0 {
		return n
	}
	return &Node{Op: &Sort{Ordering: op.Order}, Inputs: []*Node{n}, Columns: n.Columns}
}
