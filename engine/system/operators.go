package system

import (
	"math"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/planner/physical"
	"github.com/millrace-db/millrace/sql/types"
)

var operators = definition{
	name: "operators", kinds: []catalog.Kind{catalog.View, catalog.Sink}, rows: operatorRows,
	columns: []types.Column{
		column("schema", types.Text), column("relation", types.Text), column("operator", types.Text),
		column("settings", types.Text), column("state", types.Text), column("bound", types.Text),
		column("stored_bytes", types.Int8),
	},
}

// operatorRows describes the operators that have state, in the order of EXPLAIN.
func operatorRows(s Subject, o *catalog.Object) (rows [][]any, _ error) {
	root, err := physical.Decode(o.Plan)
	if err != nil {
		return nil, err
	}
	var visit func(*physical.Node, *physical.Explanation)
	visit = func(n *physical.Node, e *physical.Explanation) {
		if e.State != "" {
			bytes := s.SlotBytes(o.ID, n.Slot, slotAfter(n, root))
			rows = append(rows, []any{s.schemaOf(o), o.Name, e.Operator, e.Settings, e.State, e.Bound, bytes})
		}
		for i, input := range e.Inputs {
			visit(n.Inputs[i], input)
		}
	}
	visit(root, physical.Explain(root, s.Catalog))
	return rows, nil
}

// slotAfter returns where the slots of a node end. A node that was given none has the relation's rows.
func slotAfter(n, root *physical.Node) catalog.Slot {
	if n.Slot == catalog.RowsSlot {
		return catalog.RowsSlot + 1
	}
	end := catalog.Slot(math.MaxUint32)
	root.Walk(func(other *physical.Node) {
		if other.Slot > n.Slot {
			end = min(end, other.Slot)
		}
	})
	return end
}
