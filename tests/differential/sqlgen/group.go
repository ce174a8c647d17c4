package sqlgen

import "fmt"

// groupBy returns GROUP BY and HAVING, either of which may be absent, and the scope above them.
func (g *generator) groupBy(s scope) (grouped scope, clauses string) {
	for range pick(g, 0, 1, 1, 1, 2, 3) {
		grouped = append(grouped, g.groupKey(s))
	}
	keys, sets := grouped, grouped.String()
	if columns := s.columns(); len(columns) > 0 && g.percent(20) {
		keys, sets = g.groupingSets(columns)
		grouped = append(scope{{fmt.Sprintf("GROUPING(%s)", keys), int4}}, keys...)
	}
	for range g.between(1, 4) {
		grouped = append(grouped, g.aggregate(s))
	}
	g.chooseAmong(keys.kinds()...)
	if len(keys) > 0 {
		clauses = " GROUP BY " + sets
	}
	if g.percent(25) {
		clauses += " HAVING " + g.condition(grouped)
	}
	return grouped, clauses
}

func (g *generator) groupKey(s scope) expression {
	if g.percent(75) {
		return pick(g, s...)
	}
	defer restore(&g.subqueries, 0)()
	k := g.kindIn(s)
	key := g.operation(s, k, g.between(1, 2))
	if k == boolean {
		// The parser merges an AND into one around it, where it would no longer be recognized as the key.
		key = "(NOT " + key + ")"
	}
	return expression{key, k}
}

// groupingSets returns columns, and a GROUP BY list that groups by several sets of them.
func (g *generator) groupingSets(columns scope) (keys scope, sets string) {
	for range g.between(1, 3) {
		keys = append(keys, pick(g, columns...))
	}
	some := func(int) string { return fmt.Sprintf("(%s)", keys[g.between(0, len(keys)):]) }
	return keys, pick(g,
		fmt.Sprintf("ROLLUP (%s)", keys),
		fmt.Sprintf("CUBE (%s)", keys),
		fmt.Sprintf("%s%s, ROLLUP (%s)", pick(g, "", "DISTINCT "), keys[0].sql, keys),
		fmt.Sprintf("GROUPING SETS ((%s), %s)", keys, list(g.between(1, 2), some)))
}
