package physical

import (
	"cmp"
	"slices"

	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/kernel"
	"github.com/millrace-db/millrace/sql/types"
)

// DivisibleScan returns the scan under a node of a one-shot plan, if the node's rows are the same when the scan is
// run in parts, at any time and on any goroutine. That leaves out a scan that is planned to read little.
func (n *Node) DivisibleScan() *Scan {
	var exprs []*expr.Expr
	switch op := n.Op.(type) {
	case *Scan:
		if op.Object == nil || len(op.Order.Key) > 0 || op.merit(cmp.Or(op.Index, op.Object)) == uniqueMerit {
			return nil
		}
		return op
	case *Filter:
		exprs = op.Conditions
	case *Project:
		exprs = op.Exprs
	default:
		return nil
	}
	scan := n.Inputs[0].DivisibleScan()
	if scan == nil || slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Volatility() == kernel.Volatile }) {
		return nil
	}
	return scan
}

// Phases returns the partial and final aggregations that together do the work of a whole one in a one-shot plan, the
// first being the input of the second. It returns nils if n is anything else, or has a call that cannot be split.
func (n *Node) Phases() (partial, final *Node) {
	op, ok := n.Op.(*Aggregate)
	if !ok || op.Phase != Whole || op.Closes || n.Frontier != nil ||
		slices.ContainsFunc(op.Calls, op.KeepsValues) || slices.ContainsFunc(op.Calls, Call.Gathers) {
		return nil, nil
	}
	partial = &Node{
		Op:      &Aggregate{Phase: Partial, Key: op.Key, Calls: op.Calls, AppendOnly: true},
		Inputs:  n.Inputs,
		Columns: slices.Concat(n.Columns[:len(op.Key)], []types.Column{stateColumn.Column}),
	}
	merging := finalOf(Final, len(op.Key), nil)
	for _, call := range op.Calls {
		merging.Calls = append(merging.Calls, Call{Func: call.Func})
	}
	return partial, &Node{Op: merging, Inputs: []*Node{partial}, Columns: n.Columns}
}

// Gathers reports whether a call holds every row that it is given.
func (call Call) Gathers() bool {
	f, known := functions.LookupAggregate(call.Func)
	return known && f.Gathers
}
