package sqlgen

import (
	"fmt"
	"slices"
)

// query is a SELECT whose columns are named c1, c2 and so on.
type query struct {
	sql   string
	kinds []kind
	// ordered is set if it sorts by all its columns.
	ordered bool
}

// budget bounds a query: how deeply it nests, and the sizes of how many tables multiply in its result.
type budget struct{ depth, factors int }

func (b budget) nested() budget { return budget{b.depth - 1, b.factors} }

func columnName(i int) string { return fmt.Sprint("c", i+1) }

func (q query) columns() scope {
	columns := make(scope, len(q.kinds))
	for i, k := range q.kinds {
		columns[i] = expression{columnName(i), k}
	}
	return columns
}

// query returns a query with columns of the wanted kinds, or of any if none are wanted.
func (g *generator) query(b budget, wanted []kind) (q query) {
	switch {
	case b.depth > 0 && g.percent(12):
		return g.with(b, wanted)
	case b.depth > 0 && g.percent(15):
		q = g.setOperation(b, wanted)
	default:
		q = g.selection(b, wanted)
	}
	if g.percent(25) {
		return g.orderBy(q)
	}
	return q
}

func (g *generator) with(b budget, wanted []kind) query {
	name, factors := g.name("w"), g.between(1, b.factors)
	definition := g.query(budget{b.depth - 1, factors}, nil)
	outer := g.relations
	cte := relation{name: name, columns: definition.columns(), factors: factors}
	// Repeating the CTE makes it the likely choice, often twice in one query.
	g.relations = slices.Concat(outer, slices.Repeat([]relation{cte}, len(outer)))
	body := g.selection(b.nested(), wanted)
	g.relations = outer
	body.sql = fmt.Sprintf("WITH %s AS (%s) %s", name, definition.sql, body.sql)
	return body
}

func (g *generator) setOperation(b budget, wanted []kind) query {
	left := g.query(b.nested(), wanted)
	kinds := slices.Clone(left.kinds)
	for i, k := range kinds {
		// The right side may be narrower, and then is converted.
		if like := g.kindLike(k); wider(k, like) == k {
			kinds[i] = like
		}
	}
	right := g.query(b.nested(), kinds)
	operator := pick(g, "UNION", "UNION ALL")
	if operator != "UNION ALL" {
		g.chooseAmong(left.kinds...)
	}
	return query{sql: fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql), kinds: left.kinds}
}

func (g *generator) selection(b budget, wanted []kind) query {
	from := g.from(b)
	s, clauses := from.scope, " FROM "+from.sql
	if g.percent(45) {
		clauses += " WHERE " + g.condition(s)
	}
	if g.percent(40) {
		var grouping string
		s, grouping = g.groupBy(s)
		clauses += grouping
	}
	if wanted == nil {
		for range g.between(1, 4) {
			wanted = append(wanted, g.kindIn(s))
		}
	}
	targets := list(len(wanted), func(i int) string {
		return g.expression(s, wanted[i], pick(g, 0, 0, 1, 2)) + " AS " + columnName(i)
	})
	if g.percent(15) {
		g.chooseAmong(wanted...)
		targets = "DISTINCT " + targets
	}
	return query{sql: "SELECT " + targets + clauses, kinds: wanted}
}

// orderBy sorts by every column, so that LIMIT and OFFSET have one right answer.
func (g *generator) orderBy(q query) query {
	g.chooseAmong(q.kinds...)
	order := g.random.Perm(len(q.kinds))
	q.sql += " ORDER BY " + list(len(order), func(i int) string {
		key := pick(g, columnName(order[i]), fmt.Sprint(order[i]+1))
		return key + pick(g, "", "", " DESC") + pick(g, "", "", " NULLS FIRST", " NULLS LAST")
	})
	if g.percent(75) {
		q.sql += fmt.Sprint(" LIMIT ", pick(g, 0, 1, 1, 2, 2, 3, 3, 5, 8))
	}
	if g.percent(25) {
		q.sql += fmt.Sprint(" OFFSET ", g.between(0, 3))
	}
	q.ordered = true
	return q
}
