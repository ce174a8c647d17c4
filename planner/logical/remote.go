package logical

import "github.com/millrace-db/millrace/connectors/flink/script"

// Remote gives the rows of a query that runs on another engine. Only the root of an optimized plan is one. It has no
// watermark, since its changes come back some time after those of its inputs.
type Remote struct {
	// Query is what the script computes, and Output those of its columns that come back.
	Query  Node
	Output []Column
	Script script.Script
	// Relayed lists the scans whose changes are sent there, by port.
	Relayed []Node
}

func (n *Remote) Columns() []Column { return n.Output }
func (n *Remote) Inputs() []Node    { return n.Relayed }

func (n *Remote) Rebuild(inputs []Node, _ rewriter) Node {
	return with(n, func(n *Remote) { n.Relayed = inputs })
}
