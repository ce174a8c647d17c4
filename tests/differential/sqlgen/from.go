package sqlgen

import (
	"fmt"
	"slices"
)

// relation is a table, view or CTE.
type relation struct {
	name    string
	columns scope
	factors int
	traits  Traits
}

// input is an item of FROM.
type input struct {
	sql   string
	scope scope
}

// from returns the whole of a FROM clause.
func (g *generator) from(b budget) input {
	if b.factors == 1 || g.percent(85) {
		return g.item(b)
	}
	left, right := g.pair(b)
	return input{left.sql + ", " + right.sql, slices.Concat(left.scope, right.scope)}
}

func (g *generator) item(b budget) input {
	if b.factors > 1 && g.percent(70) {
		return g.join(b)
	}
	if g.percent(3) {
		return g.setFunction(nil)
	}
	source, columns := g.primary(b)
	return aliased(source, g.name("r"), columns)
}

// primary returns a relation, subquery or VALUES list that has no alias yet, and its columns.
func (g *generator) primary(b budget) (string, scope) {
	switch {
	case b.depth > 0 && g.percent(35):
		q := g.query(b.nested(), nil)
		return "(" + q.sql + ")", q.columns()
	case b.depth > 0 && g.percent(8):
		return g.topRanks(b.nested())
	case g.percent(6):
		return g.values()
	}
	r := pick(g, g.relations...)
	for r.factors > b.factors || r.traits.MayFail && !g.risky {
		r = pick(g, g.relations...)
	}
	g.traits = Traits{Respelled: g.traits.Respelled || r.traits.Respelled, MayFail: g.traits.MayFail || r.traits.MayFail}
	return r.name, r.columns
}

func (g *generator) values() (string, scope) {
	columns := scope{{"column1", pick(g, allKinds...)}, {"column2", pick(g, integers...)}}
	rows := list(g.between(1, 4), func(int) string {
		return fmt.Sprintf("(%s, %s)", g.literal(columns[0].kind), g.expression(nil, columns[1].kind, g.between(0, 1)))
	})
	return "(VALUES " + rows + ")", columns
}

func aliased(source, alias string, columns scope) input {
	qualified := make(scope, len(columns))
	for i, c := range columns {
		qualified[i] = expression{alias + "." + c.sql, c.kind}
	}
	return input{source + " AS " + alias, qualified}
}
