package logical

import (
	"slices"

	"github.com/millrace-db/millrace/sql/timegrid"
)

// Labeller is a node that gives the rows of its input, with more columns that say which window each is in.
type Labeller interface {
	Node
	// Labels returns the columns that it adds, and Reads those that it works them out from.
	Labels() []Column
	Reads() []Column
}

// Hop gives each row once for each window of a grid that holds its time. If that is NULL, so is its one window.
type Hop struct {
	Input      Node
	Time       Column
	Grid       timegrid.Grid
	Start, End Column
}

// Session gives each row the bounds of its session: the rows of its key that follow each other within Gap.
type Session struct {
	Input      Node
	Time       Column
	Keys       []Column
	Gap        int64
	Start, End Column
	// Closes holds a session back until the watermark has passed its end.
	Closes bool
}

// CountWindow numbers each Size rows of a key, in order of time.
type CountWindow struct {
	Input  Node
	Time   Column
	Keys   []Column
	Size   int64
	Number Column
	// Last is set if the input comes in order of time and a window is held back until it is full. It is the time of
	// the window's last row.
	Last *Column
}

// SessionAggregate is an Aggregate of a Session by its keys and bounds, which need not remember the rows.
type SessionAggregate struct {
	Session
	Calls []Call
}

func (n *Hop) Labels() []Column     { return []Column{n.Start, n.End} }
func (n *Session) Labels() []Column { return []Column{n.Start, n.End} }

func (n *CountWindow) Labels() []Column {
	if n.Last == nil {
		return []Column{n.Number}
	}
	return []Column{n.Number, *n.Last}
}

func (n *Hop) Reads() []Column         { return []Column{n.Time} }
func (n *Session) Reads() []Column     { return append(slices.Clip(n.Keys), n.Time) }
func (n *CountWindow) Reads() []Column { return append(slices.Clip(n.Keys), n.Time) }

func (n *Hop) Inputs() []Node         { return []Node{n.Input} }
func (n *Session) Inputs() []Node     { return []Node{n.Input} }
func (n *CountWindow) Inputs() []Node { return []Node{n.Input} }

func (n *Hop) Columns() []Column         { return slices.Concat(n.Input.Columns(), n.Labels()) }
func (n *Session) Columns() []Column     { return slices.Concat(n.Input.Columns(), n.Labels()) }
func (n *CountWindow) Columns() []Column { return slices.Concat(n.Input.Columns(), n.Labels()) }

func (n *SessionAggregate) Columns() []Column {
	return (&Aggregate{Keys: slices.Concat(n.Keys, n.Labels()), Calls: n.Calls}).Columns()
}

func (n *Hop) Rebuild(inputs []Node, _ rewriter) Node {
	return with(n, func(n *Hop) { n.Input = inputs[0] })
}

func (n *Session) Rebuild(inputs []Node, _ rewriter) Node {
	return with(n, func(n *Session) { n.Input = inputs[0] })
}

func (n *CountWindow) Rebuild(inputs []Node, _ rewriter) Node {
	return with(n, func(n *CountWindow) { n.Input = inputs[0] })
}

func (n *SessionAggregate) Rebuild(inputs []Node, f rewriter) Node {
	return with(n, func(n *SessionAggregate) { n.Input, n.Calls = inputs[0], rewriteCalls(n.Calls, f) })
}

// with returns a changed copy of a node.
func with[N any](n *N, change func(*N)) *N {
	changed := *n
	change(&changed)
	return &changed
}
