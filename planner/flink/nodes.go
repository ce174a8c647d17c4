package flink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/expr"
)

func (t *translator) node(n logical.Node) rows {
	switch n := n.(type) {
	case *logical.Scan:
		return t.scan(n)
	case *logical.Values:
		return t.values(n)
	case *logical.Ref:
		return t.ref(n)
	case *logical.Filter:
		return t.filter(n)
	case *logical.Project:
		return t.project(t.node(n.Input), n.Output, n.Exprs)
	case *logical.Union:
		return t.union(n)
	case *logical.Join:
		return t.join(n)
	case *logical.Aggregate:
		return t.aggregate(n)
	case *logical.Hop:
		return t.hop(n)
	case *logical.SessionAggregate:
		return t.sessions(n)
	case *logical.Gate:
		return t.gate(n)
	case *logical.Sort:
		return t.sort(n, nil)
	case *logical.Window:
		return t.window(n)
	case *logical.Expand:
		return t.expand(n)
	case *logical.Session:
		t.refuseWith(sessionHint, "this use of SESSION")
	case *logical.CountWindow:
		t.refuse("COUNT_WINDOW")
	case *logical.TimeJoin:
		if n.Nearest != "" {
			t.refuse("ASOF JOIN")
		}
		t.refuse("a lookup join")
	default:
		t.refuse("this kind of query")
	}
	return rows{columns: n.Columns()}
}

func (t *translator) values(n *logical.Values) rows {
	unit := rows{from: t.unit()}
	if logical.IsUnit(n) {
		return unit
	}
	var branches []string
	for _, row := range n.Rows {
		r := t.project(unit, n.Output, row)
		branches = append(branches, query(r.all(), "FROM "+r.from))
	}
	if branches == nil {
		var nulls []string
		for _, c := range n.Output {
			nulls = append(nulls, as(null(c.Type.Kind), nameOf(c)))
		}
		branches = []string{query(nulls, "FROM "+unit.from, where(nothing+" IS NULL"))}
	}
	return t.step("values", n.Output, unionAll(branches))
}

func (t *translator) ref(n *logical.Ref) rows {
	shared, known := t.shared[n.Definition]
	if !known {
		shared = t.node(n.Definition.Root)
		t.shared[n.Definition] = shared
	}
	return t.project(shared, n.Output, logical.Refs(n.Sources))
}

func (t *translator) project(in rows, output []logical.Column, exprs []*expr.Expr) rows {
	s, plain := t.scope(in), logical.PlainColumns(exprs)
	out := rows{from: in.from, columns: output, names: map[int]string{}}
	var items, failures []string
	for i, e := range exprs {
		term := s.term(e)
		out.names[output[i].ID] = term.value
		items, failures = append(items, as(term.value, nameOf(output[i]))), append(failures, term.failure)
	}
	if slices.Contains(plain, -1) {
		in := t.sift(in, firstOf(failures...))
		out = t.step("project", output, query(append(items, in.carried...), "FROM "+in.from))
	}
	out.timeline = t.projectTimes(in.timeline, output, exprs)
	return out
}

func (t *translator) filter(n *logical.Filter) rows {
	in := t.node(n.Input)
	conditions, failure := t.scope(in).conditions(n.Conditions)
	if conditions == nil {
		return in
	}
	out := t.step("filter", in.columns, query(in.all(), "FROM "+t.sift(in, failure).from, where(conditions...)))
	out.timeline = in.timeline
	return out
}

// sift sends the rows that have a failure to the output for those, and returns the others.
func (t *translator) sift(in rows, failure string) rows {
	if failure == "" {
		return in
	}
	shown := []string{text("")}
	for i, c := range in.columns {
		label := strings.Repeat(", ", min(i, 1)) + c.Name + "="
		shown = append(shown, quote(label), fmt.Sprintf("COALESCE(%s, 'NULL')", display(in.names[c.ID], c.Type.Kind)))
	}
	checked := t.step("checked", nil, query([]string{"*", as(failure, "failure")}, "FROM "+in.from)).from
	report := []string{"failure", as("CONCAT("+list(shown)+")", "failed_row")}
	t.failures = append(t.failures, query(report, "FROM "+checked, where("failure IS NOT NULL")))
	kept := slices.Clone(in.carried)
	for _, c := range in.columns {
		if !slices.Contains(kept, in.names[c.ID]) {
			kept = append(kept, in.names[c.ID])
		}
	}
	in.from = t.step("sound", nil, query(kept, "FROM "+checked, where("failure IS NULL"))).from
	return in
}

// expand takes only a series of integers, which INTERSECT ALL and EXCEPT ALL are made with.
func (t *translator) expand(n *logical.Expand) rows {
	in, call := t.node(n.Input), n.Calls[0]
	if name, _, _ := strings.Cut(call.Func.Signature, "("); name != "generate_series" || len(call.Args) != 2 ||
		!call.Args[0].Type.Kind.IsInteger() || len(n.Calls) > 1 || n.Ordinality != nil {
		t.refuse("this use of the set-returning function %s", name)
	}
	series := fmt.Sprintf("LATERAL TABLE(mr_series(%s)) AS s(counted)", list(valuesOf(t.scope(in).terms(call.Args))))
	out := t.step("series", n.Columns(),
		query(append(in.all(), as("counted", nameOf(call.Output[0]))), "FROM "+in.from+", "+series))
	out.timeline = in.timeline
	return out
}

func (t *translator) union(n *logical.Union) rows {
	branches, times := make([]rows, len(n.Branches)), make([]timeline, len(n.Branches))
	for i, branch := range n.Branches {
		branches[i] = t.project(t.node(branch), n.Output, logical.Refs(n.Sources[i]))
		times[i] = branches[i].timeline
	}
	common, queries := commonTimes(times), make([]string, len(branches))
	for i, branch := range branches {
		branch.carried = common.carried
		queries[i] = query(branch.all(), "FROM "+branch.from)
	}
	out := t.step("union", n.Output, unionAll(queries))
	out.timeline = common
	return out
}
