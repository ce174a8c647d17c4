package flink

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/expr"
	"github.com/millrace-db/millrace/sql/types"
	"github.com/millrace-db/millrace/sql/window"
)

// window takes only the numbering of a top-N, which is all that Flink can keep fresh.
func (t *translator) window(n *logical.Window) rows {
	below := n.Input
	for p, ok := below.(*logical.Project); ok && isPruning(p); p, ok = below.(*logical.Project) {
		below = p.Input
	}
	top, isTop := below.(*logical.Sort)
	isTop = isTop && top.Limit != nil && top.Offset == nil &&
		slices.Equal(top.Keys, n.Order) && slices.Equal(top.Partition, n.Partition)
	var numbers []logical.Column
	for _, call := range n.Calls {
		switch numbers = append(numbers, call.Output); {
		case call.Name != window.RowNumber:
			t.refuse("the window function %s", call.Name)
		case !isTop:
			t.refuseWith("Keep the first rows of each partition, as in WHERE place <= 10.", "row_number() with no bound")
		}
	}
	if !isTop {
		return rows{columns: n.Columns()}
	}
	out := t.sort(top, numbers)
	out.columns = n.Columns()
	return out
}

func isPruning(p *logical.Project) bool {
	return slices.Equal(logical.PlainColumns(p.Exprs), logical.IDsOf(p.Output))
}

// sort returns a top-N, with each row's place in some more columns.
func (t *translator) sort(n *logical.Sort, numbers []logical.Column) rows {
	in := t.node(n.Input)
	if !n.Cuts() {
		return in
	}
	limit, offset := t.count(n.Limit, "OFFSET with no LIMIT"), int64(0)
	if n.Offset != nil {
		offset = t.count(n.Offset, "")
	}
	if n.WithTies {
		t.refuseWith("Use row_number() or a plain LIMIT.", "keeping ties, as rank() and WITH TIES do,")
	}
	var partition []string
	var settled []int
	for _, c := range n.Partition {
		if partition = append(partition, t.groupable(in.names[c.ID], c)); slices.Contains(in.settled, c.ID) {
			settled = append(settled, c.ID)
		}
	}
	over := strings.TrimSpace(clause("PARTITION BY", ", ", partition) + " ORDER BY " + list(t.ordering(in, n.Keys)))
	ranked := t.step("ranked", in.columns,
		query(append(in.selecting(in.columns), as("ROW_NUMBER() OVER ("+over+")", "place")), "FROM "+in.from))
	// Flink takes a top-1 for a deduplication, and then never retracts its row. So it is asked for two rows at least,
	// and the rest is done where it cannot see.
	bound := where(fmt.Sprint("place <= ", max(limit+offset, 2)))
	from := t.step("top", nil, query([]string{"*"}, "FROM "+ranked.from, bound)).from
	if offset > 0 || limit < 2 {
		from += fmt.Sprintf(", LATERAL TABLE(mr_provided(place > %d AND place <= %d)) AS p(provided)", offset, offset+limit)
	}
	items := ranked.all()
	for _, c := range numbers {
		items = append(items, as("place", nameOf(c)))
	}
	out := t.step("kept", slices.Concat(in.columns, numbers), query(items, "FROM "+from))
	out.settled = settled
	return out
}

// count returns the value of LIMIT or OFFSET. The construct is that of having none.
func (t *translator) count(e *expr.Expr, construct string) int64 {
	if e == nil {
		t.refuse("%s", construct)
		return 0
	}
	if e.Op == expr.Constant && !e.IsNullConstant() {
		if n := batch.Fixed[int64](e.Vector())[0]; 0 <= n && n < math.MaxInt32/2 {
			return n
		}
	}
	t.refuse("a LIMIT or OFFSET that is not a number from 0 to a billion")
	return 0
}

// ordering says where NULLs go, which Flink's ranks do not ask. It breaks ties by all the other columns, so that no
// answer depends on the order in which rows come.
func (t *translator) ordering(in rows, keys []logical.SortKey) (terms []string) {
	add := func(value string, descending bool) {
		if descending {
			value += " DESC"
		}
		if !slices.Contains(terms, value) {
			terms = append(terms, value)
		}
	}
	for _, key := range keys {
		name := in.names[key.Column.ID]
		add(name+" IS NULL", key.NullsFirst)
		add(t.orderable(name, key.Column.Type), key.Descending)
	}
	for _, c := range in.columns {
		if name := in.names[c.ID]; c.Type.Kind == types.Float8 {
			add(t.ranked(name, c.Type), false)
		} else if !slices.Contains(terms, name+" DESC") {
			add(name, false)
		}
	}
	// Flink refuses an order that it can fold to constants, and it does not fold floats.
	return append(terms, total("mr_parse_float", "'0'").value)
}
