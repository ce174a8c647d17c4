package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/connectors/flink/script"
	"github.com/millrace-db/millrace/planner/logical"
)

// Remote gives what a job on Flink has sent back, which comes in through its first input. It logs the changes to each
// of the others until they have been relayed to that job.
type Remote struct {
	Script script.Script `json:"script"`
}

func (*Remote) describe(*Node, *catalog.Catalog) (settings, state string) { return "on Flink", "" }

// RelaySlot returns where a Remote node logs one of its inputs.
func (n *Node) RelaySlot(port int) catalog.Slot { return n.Slot + catalog.Slot(port-1) }

// Remote returns the node of a plan that is one, or nil.
func (n *Node) Remote() (found *Node) {
	n.Walk(func(n *Node) {
		if _, ok := n.Op.(*Remote); ok {
			found = n
		}
	})
	return found
}

func (l *lowering) remote(n *logical.Remote) lowered {
	inputs := []lowered{newLowered(&Writes{}, n.Output)}
	for _, scan := range n.Relayed {
		inputs = append(inputs, l.lower(scan))
	}
	return l.withState(newLowered(&Remote{n.Script}, n.Output, inputs...), catalog.Slot(len(n.Relayed)))
}
