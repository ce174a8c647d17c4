package physical

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
)

// Gate shows each row according to whether the node's frontier has passed its time. Unlike other frontiers, this one
// may have passed a row before it comes.
type Gate struct {
	Time      int              `json:"time"`
	Mode      logical.GateMode `json:"mode"`
	Inclusive bool             `json:"inclusive,omitempty"`
	// Key lists the columns by whose partition the rows are placed.
	Key []int `json:"key"`
}

func (l *lowering) gate(n *logical.Gate) lowered {
	in := l.lower(n.Input)
	key := logical.IDsOf(in.columns)
	if i := slices.IndexFunc(in.hashed, logical.SetOf(in.columns).HasAll); i >= 0 {
		key = in.hashed[i]
	}
	in = l.exchange(in, key)
	op := &Gate{Time: logical.IndexOf(in.columns, n.Time.ID), Mode: n.Mode, Inclusive: n.Inclusive, Key: in.positions(key)}
	columns := slices.Concat(in.columns, n.Columns()[len(in.columns):])
	frontier := cmp.Or(n.Bound, l.frontierOf(n.Input, n.Time))
	return l.withState(newLowered(op, columns, in), 2).placedAs(in.hashed).expiring(frontier)
}

func (op *Gate) describe(n *Node, c *catalog.Catalog) (settings, state string) {
	bound, below := "its watermark", "<"
	if n.FollowsClock() {
		bound = n.Frontier.Format(func(input int) string { return inputName(catalog.Input(input), c) })
	}
	if op.Inclusive {
		below = "<="
	}
	return fmt.Sprintf("%s when %s %s %s", op.Mode, n.Inputs[0].Columns[op.Time].Name, below, bound), "the rows that wait"
}
