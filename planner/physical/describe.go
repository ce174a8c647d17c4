package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/catalog"
	"github.com/millrace-db/millrace/sql/expr"
)

func (op *Scan) describe(n *Node, c *catalog.Catalog) (settings, state string) {
	relation := op.Object
	if relation == nil {
		relation = c.Object(op.Relation)
	}
	return fmt.Sprintf("%s (%s)%s", relation, strings.Join(relation.NamesOf(op.Columns), ", "), op.format()), ""
}

func (*Writes) describe(*Node, *catalog.Catalog) (settings, state string)  { return "", "" }
func (*Union) describe(*Node, *catalog.Catalog) (settings, state string)   { return "", "" }
func (*Negate) describe(*Node, *catalog.Catalog) (settings, state string)  { return "", "" }
func (*Discard) describe(*Node, *catalog.Catalog) (settings, state string) { return "", "" }

func (op *Values) describe(*Node, *catalog.Catalog) (settings, state string) {
	return fmt.Sprintf("(rows: %d)", len(op.Rows)), ""
}

func (op *Filter) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if len(op.Conditions) == 1 {
		return n.Inputs[0].format(op.Conditions[0]), ""
	}
	return n.Inputs[0].format(expr.Test(expr.And, op.Conditions...)), ""
}

func (op *Project) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	texts := make([]string, len(op.Exprs))
	for i, e := range op.Exprs {
		if texts[i] = n.Inputs[0].format(e); texts[i] != n.Columns[i].Name {
			texts[i] += " AS " + n.Columns[i].Name
		}
	}
	return strings.Join(texts, ", "), ""
}

func (op *Exchange) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if len(op.Key) == 0 {
		return "to one worker", ""
	}
	return "by " + n.Inputs[0].names(op.Key), ""
}

func (op *Join) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	var keys, states [2]string
	for i, side := range op.Sides {
		keys[i] = n.Inputs[i].names(side.Key)
		states[i] = n.Inputs[i].names(side.Carry)
		if side.AppendOnly {
			states[i] += ", append-only"
		}
	}
	if settings = "on " + keys[0] + " = " + keys[1]; len(op.Sides[0].Key) == 0 {
		settings = "of all pairs"
	}
	if carried := op.Carried(n); len(op.Conditions) > 0 {
		pair := &Node{Columns: slices.Concat(carried[0], carried[1])}
		settings += " where " + pair.format(expr.Test(expr.And, op.Conditions...))
	}
	state = fmt.Sprintf("every left row %s; every right row %s", states[0], states[1])
	if op.Lookup {
		settings, state = "lookup "+settings, "every right row "+states[1]
	}
	return strings.TrimSpace(string(op.Kind) + " " + settings), state
}

func (op *Expand) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	calls := make([]string, len(op.Calls))
	for i, call := range op.Calls {
		name, _, _ := strings.Cut(call.Func, "(")
		calls[i] = name + n.Inputs[0].names(call.Args)
	}
	return strings.Join(calls, ", "), ""
}

func (*Share) describe(*Node, *catalog.Catalog) (settings, state string)     { return "", "" }
func (*Recursive) describe(*Node, *catalog.Catalog) (settings, state string) { return "", "" }
func (*Working) describe(*Node, *catalog.Catalog) (settings, state string)   { return "", "" }

func (op *Sort) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	return op.format(n, op.Limit, op.Offset), ""
}

func (op *TopN) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if state = "every row, in order"; op.AppendOnly && op.Limit != nil {
		state = "the leading rows"
	}
	if settings = op.format(n, op.Limit, op.Offset); op.WithTies {
		settings += " with ties"
	}
	if len(op.Partition) > 0 {
		settings += " for each " + n.Inputs[0].names(op.Partition)
	}
	if op.Numbered {
		settings += ", numbered"
	}
	return settings, state
}

func (o Ordering) format(n *Node, limit, offset *expr.Expr) string {
	var parts []string
	for i, position := range o.Key {
		text := n.Inputs[0].Columns[position].Name
		if o.Orders[i].Descending {
			text += " DESC"
		}
		parts = append(parts, text)
	}
	text := "by (" + strings.Join(parts, ", ") + ")"
	if limit != nil {
		text += " limit " + n.format(limit)
	}
	if offset != nil {
		text += " offset " + n.format(offset)
	}
	return text
}

func (op *Store) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if settings = string(op.Layout.Form); len(op.Layout.Key) > 0 {
		settings += " by " + n.names(op.Layout.Key)
	}
	return settings, "the result"
}

func (op *Log) describe(n *Node, _ *catalog.Catalog) (settings, state string) {
	if op.AppendOnly {
		settings = "append-only"
	} else if len(op.Key) > 0 {
		settings = "by " + n.names(op.Key)
	}
	return settings, "changes not yet delivered"
}

func (n *Node) format(e *expr.Expr) string {
	return e.Format(func(position int) string { return n.Columns[position].Name })
}

func (n *Node) names(positions []int) string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = n.Columns[position].Name
	}
	return "(" + strings.Join(names, ", ") + ")"
}
