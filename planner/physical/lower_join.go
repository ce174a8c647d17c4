package physical

import (
	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

func (l *lowering) join(n *logical.Join, wanted []logical.Column) lowered {
	var frontier *expr.Expr
	if keys := l.timedKeys(n); len(keys) > 0 {
		first, moved := keys[0].Place, *n
		moved.LeftKeys, moved.RightKeys = toFront(n.LeftKeys, first), toFront(n.RightKeys, first)
		n, moved.NullSafe, frontier = &moved, toFront(n.NullSafe, first), keys[0].Frontier
	}
	op := &Join{}
	return l.withState(l.pairs(op, op, n, len(n.LeftKeys), wanted), 2).expiring(frontier)
}

func (l *lowering) timedKeys(n *logical.Join) []logical.TimedKey {
	if !l.streaming {
		return nil
	}
	return n.TimedKeys()
}

// pairs fills in the settings of a join and returns the node of an operator that has them. The inputs are placed by
// the first few keys.
func (l *lowering) pairs(op Operator, settings *Join, n *logical.Join, equal int, wanted []logical.Column) lowered {
	settings.Kind, settings.NullSafe = n.Kind, n.NullSafe
	read := logical.SetOf(wanted)
	for _, c := range n.Conditions {
		read.AddRead(c)
	}
	var inputs []lowered
	var pair lowered
	for side, input := range n.Inputs() {
		key := logical.PlainColumns(n.Keys(side))
		in := l.exchange(l.lower(input), key[:equal])
		carry, carried := in.among(read)
		settings.Sides[side] = JoinSide{Key: in.positions(key), Carry: carry, AppendOnly: l.appendOnly(input)}
		inputs, pair.columns = append(inputs, in), append(pair.columns, carried...)
		// A padded row is not where its NULL key would put it.
		if !settings.Tracks(1 - side) {
			pair.hashed = append(pair.hashed, key[:equal])
		}
	}
	settings.Conditions, pair.columns = pair.positional(n.Conditions), append(pair.columns, n.Matched)
	settings.Columns = pair.positions(logical.IDsOf(wanted))
	return newLowered(op, wanted, inputs...).placedAs(pair.hashed)
}

func (l *lowering) timeJoin(n *logical.TimeJoin, wanted []logical.Column) lowered {
	if n.Nearest != "" {
		return l.asof(n, wanted)
	}
	op := &Join{Lookup: true}
	out := l.pairs(op, op, &n.Join, len(n.LeftKeys), wanted)
	out.Inputs[1].Walk(func(n *Node) {
		if scan, ok := n.Op.(*Scan); ok {
			scan.First = true
		}
	})
	return l.withState(out, 2)
}

// LookedUp returns the relations that a plan's lookup joins read.
func LookedUp(root *Node) (relations []catalog.ID) {
	root.Walk(func(n *Node) {
		if scan, ok := n.Op.(*Scan); ok && scan.First {
			relations = append(relations, scan.Relation)
		}
	})
	return relations
}
