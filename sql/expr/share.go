package expr

import (
	"hash/maphash"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// common is a subexpression that a program has more than once. Each occurrence is still evaluated only where it stands,
// for the rows that reach it, but takes its values from the last if that covered those rows. Computing it beforehand
// would let it fail on rows that CASE keeps from it.
type common struct {
	expr        *Expr
	occurrences int
	// value belongs to some rows of the current batch, whose failures have been reported.
	value *batch.Vector
	rows  []int32
}

func (c *common) reuse(evaluate evaluator) evaluator {
	var places []int32
	return func(r *rows) *batch.Vector {
		wanted := r.origins()
		if c.value != nil && len(c.rows) == r.total {
			return pick(c.value, wanted)
		}
		if places = locate(places[:0], wanted, c.rows); c.value != nil && len(places) == len(wanted) {
			return pick(c.value, places)
		}
		c.value, c.rows = r.eval(evaluate), wanted
		return c.value
	}
}

// locate appends where each wanted row is among the known, up to the first that is not. Both ascend.
func locate(places, wanted, known []int32) []int32 {
	at := 0
	for _, row := range wanted {
		for at < len(known) && known[at] < row {
			at++
		}
		if at == len(known) || known[at] != row {
			break
		}
		places = append(places, int32(at))
	}
	return places
}

// census counts the occurrences of the subexpressions that depend on nothing but the row.
type census struct {
	byHash map[uint64]*common
	byNode map[*Expr]*common
}

var censusSeed = maphash.MakeSeed()

// count returns a hash of e, and whether e is volatile or reads the value of a Let around it.
func (c *census) count(e *Expr) (hash uint64, volatile, bound bool) {
	// A lenient condition forgets its failures, so others could not rely on it to report them.
	if e.Op == Lenient {
		return 0, true, false
	}
	f := e.Function()
	volatile, bound = f != nil && f.Volatility == kernel.Volatile, e.Op == Bound
	hash = maphash.Bytes(censusSeed, e.Value) ^ maphash.Comparable(censusSeed, label{e.Op, e.Type, e.Index, e.Func})
	for i, arg := range e.Args {
		argHash, argVolatile, argBound := c.count(arg)
		hash = maphash.Comparable(censusSeed, [2]uint64{hash, argHash})
		volatile, bound = volatile || argVolatile, bound || argBound && (e.Op != Let || i == 0)
	}
	if len(e.Args) > 0 && !volatile && !bound {
		c.note(e, hash)
	}
	return hash, volatile, bound
}

// label is what tells nodes apart, besides their values and arguments.
type label struct {
	op       Op
	result   types.Type
	index    int
	function string
}

func (c *census) note(e *Expr, hash uint64) {
	if c.byHash == nil {
		c.byHash, c.byNode = map[uint64]*common{}, map[*Expr]*common{}
	}
	if c.byHash[hash] == nil {
		c.byHash[hash] = &common{expr: e}
	}
	if same := c.byHash[hash]; same.expr == e || same.expr.Equal(e) {
		same.occurrences++
		c.byNode[e] = same
	}
}

// findCommon returns, for each node that is written more than once, what its occurrences share.
func findCommon(exprs []*Expr) map[*Expr]*common {
	var c census
	for _, e := range exprs {
		if !e.IsLeaf() {
			c.count(e)
		}
	}
	for e, same := range c.byNode {
		if same.occurrences == 1 {
			delete(c.byNode, e)
		}
	}
	return c.byNode
}
