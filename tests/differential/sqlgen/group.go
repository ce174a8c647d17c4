package sqlgen

import (
	"fmt"
	"slices"
)

// groupBy returns GROUP BY and HAVING, either of which may be absent, and the scope above them.
func (g *generator) groupBy(s scope) (grouped scope, clauses string) {
	for range pick(g, 0, 1, 1, 1, 2, 3) {
		grouped = append(grouped, g.groupKey(s))
	}
	keys := grouped
	for range g.between(1, 4) {
		grouped = append(grouped, g.aggregate(s))
	}
	g.chooseAmong(keys.kinds()...)
	if len(keys) > 0 {
		clauses = " GROUP BY " + keys.String()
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
	k := g.kindIn(s)
	key := g.operation(s, k, g.between(1, 2))
	if k == boolean {
		// The parser merges an AND into one around it, where it would no longer be recognized as the key.
		key = "(NOT " + key + ")"
	}
	return expression{key, k}
}

// sums and averages give the kind of the result by that of the argument.
var (
	sums = map[kind]kind{
		int2: int8, int4: int8, int8: numeric, float4: float4, float8: float8, numeric: numeric, interval: interval,
	}
	averages = map[kind]kind{
		int2: numeric, int4: numeric, int8: numeric, float4: float8, float8: float8, numeric: numeric, interval: interval,
	}
)

func (g *generator) aggregate(s scope) expression {
	k := g.kindIn(s)
	arg, distinct := g.expression(s, k, pick(g, 0, 0, 1, 2)), g.percent(20)
	call := g.aggregateOver(k, distinct)
	switch {
	case g.percent(12):
		call, arg, distinct = expression{"count", int8}, "*", false
	case call.sql == "sum" || call.sql == "avg":
		arg = addend(call.sql, arg, k)
	}
	if distinct {
		arg = "DISTINCT " + arg
	}
	if distinct || call.sql == "min" || call.sql == "max" || slices.Contains(floats, k) {
		g.chooseAmong(k)
	}
	call.sql += "(" + arg + ")"
	if g.percent(20) {
		call.sql += " FILTER (WHERE " + g.condition(s) + ")"
	}
	return call
}

// aggregateOver returns the name and result of an aggregate function that takes the kind.
func (g *generator) aggregateOver(k kind, distinct bool) expression {
	choices := scope{{"count", int8}}
	switch k {
	case boolean:
		choices = append(choices, expression{"bool_and", k}, expression{"bool_or", k}, expression{"every", k})
	case varchar:
		choices = append(choices, expression{"min", text}, expression{"max", text})
	case jsonb:
	default:
		choices = append(choices, expression{"min", k}, expression{"max", k})
	}
	if result, ok := sums[k]; ok {
		choices = append(choices, expression{"sum", result}, expression{"sum", result})
	}
	// How an interval divides depends on its spelling.
	if result, ok := averages[k]; ok && (k != interval || !distinct && !g.traits.Respelled) {
		choices = append(choices, expression{"avg", result})
	}
	return pick(g, choices...)
}

// addend removes what would let a sum or average differ in its last digits, which an operator above could
// magnify: floats become small multiples of a quarter, which add exactly in any order, and the scale of a
// numeric, which sets the precision of a quotient, no longer depends on its spelling.
func addend(function, arg string, k kind) string {
	switch {
	case slices.Contains(floats, k):
		return fmt.Sprintf("(CASE WHEN abs(%[1]s) > 8 AND abs(%[1]s) < 'Infinity' THEN 8 ELSE round(%[1]s * 4) / 4 END)::%s",
			arg, k)
	case k == numeric && function == "avg":
		return "trim_scale(" + arg + ")"
	}
	return arg
}
