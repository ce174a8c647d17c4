package sqlgen

import (
	"fmt"
	"slices"
	"strings"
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
	switch {
	case g.percent(20):
		return g.orderBy(q)
	case g.percent(5):
		return g.withTies(q)
	case g.percent(6):
		return g.distinctOn(q)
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
	operator := pick(g, "UNION", "UNION ALL", "UNION ALL", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL")
	if operator != "UNION ALL" {
		g.chooseAmong(left.kinds...)
	}
	return query{sql: fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql), kinds: left.kinds}
}

func (g *generator) selection(b budget, wanted []kind) query {
	from := g.from(b)
	s, clauses := from.scope, " FROM "+from.sql+g.where(from.scope)
	if g.percent(35) {
		var grouping string
		s, grouping = g.groupBy(s)
		clauses += grouping
	}
	if g.percent(15) {
		// Repeating the calls makes them the likely choice.
		s = slices.Concat(s, slices.Repeat(g.windowCalls(s), len(s)))
	}
	if wanted == nil {
		for range g.between(1, 4) {
			wanted = append(wanted, g.kindIn(s))
		}
	}
	targets := list(len(wanted), func(i int) string {
		if sets[wanted[i]] != nil && g.percent(4) {
			return g.set(s.columns(), wanted[i]) + " AS " + columnName(i)
		}
		return g.expression(s, wanted[i], pick(g, 0, 0, 1, 2)) + " AS " + columnName(i)
	})
	if g.percent(15) {
		g.chooseAmong(wanted...)
		targets = "DISTINCT " + targets
	}
	return query{sql: "SELECT " + targets + clauses, kinds: wanted}
}

// where returns a WHERE clause or none. In a subquery, it most often compares with the outer query.
func (g *generator) where(s scope) string {
	var conditions []string
	if len(g.outer) > 0 && g.percent(70) {
		conditions = append(conditions, g.link(s, g.outer))
	}
	if g.percent(40) {
		conditions = append(conditions, g.condition(s))
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, pick(g, " AND ", " AND ", " AND ", " OR "))
}

func (g *generator) direction() string {
	return pick(g, "", "", " DESC") + pick(g, "", "", " NULLS FIRST", " NULLS LAST")
}

// withTies has no OFFSET, which could fall among ties.
func (g *generator) withTies(q query) query {
	q.sql += fmt.Sprintf(" ORDER BY %d%s FETCH FIRST %d ROWS WITH TIES",
		g.between(1, len(q.kinds)), g.direction(), g.between(0, 3))
	return q
}

// distinctOn sorts by every column, so that it is plain which row comes first.
func (g *generator) distinctOn(q query) query {
	columns := q.columns()
	g.chooseAmong(q.kinds...)
	g.random.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	order := list(len(columns), func(i int) string { return columns[i].sql + g.direction() })
	q.sql = fmt.Sprintf("SELECT DISTINCT ON (%s) * FROM (%s) AS %s ORDER BY %s%s",
		columns[:g.between(1, len(columns))], q.sql, g.name("r"), order, pick(g, "", "", " LIMIT 2"))
	q.ordered = true
	return q
}

// recursive returns a query that takes a few steps from the rows of another.
func (g *generator) recursive() string {
	name, start := g.name("w"), g.query(budget{0, 1}, []kind{int4, int4})
	previous, next := aliased(name, g.name("r"), start.columns()), g.item(budget{0, 1})
	both := slices.Concat(previous.scope, next.scope)
	step := fmt.Sprintf("SELECT %s %% 5, %s, steps + 1 FROM %s JOIN %s ON %s WHERE steps < 2",
		g.expression(both, int4, 1), g.leaf(both, int4), previous.sql, next.sql, g.link(previous.scope, next.scope))
	return fmt.Sprintf("WITH RECURSIVE %[1]s (c1, c2, steps) AS (SELECT *, 0 FROM (%s) AS %s %s %s) TABLE %[1]s",
		name, start.sql, g.name("r"), pick(g, "UNION", "UNION ALL"), step)
}

// orderBy sorts by every column, so that LIMIT and OFFSET have one right answer.
func (g *generator) orderBy(q query) query {
	g.chooseAmong(q.kinds...)
	order := g.random.Perm(len(q.kinds))
	q.sql += " ORDER BY " + list(len(order), func(i int) string {
		key := pick(g, columnName(order[i]), fmt.Sprint(order[i]+1))
		return key + g.direction()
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
