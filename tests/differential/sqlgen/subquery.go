package sqlgen

import (
	"fmt"
	"slices"
)

// within builds something that may refer to the columns of the scope as those of an outer query.
func within[T any](g *generator, s scope, build func() T) T {
	defer restore(&g.outer, slices.Concat(g.outer, s.columns()))()
	return build()
}

// subquery returns an expression of the kind with a query in it, which is most often correlated.
func (g *generator) subquery(s scope, k kind) string {
	defer restore(&g.subqueries, g.subqueries-1)()
	b := budget{depth: pick(g, 0, 0, 0, 1), factors: pick(g, 1, 1, 1, 1, 2)}
	rows := func(kinds ...kind) string {
		return within(g, s, func() string { return "(" + g.query(b, kinds).sql + ")" })
	}
	switch {
	case k == boolean && g.percent(85):
		return "(" + g.quantified(s, rows) + ")"
	case elements[k] != "" && g.percent(60):
		return fmt.Sprintf("ARRAY(SELECT c1 FROM %s AS %s ORDER BY 1%s)", rows(elements[k]), g.name("r"), g.direction())
	case g.risky && g.percent(30):
		g.traits.MayFail = true
		return rows(k)
	case g.percent(60):
		return within(g, s, func() string { return g.summary(b, k) })
	}
	g.chooseAmong(k)
	return fmt.Sprintf("(SELECT c1 FROM %s AS %s ORDER BY 1%s LIMIT 1)", rows(k), g.name("r"), g.direction())
}

// quantified returns a predicate over the rows of a query.
func (g *generator) quantified(s scope, rows func(...kind) string) string {
	x, y := g.kindIn(s), g.kindIn(s)
	left := g.expression(s, x, pick(g, 0, 0, 1))
	switch {
	case g.percent(35):
		return pick(g, "EXISTS ", "NOT EXISTS ") + rows(x)
	case g.percent(20):
		operator := pick(g, "IN", "NOT IN", "= ANY", "<> ALL", "< ANY", ">= ALL")
		return fmt.Sprintf("(%s, %s) %s %s", left, g.leaf(s, y), operator, rows(g.kindLike(x), y))
	case g.percent(55):
		return left + pick(g, " IN ", " NOT IN ") + rows(g.kindLike(x))
	}
	return left + pick(g, " = ", " <> ", " < ", " >= ") + pick(g, "ANY ", "ALL ") + rows(g.kindLike(x))
}

// summary returns a subquery that aggregates all its rows into at most one.
func (g *generator) summary(b budget, k kind) string {
	from := g.from(b)
	clauses := from.sql + g.where(from.scope)
	aggregates := scope{g.aggregate(from.scope)}
	for len(aggregates) < 8 && len(aggregates.ofKind(k)) == 0 {
		aggregates = append(aggregates, g.aggregate(from.scope))
	}
	if g.percent(15) {
		clauses += " HAVING " + g.condition(aggregates)
	}
	value := g.expression(aggregates, k, pick(g, 0, 0, 1))
	return fmt.Sprintf("(SELECT CASE WHEN count(*) <> %d THEN %s END FROM %s)", pick(g, -1, -1, 0, 1), value, clauses)
}

// lateral returns an item that depends on the one to its left.
func (g *generator) lateral(b budget, left scope) input {
	if g.percent(35) {
		return g.setFunction(left)
	}
	q := within(g, left, func() query { return g.query(budget{max(b.depth-1, 0), b.factors}, nil) })
	return aliased("LATERAL ("+q.sql+")", g.name("r"), q.columns())
}

// setFunction returns an item that calls a set-returning function over the scope.
func (g *generator) setFunction(s scope) input {
	k := pick(g, int4, int4, int8, text)
	source, columns := g.set(s, k), scope{{"c1", k}}
	if g.percent(30) {
		source, columns = source+" WITH ORDINALITY", append(columns, expression{"c2", int8})
	}
	item := aliased(source, g.name("r"), columns)
	item.sql += fmt.Sprintf(" (%s)", columns)
	return item
}

// set returns a call that gives a few values of a kind that is among those of sets.
func (g *generator) set(s scope, k kind) string {
	call := g.expand(s, k, pick(g, sets[k]...), pick(g, 1, 1, 2))
	return call[1 : len(call)-1]
}
