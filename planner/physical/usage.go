package physical

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/millrace-db/millrace/catalog"
)

// Usage is what a node has done and holds, on all workers together.
type Usage struct {
	// Rows counts the changes that it has given, retractions included.
	Rows int64 `json:"rows"`
	// Time is that spent in the node itself, and not in those that it gives its rows to.
	Time        time.Duration `json:"nanoseconds,omitempty"`
	MemoryBytes int64         `json:"memory_bytes,omitempty"`
	StoredBytes int64         `json:"stored_bytes,omitempty"`
}

// Profile has the usage of the nodes of a plan that have run.
type Profile map[*Node]*Usage

// Of returns a node's entry, which it adds if there is none.
func (p Profile) Of(n *Node) *Usage {
	if p[n] == nil {
		p[n] = &Usage{}
	}
	return p[n]
}

func (u *Usage) String() string {
	parts := []string{fmt.Sprint("rows: ", u.Rows)}
	if u.Time > 0 {
		parts = append(parts, fmt.Sprintf("time: %.3f ms", u.Time.Seconds()*1000))
	}
	if u.MemoryBytes > 0 {
		parts = append(parts, "memory: "+humanize.IBytes(uint64(u.MemoryBytes)))
	}
	if u.StoredBytes > 0 {
		parts = append(parts, "stored: "+humanize.IBytes(uint64(u.StoredBytes)))
	}
	return strings.Join(parts, ", ")
}

// Annotate adds a profile to the explanation of a plan.
func (e *Explanation) Annotate(n *Node, p Profile) {
	e.Usage = p[n]
	for i, input := range e.Inputs {
		input.Annotate(n.Inputs[i], p)
	}
}

// SlotsOf returns the range of slots that hold the state of a node in a plan. The root's are the relation's rows.
func (n *Node) SlotsOf(node *Node) (first, end catalog.Slot) {
	switch {
	case node == n:
		return catalog.RowsSlot, catalog.RowsSlot + 1
	case node.Slot == 0:
		return 0, 0
	}
	end = math.MaxUint32
	n.Walk(func(other *Node) {
		if other.Slot > node.Slot {
			end = min(end, other.Slot)
		}
	})
	return node.Slot, end
}
