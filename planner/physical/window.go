package physical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
)

// Window gives each row and the results of its calls.
type Window struct {
	Partition []int `json:"partition,omitempty"`
	Ordering
}

func (l *lowering) window(n *logical.Window) lowered {
	partition := logical.IDsOf(n.Partition)
	in := l.exchange(l.lower(n.Input), partition)
	op := &Window{Partition: in.positions(partition), Ordering: in.ordering(n.Order)}
	columns := slices.Concat(in.columns, n.Columns()[len(n.Input.Columns()):])
	return l.withState(newLowered(op, columns, in), 1).placedAs(in.hashed)
}

func (op *Window) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	return op.format(n, nil, nil), "every row, in order"
}
