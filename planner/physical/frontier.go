package physical

import (
	"slices"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

// frontierOf returns that of a column of n, or nil if it has none or the plan runs only once.
func (l *lowering) frontierOf(n logical.Node, column logical.Column) *expr.Expr {
	if !l.streaming {
		return nil
	}
	t, _ := logical.TimingOf(logical.Timings(n), column.ID)
	return t.Frontier
}

// timeFirst returns keys over n with the one that closes them in front, if there is one, and its frontier. State
// is then stored in order of time, and all that has expired can be cut off at once.
func (l *lowering) timeFirst(n logical.Node, keys []logical.Column) ([]logical.Column, *expr.Expr) {
	if !l.streaming {
		return keys, nil
	}
	t, ok := logical.ClosingAmong(n, keys)
	if !ok {
		return keys, nil
	}
	return toFront(keys, logical.IndexOf(keys, t.Column)), t.Frontier
}

func toFront[T any](items []T, i int) []T { return slices.Concat(items[i:i+1], items[:i], items[i+1:]) }

func (in lowered) expiring(frontier *expr.Expr) lowered {
	in.Frontier = frontier
	return in
}

// Timings returns the columns of an optimized query that have a watermark, by position.
func Timings(q logical.Query) (timings []catalog.Timing) {
	all := logical.Timings(q.Root)
	for position, c := range q.Columns {
		if t, ok := logical.TimingOf(all, c.ID); ok {
			t.Column = position
			timings = append(timings, t.Timing)
		}
	}
	return timings
}

// Closes reports whether a node holds rows back until a watermark has passed them.
func (n *Node) Closes() bool {
	switch op := n.Op.(type) {
	case *Aggregate:
		return op.Closes
	case *Session:
		return op.Closes
	case *SessionAggregate:
		return op.Closes
	case *Gate:
		return !n.FollowsClock()
	}
	return false
}

// FollowsClock reports whether a node's frontier moves with the wall clock, and not with a watermark.
func (n *Node) FollowsClock() bool {
	return n.Frontier != nil && n.Frontier.Contains(func(e *expr.Expr) bool {
		return e.Op == expr.Column && catalog.Input(e.Index) == catalog.WallClock
	})
}

// IsHistoric reports whether what a plan holds depends on when its inputs changed, and not only on what they hold.
func IsHistoric(root *Node) (historic bool) {
	root.Walk(func(n *Node) { historic = historic || n.Closes() })
	return historic || LookedUp(root) != nil
}

func inputName(input catalog.Input, c *catalog.Catalog) string {
	if input == catalog.WallClock {
		return "now()"
	}
	o := c.Object(input.Relation())
	return o.Name + "." + o.Columns[input.Column()].Name
}
