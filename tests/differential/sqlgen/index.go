package sqlgen

import "fmt"

// Index is a CREATE INDEX statement, which changes no answer.
type Index string

func (i Index) String() string { return string(i) + ";" }

// index returns an index on a table or view, and a view whose query it serves.
func (g *generator) index(r relation) []Step {
	g.traits, g.risky, g.subqueries = r.traits, false, 0
	first, second := pick(g, r.columns...), pick(g, r.columns...)
	key := first.sql + g.direction()
	if second != first {
		key += ", " + second.sql + g.direction()
	}
	compare := func(column expression, operators ...string) string {
		return fmt.Sprintf("%s %s %s", column.sql, pick(g, operators...), g.literal(g.kindLike(column.kind)))
	}
	sql := "SELECT * FROM " + r.name + pick(g, "",
		" WHERE "+first.sql+" IS NULL",
		" WHERE "+compare(first, "=", "<", ">="),
		" WHERE "+compare(first, ">", ">=")+" AND "+compare(first, "<", "<="),
		" WHERE "+compare(first, "=")+" AND "+compare(second, "=", "<=", ">"))
	ordered := g.percent(50)
	if ordered {
		g.chooseAmong(r.columns.kinds()...)
		sql += fmt.Sprintf(" ORDER BY %s, %s LIMIT %d", pick(g, key, second.sql+g.direction()), r.columns, g.between(1, 4))
	}
	return []Step{
		Index(fmt.Sprintf("CREATE INDEX ON %s (%s)", r.name, key)),
		View{Name: g.name("v"), Query: sql, Ordered: ordered, Traits: g.traits},
	}
}
