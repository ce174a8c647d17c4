package flink

import (
	"fmt"
	"slices"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/types"
)

// grouping is the parts of a query with GROUP BY.
type grouping struct {
	from string
	// keys are what rows are grouped by, and items the select list but for the calls.
	keys, items []string
}

func (t *translator) aggregate(n *logical.Aggregate) rows {
	in := t.node(n.Input)
	g, window := grouping{from: in.from}, lineage{}
	if n.Closes {
		g, window = t.closing(n, in)
	}
	isJoin := func(n logical.Node) bool { _, ok := n.(*logical.Join); return ok }
	if window.grid == nil && len(in.columns) > 0 && logical.Contains(n.Input, isJoin) {
		g.from = fenced(in.from, in.names[in.columns[0].ID])
	}
	var settled []int
	for _, key := range n.Keys {
		if edge, ok := in.lineageOf(key.ID); ok && window.grid != nil && edge.isOf(window) {
			g.items, settled = append(g.items, as(t.edgeOf(edge), nameOf(key))), append(settled, key.ID)
			continue
		}
		if slices.Contains(in.settled, key.ID) {
			settled = append(settled, key.ID)
		}
		g.add(t.groupable(in.names[key.ID], key), key)
	}
	out := t.group(in, g, n.Calls, n.Columns())
	out.settled = settled
	return out
}

// fenced returns the rows of a view, given any of its columns, in a way that keeps a grouping from being pushed into
// them. Flink does that to the sides of a join, and then takes a side with nothing to group by to have a row.
func fenced(view, column string) string {
	return fmt.Sprintf("%s, LATERAL TABLE(mr_once(%s)) AS f(fence)", view, column)
}

func (g *grouping) add(value string, key logical.Column) {
	g.keys, g.items = append(g.keys, value), append(g.items, as(value, nameOf(key)))
}

// groupable is equatable for values of one column, which need nothing done if none has two spellings.
func (t *translator) groupable(value string, c logical.Column) string {
	switch {
	case !c.NeedsElection():
		return value
	case c.Type.Kind == types.Float8: // It must stay a float, since a key is also a result.
		return total("mr_same_float", value).value
	}
	return t.equatable(value, c.Type)
}

// group has Flink add up its rows, and then works out each call's result from the sums.
func (t *translator) group(in rows, g grouping, calls []logical.Call, columns []logical.Column) rows {
	keys := columns[:len(columns)-len(calls)]
	sums, results := summary{translator: t, in: in}, make([]term, len(calls))
	for i, call := range calls {
		results[i] = sums.result(call)
	}
	if len(columns) == 0 {
		return rows{from: t.unit()}
	}
	groups := t.step("aggregate", keys,
		query(append(g.items, sums.items...), "FROM "+g.from, clause("GROUP BY", ", ", g.keys)))
	if g.keys == nil {
		// Flink gives no row for no input.
		groups = t.step("whole", nil, query([]string{"r.*"}, "FROM "+t.unit(), "LEFT JOIN "+groups.from+" AS r ON TRUE"))
	}
	if len(calls) == 0 {
		return groups
	}
	items, failures := groups.all(), make([]string, len(calls))
	for i, call := range calls {
		if call.Func.Counts && g.keys == nil {
			results[i].value = fmt.Sprintf("COALESCE(%s, %s)", results[i].value, bigint(0))
		}
		items, failures[i] = append(items, as(results[i].value, nameOf(call.Output))), results[i].failure
	}
	groups.carried = sums.names
	return t.step("results", columns, query(items, "FROM "+t.sift(groups, firstOf(failures...)).from))
}

// summary gathers the aggregates of Flink's that some calls need.
type summary struct {
	*translator
	in rows
	// Each of calls is in items, under one of names.
	calls, items, names []string
}

// of returns the column that has an aggregate of a value, over the rows that a call takes.
func (s *summary) of(call logical.Call, function, value string) string {
	if call.Distinct && function != "MIN" && function != "MAX" {
		value = "DISTINCT " + value
	}
	sql := function + "(" + value + ")"
	if call.Filter != nil {
		sql += " FILTER (WHERE " + s.scope(s.in).term(call.Filter).value + ")"
	}
	i := slices.Index(s.calls, sql)
	if i < 0 {
		i, s.calls, s.names = len(s.calls), append(s.calls, sql), append(s.names, fmt.Sprint("a", len(s.calls)+1))
		s.items = append(s.items, as(sql, s.names[i]))
	}
	return s.names[i]
}

func (s *summary) result(call logical.Call) term {
	if call.Func.Name == "count" && len(call.Args) == 0 {
		return term{value: s.of(call, "COUNT", "*")}
	}
	if len(call.Args) != 1 {
		s.refuse("the aggregate %s", call.Func.Name)
		return term{}
	}
	value, of := s.scope(s.in).term(call.Args[0]).value, call.Args[0].Type
	distinct := value
	if call.Distinct {
		distinct = s.groupable(value, logical.Column{Column: types.Column{Type: of}})
	}
	switch name := call.Func.Name; name {
	case "count":
		return term{value: s.of(call, "COUNT", distinct)}
	case "sum", "avg":
		return s.total(call, distinct, of)
	case "min", "any_value", "bool_and", "every":
		return term{value: unranked(s.of(call, "MIN", s.ranked(value, of)), of.Kind)}
	case "max", "bool_or":
		return term{value: unranked(s.of(call, "MAX", s.ranked(value, of)), of.Kind)}
	}
	s.refuse("the aggregate %s", call.Func.Name)
	return term{}
}

// total is sum or avg. Flink's own would wrap around, round as they go, or give an average the type of its values.
func (s *summary) total(call logical.Call, value string, of types.Type) (sum term) {
	isMean := call.Func.Name == "avg"
	switch kind := of.Kind; {
	case kind.IsInteger() && kind != types.Int8 && !isMean:
		sum.value = s.of(call, "SUM", value)
	case kind.IsInteger():
		sum.value = "CAST(" + s.of(call, "SUM", "CAST("+value+" AS DECIMAL(38, 0))") + " AS STRING)"
	case kind == types.NumericKind && call.Distinct && of.HasSynonyms():
		s.refuseWith("Cast the values to a numeric with a scale.", "%s(DISTINCT numeric)", call.Func.Name)
	case kind == types.NumericKind:
		sum.value = s.of(call, "mr_exact_sum", value)
	case kind == types.Float8:
		sum = partial("mr_total_float", s.of(call, "mr_exact_sum", total("mr_exact_float", value).value))
	default:
		s.refuse("the aggregate %s(%s)", call.Func.Name, kind)
	}
	switch {
	case isMean && of.Kind == types.Float8:
		sum.value = fmt.Sprintf("(%s / CAST(%s AS DOUBLE))", sum.value, s.of(call, "COUNT", value))
	case isMean:
		sum = total("mr_divide_numeric", sum.value, "CAST("+s.of(call, "COUNT", value)+" AS STRING)")
	}
	return sum
}
