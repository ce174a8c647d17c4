package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/planner/logical"
)

var joinKeywords = map[logical.JoinKind]string{logical.Left: "LEFT JOIN", logical.Full: "FULL JOIN"}

// join is always Flink's regular one, which keeps both sides for ever.
func (t *translator) join(n *logical.Join) rows {
	left, right := t.node(n.Left), t.node(n.Right)
	if !n.Kind.Pairs() && len(n.Conditions) == 0 {
		// The optimizer has left one right row at most for each key.
		right = t.step("matches", right.columns,
			query(append(right.selecting(right.columns), as("TRUE", "is_there")), "FROM "+right.from))
	}
	pair := rows{names: map[int]string{}}
	for alias, side := range map[string]rows{"l.": left, "r.": right} {
		for id, name := range side.names {
			pair.names[id] = alias + name
		}
	}
	on, from := t.scope(pair).matching(n), "FROM "+left.from+" AS l"
	joined := func(keyword string) string { return fmt.Sprintf("%s %s AS r ON %s", keyword, right.from, on) }
	items, marked := pair.selecting(left.columns), nameOf(n.Matched)
	exists := fmt.Sprintf("EXISTS (SELECT 1 FROM %s AS r WHERE %s)", right.from, on)
	var sql string
	switch isKeyed := len(n.Conditions) == 0; {
	case n.Kind.Pairs():
		sql = query(pair.selecting(n.Columns()), from, joined(cmp.Or(joinKeywords[n.Kind], "JOIN")))
	case n.Kind == logical.Semi && isKeyed:
		sql = query(items, from, joined("JOIN"))
	case n.Kind == logical.Anti && isKeyed:
		sql = query(items, from, joined("LEFT JOIN"), where("r.is_there IS NULL"))
	case isKeyed:
		sql = query(append(items, as("r.is_there IS NOT NULL", marked)), from, joined("LEFT JOIN"))
	case n.Kind == logical.Semi:
		sql = query(items, from, where(exists))
	case n.Kind == logical.Anti:
		sql = query(items, from, where("NOT "+exists))
	default:
		sql = unionAll([]string{
			query(append(slices.Clip(items), as("TRUE", marked)), from, where(exists)),
			query(append(slices.Clip(items), as("FALSE", marked)), from, where("NOT "+exists)),
		})
	}
	return t.step("join", n.Columns(), sql)
}

// matching returns the condition under which two rows match.
func (s scope) matching(n *logical.Join) string {
	var all []string
	for i, key := range n.LeftKeys {
		operator := " = "
		if n.NullSafe[i] {
			operator = " IS NOT DISTINCT FROM "
		}
		l, r := s.term(key).value, s.term(n.RightKeys[i]).value
		all = append(all, s.equatable(l, key.Type)+operator+s.equatable(r, n.RightKeys[i].Type))
	}
	conditions, failure := s.conditions(n.Conditions)
	if failure != "" {
		s.refuseWith("Compute its operands in subqueries on each side.",
			"a condition that can fail, in an outer join or subquery,")
	}
	if all = append(all, conditions...); all == nil {
		return "TRUE"
	}
	return strings.Join(all, " AND ")
}
