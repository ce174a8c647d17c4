package physical

import (
	"github.com/millrace-db/millrace/catalog"
)

// Inheritance is the parts of a plan that can go on from the state of an older one, and so need not read their inputs
// from the start. Each is an operator that can give all its rows again, with everything below it.
type Inheritance struct {
	// Replaying has the top of each part, and Nodes maps every node of them to its like in the older plan.
	Replaying map[*Node]bool
	Nodes     map[*Node]*Node
}

// Inherit returns what a plan can take over from another, which may be nothing.
func (n *Node) Inherit(older *Node) Inheritance {
	likes, prints := map[uint64]*Node{}, n.Fingerprints()
	for node, fingerprint := range older.Fingerprints() {
		likes[fingerprint] = node
	}
	in, fresh := Inheritance{map[*Node]bool{}, map[*Node]*Node{}}, map[*Node]bool{}
	var search func(*Node)
	search = func(node *Node) {
		if node.CanReplay() && likes[prints[node]] != nil {
			in.Replaying[node] = true
			node.Walk(func(below *Node) { in.Nodes[below] = likes[prints[below]] })
		} else if !fresh[node] {
			fresh[node] = true
			for _, input := range node.Inputs {
				search(input)
			}
		}
	}
	search(n)
	for node := range prints {
		// A shared node cannot both go on and start again, and a lookup needs its inputs to start in order.
		scan, _ := node.Op.(*Scan)
		if fresh[node] && in.Nodes[node] != nil || scan != nil && (scan.First || scan.Relation == catalog.Rejections.ID) {
			return Inheritance{}
		}
	}
	return in
}

// CanReplay reports whether a node's state holds all that it has ever given and not retracted.
func (n *Node) CanReplay() bool {
	if n.Frontier != nil {
		return false
	}
	switch op := n.Op.(type) {
	case *Aggregate:
		return op.GivesResults()
	case *Join:
		return !op.Lookup
	case *TopN, *Window:
		return true
	}
	return false
}

// FromNowOn returns the inheritance of a plan that has no state, and no use for what its inputs have given so far.
func (n *Node) FromNowOn() Inheritance {
	in := Inheritance{Nodes: map[*Node]*Node{}}
	n.Walk(func(n *Node) {
		if scan, ok := n.Op.(*Scan); ok && scan.Relation != catalog.Rejections.ID {
			in.Nodes[n] = n
		}
	})
	return in
}

// OwnerOf returns the node whose state is in a slot, or nil.
func (n *Node) OwnerOf(slot catalog.Slot) (owner *Node) {
	n.Walk(func(n *Node) {
		if n.Slot != 0 && n.Slot <= slot && (owner == nil || owner.Slot < n.Slot) {
			owner = n
		}
	})
	return owner
}
