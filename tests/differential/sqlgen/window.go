package sqlgen

import (
	"fmt"
	"slices"
)

// offsets are those that a RANGE frame can have over each kind.
var offsets = map[kind]string{
	int2: "1", int4: "2", int8: "1", numeric: "1.5", float8: "1.5", date: "interval '1 day'",
	timestamp: "interval '1 month'", timestamptz: "interval '30 days'", interval: "interval '1 day'",
}

// windowCalls returns calls of window functions. Those that count rows share one order, in which only equal rows
// tie, so that it does not matter which of them gets which set of results.
func (g *generator) windowCalls(s scope) (calls scope) {
	total := g.partitionBy(s) + g.totalOrder(s)
	for range g.between(1, 3) {
		if g.percent(55) {
			calls = append(calls, g.countingCall(s, total))
		} else {
			calls = append(calls, g.peerCall(s))
		}
	}
	return calls
}

func (g *generator) partitionBy(s scope) string {
	if g.percent(30) {
		return ""
	}
	return "PARTITION BY " + list(pick(g, 1, 1, 2), func(int) string { return pick(g, s...).sql }) + " "
}

func (g *generator) totalOrder(s scope) string {
	g.chooseAmong(s.kinds()...)
	order := g.random.Perm(len(s))
	return "ORDER BY " + list(len(s), func(i int) string { return s[order[i]].sql + g.direction() })
}

// countingCall returns a call whose result depends on the order among peers.
func (g *generator) countingCall(s scope, window string) expression {
	k := g.kindIn(s)
	arg := g.expression(s, k, pick(g, 0, 0, 1))
	call := pick(g,
		expression{"row_number()", int8},
		expression{fmt.Sprintf("ntile(%d)", g.between(1, 4)), int4},
		expression{fmt.Sprintf("%s(%s)", pick(g, "lag", "lead", "first_value", "last_value"), arg), k},
		expression{fmt.Sprintf("%s(%s, %d, %s)", pick(g, "lag", "lead"), arg, g.between(-1, 3), g.leaf(s, k)), k},
		expression{fmt.Sprintf("%s(%s, %s %% 3)", pick(g, "lag", "lead"), arg, g.leaf(s, int4)), k},
		expression{fmt.Sprintf("nth_value(%s, %d)", arg, g.between(1, 3)), k},
		expression{fmt.Sprintf("string_agg(%s, ',')", g.leaf(s, text)), text},
	)
	if g.percent(35) {
		call = g.foldingAggregate(s, false)
	}
	call.sql += fmt.Sprintf(" OVER (%s%s)", window, g.frame(pick(g, "ROWS", "ROWS", "GROUPS"), g.count))
	return call
}

// peerCall returns a call that gives peers the same result.
func (g *generator) peerCall(s scope) expression {
	key, window := pick(g, s...), g.partitionBy(s)
	switch offset, ok := offsets[key.kind]; {
	case g.percent(20):
	case ok && g.percent(60):
		window += "ORDER BY " + key.sql + g.direction() + g.frame("RANGE", func() string { return pick(g, offset, "'0'") })
	default:
		window += "ORDER BY " + key.sql + g.direction() + g.frame("GROUPS", g.count)
	}
	call := pick(g, expression{"rank()", int8}, expression{"dense_rank()", int8},
		expression{"percent_rank()", float8}, expression{"cume_dist()", float8})
	if g.percent(65) {
		call = g.foldingAggregate(s, false)
	}
	call.sql += " OVER (" + window + ")"
	return call
}

func (g *generator) count() string { return fmt.Sprint(g.between(0, 3)) }

// frame returns a frame clause, or none.
func (g *generator) frame(mode string, offset func() string) string {
	if g.percent(25) {
		return ""
	}
	bound := func(i int) string {
		return []string{
			"UNBOUNDED PRECEDING", offset() + " PRECEDING", "CURRENT ROW", offset() + " FOLLOWING", "UNBOUNDED FOLLOWING",
		}[i]
	}
	start := g.between(0, 3)
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", mode, bound(start), bound(g.between(max(start, 1), 4)),
		pick(g, "", "", "", "", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP", " EXCLUDE TIES"))
}

// topRanks returns an item that keeps the first few rows of each partition of a query.
func (g *generator) topRanks(b budget) (string, scope) {
	q := g.query(b, nil)
	columns, rank := q.columns(), expression{columnName(len(q.kinds)), int8}
	function, order := "row_number", g.totalOrder(columns)
	if g.percent(50) {
		function, order = pick(g, "rank", "dense_rank"), "ORDER BY "+pick(g, columns...).sql+g.direction()
	}
	ranked := fmt.Sprintf("SELECT *, %s() OVER (%s%s) AS %s FROM (%s) AS %s",
		function, g.partitionBy(columns), order, rank.sql, q.sql, g.name("r"))
	sql := fmt.Sprintf("(SELECT * FROM (%s) AS %s WHERE %s %s %d)",
		ranked, g.name("r"), rank.sql, pick(g, "<=", "<=", "<", "="), g.between(1, 3))
	return sql, slices.Concat(columns, scope{rank})
}
