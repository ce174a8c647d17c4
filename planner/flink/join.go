package flink

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-db/millrace/planner/logical"
	"github.com/millrace-db/millrace/sql/types"
)

var joinKeywords = map[logical.JoinKind]string{logical.Left: "LEFT JOIN", logical.Full: "FULL JOIN"}

// join is always Flink's regular one, which keeps both sides for ever. Its EXISTS goes wrong on NULLs.
func (t *translator) join(n *logical.Join) rows {
	left, right := t.node(n.Left), t.node(n.Right)
	pair := pairOf(left, right)
	on := t.scope(pair).matching(n)
	if n.Kind.Pairs() {
		sql := query(pair.selecting(n.Columns()), joining(left.from, cmp.Or(joinKeywords[n.Kind], "JOIN"), right.from, on))
		return t.step("join", n.Columns(), sql)
	}
	marks := query(append(right.selecting(right.columns), isThere), "FROM "+right.from)
	if len(n.Conditions) > 0 {
		marks, on = t.matched(n, pair, joining(left.from, "JOIN", right.from, on))
	} else {
		// The optimizer has left one right row at most for each key.
		on = t.scope(pairOf(left, ownNames(right.columns))).matching(n)
	}
	items, keyword, test := pair.selecting(left.columns), "LEFT JOIN", ""
	switch n.Kind {
	case logical.Semi:
		keyword = "JOIN"
	case logical.Anti:
		test = where("r.is_there IS NULL")
	default:
		items = append(items, as("r.is_there IS NOT NULL", nameOf(n.Matched)))
	}
	matches := t.step("matches", nil, marks)
	return t.step("join", n.Columns(), query(items, joining(left.from, keyword, matches.from, on), test))
}

const isThere = "TRUE AS is_there"

func pairOf(left, right rows) rows {
	pair := rows{names: map[int]string{}}
	for alias, side := range map[string]rows{"l.": left, "r.": right} {
		for id, name := range side.names {
			pair.names[id] = alias + name
		}
	}
	return pair
}

func joining(left, keyword, right, on string) string {
	return fmt.Sprintf("FROM %s AS l%s%s %s AS r ON %s", left, newLine, keyword, right, on)
}

// matched returns a query for the distinct values of the left side with which a row has a match among some pairs, and
// the condition by which a row finds its own there.
func (t *translator) matched(n *logical.Join, pair rows, pairs string) (sql, on string) {
	read := logical.ColumnSet{}
	for _, e := range slices.Concat(n.LeftKeys, n.Conditions) {
		read.AddRead(e)
	}
	var items, same []string
	for _, c := range n.Left.Columns() {
		if value := pair.names[c.ID]; read.Has(c) {
			if c.Type.Kind == types.Float8 {
				value = t.ranked(value, c.Type)
			}
			items, same = append(items, as(value, nameOf(c))), append(same, value+" IS NOT DISTINCT FROM r."+nameOf(c))
		}
	}
	found := t.step("pairs", nil, query(append(items, isThere), pairs))
	distinct := query([]string{"DISTINCT " + found.from + ".*"}, "FROM "+fenced(found.from, "is_there"))
	return distinct, cmp.Or(strings.Join(same, " AND "), "TRUE")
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
	s.isMatching = true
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
