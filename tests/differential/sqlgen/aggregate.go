package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// sums and averages give the kind of the result by that of the argument.
var (
	sums = map[kind]kind{
		int2: int8, int4: int8, int8: numeric, float4: float4, float8: float8, numeric: numeric, interval: interval,
	}
	averages = map[kind]kind{
		int2: numeric, int4: numeric, int8: numeric, float4: float8, float8: float8, numeric: numeric, interval: interval,
	}
)

// aggregate returns a call of an aggregate function.
func (g *generator) aggregate(s scope) expression {
	// A call that names the columns of an outer query and none of its own would belong to that query.
	correlated := len(g.outer) > 0 && g.percent(25)
	if !correlated {
		defer restore(&g.outer, nil)()
	}
	var call expression
	switch {
	case g.percent(15):
		call = g.orderedAggregate(s)
	case g.percent(5) && !correlated:
		return g.floatStatistic(s)
	default:
		call = g.foldingAggregate(s, g.percent(20))
	}
	switch {
	case correlated:
		call.sql += fmt.Sprintf(" FILTER (WHERE %s IS NOT NULL OR %s)", pick(g, s...).sql, g.condition(s))
	case g.percent(20):
		call.sql += " FILTER (WHERE " + g.condition(s) + ")"
	}
	return call
}

// foldingAggregate returns a call whose result does not depend on the order of the rows.
func (g *generator) foldingAggregate(s scope, distinct bool) expression {
	k := g.kindIn(s)
	arg := g.expression(s, k, pick(g, 0, 0, 1, 2))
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
	return call
}

// orderedAggregate returns a call that sorts its rows, in an order where only equal arguments tie.
func (g *generator) orderedAggregate(s scope) expression {
	gather := func(function string, k, result kind) expression {
		arg := g.expression(s, k, pick(g, 0, 0, 1))
		prefix, order := "DISTINCT ", arg+g.direction()
		if g.percent(75) {
			prefix, order = "", pick(g, s...).sql+g.direction()+", "+order
		}
		function, rest, _ := strings.Cut(function, " ")
		return expression{fmt.Sprintf("%s(%s%s%s ORDER BY %s)", function, prefix, arg, rest, order), result}
	}
	fraction := pick(g, "0", "0.25", "0.5", "1")
	k := g.kindIn(s)
	switch g.between(1, 6) {
	case 1:
		return gather("string_agg , ','", text, text)
	case 2:
		array := pick(g, arrays...)
		return gather("array_agg", elements[array], array)
	case 3:
		return gather("jsonb_agg", pick(g, int4, text, boolean, timestamp, integerArray), jsonb)
	case 4:
		g.chooseAmong(float8)
		arg := addend("sum", g.leaf(s, float8), float8)
		return expression{fmt.Sprintf("percentile_cont(%s) WITHIN GROUP (ORDER BY %s)", fraction, arg), float8}
	}
	g.chooseAmong(k)
	function := pick(g, "mode()", "percentile_disc("+fraction+")")
	return expression{fmt.Sprintf("%s WITHIN GROUP (ORDER BY %s%s)", function, g.leaf(s, k), g.direction()), k}
}

// floatStatistic rounds away the error that depends on the order of the rows, after moving the result off any tie.
func (g *generator) floatStatistic(s scope) expression {
	args := g.leaf(s, int4) + "::float8"
	function := pick(g, "var_pop", "var_samp", "stddev")
	if g.percent(60) {
		args += ", " + g.leaf(s, int2)
		function = pick(g, "corr", "covar_pop", "covar_samp", "regr_slope", "regr_intercept", "regr_r2", "regr_sxy")
	}
	return expression{fmt.Sprintf("round((%s(%s) + 0.00001234567)::numeric, 3)", function, args), numeric}
}

// aggregateOver returns the name and result of an aggregate function that takes the kind.
func (g *generator) aggregateOver(k kind, distinct bool) expression {
	choices := scope{{"count", int8}}
	switch k {
	case boolean:
		choices = append(choices, expression{"bool_and", k}, expression{"bool_or", k}, expression{"every", k})
	case varchar:
		choices = append(choices, expression{"min", text}, expression{"max", text})
	case jsonb, bytea, uuid:
	case int2, int4, int8:
		choices = append(choices, expression{"min", k}, expression{"max", k},
			expression{pick(g, "bit_and", "bit_or", "bit_xor"), k},
			expression{pick(g, "var_pop", "var_samp", "stddev_pop", "stddev_samp"), numeric})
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
