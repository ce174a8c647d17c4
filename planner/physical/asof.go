package physical

import (
	"fmt"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
)

// Asof is an inner or left Join, with no conditions, in which a left row matches one right row at most. The last key of
// each side is not equated: of the right rows for which "left Nearest right" holds, the nearest matches. The node's
// frontier is that of both those columns. It has three slots.
type Asof struct {
	Join
	Nearest string `json:"nearest"`
}

func (l *lowering) asof(n *logical.TimeJoin, wanted []logical.Column) lowered {
	op := &Asof{Nearest: n.Nearest}
	out := l.withState(l.pairs(op, &op.Join, &n.Join, len(n.LeftKeys)-1, wanted), 3)
	if key, settles := n.Settled(); settles && l.streaming {
		return out.expiring(key.Frontier)
	}
	return out
}

func (op *Asof) describe(n *Node, c *catalog.Catalog) (settings, state string) {
	equal, compared := op.Join, [2]string{}
	for i, side := range op.Sides {
		last := len(side.Key) - 1
		equal.Sides[i].Key, compared[i] = side.Key[:last], n.Inputs[i].Columns[side.Key[last]].Name
	}
	if settings, state = equal.describe(n, c); n.Frontier != nil {
		state = "the rows that the watermark has not passed, and each key's last right row before it"
	}
	if len(equal.Sides[0].Key) == 0 {
		settings = string(op.Kind)
	}
	return strings.TrimSpace(fmt.Sprintf("%s nearest %s %s %s", settings, compared[0], op.Nearest, compared[1])), state
}
