package physical

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/types"
)

// Session gives each row and then the start and end of its session. The node's frontier is that of Time. Its first slot
// holds the rows, and its second when to look at each key again.
type Session struct {
	Key  []int `json:"key"`
	Time int   `json:"time"`
	// Gap is in microseconds.
	Gap int64 `json:"gap"`
	// Closes gives each row once, when the frontier has passed the end of its session.
	Closes bool `json:"closes,omitempty"`
}

// SessionAggregate gives the key, the start, the end and the results of the calls for each session of append-only rows
// whose time is never NULL.
type SessionAggregate struct {
	Session
	Calls []Call `json:"calls"`
}

// SessionGaps returns the different gaps that a plan's sessions have, in order.
func (n *Node) SessionGaps() (gaps []int64) {
	n.Walk(func(n *Node) {
		switch op := n.Op.(type) {
		case *Session:
			gaps = append(gaps, op.Gap)
		case *SessionAggregate:
			gaps = append(gaps, op.Gap)
		}
	})
	slices.Sort(gaps)
	return slices.Compact(gaps)
}

func (l *lowering) sessionOf(n *logical.Session) (Session, lowered) {
	key := logical.IDsOf(n.Keys)
	in := l.exchange(l.lower(n.Input), key)
	return Session{in.positions(key), logical.IndexOf(in.columns, n.Time.ID), n.Gap, n.Closes}, in
}

func (l *lowering) session(n *logical.Session) lowered {
	op, in := l.sessionOf(n)
	out := newLowered(&op, slices.Concat(in.columns, n.Labels()), in)
	return l.withState(out, 2).placedAs(in.hashed).expiring(l.frontierOf(n.Input, n.Time))
}

func (l *lowering) sessionAggregate(n *logical.SessionAggregate) lowered {
	session, in := l.sessionOf(&n.Session)
	out := newLowered(&SessionAggregate{session, in.calls(n.Calls, l.streaming)}, n.Columns(), in)
	return l.withState(out, 2).placedAs([][]int{logical.IDsOf(n.Keys)}).expiring(l.frontierOf(n.Input, n.Time))
}

func (op *Session) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	in := n.Inputs[0]
	settings = fmt.Sprintf(
		"with gaps of %s on %s",
		types.Interval{Micros: op.Gap}.AppendText(nil),
		in.Columns[op.Time].Name,
	)
	if len(op.Key) > 0 {
		settings += " for each " + in.names(op.Key)
	}
	if op.Closes {
		settings += " on close"
	}
	return settings, "the rows of each session"
}

func (op *SessionAggregate) describe(n *Node, c *catalog.Catalog) (settings, state string) {
	settings, _ = op.Session.describe(n, c)
	for _, call := range slices.Backward(op.Calls) {
		settings = call.format(n.Inputs[0]) + " " + settings
	}
	return settings, "a row for each session"
}
