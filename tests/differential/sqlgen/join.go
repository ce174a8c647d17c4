package sqlgen

import (
	"fmt"
	"slices"
)

// pair returns two items that share the budget.
func (g *generator) pair(b budget) (left, right input) {
	factors := g.between(1, b.factors-1)
	return g.item(budget{b.depth, factors}), g.item(budget{b.depth, b.factors - factors})
}

func (g *generator) join(b budget) input {
	if g.percent(20) {
		return g.joinByName(b)
	}
	if g.percent(20) {
		return g.joinLaterally(b)
	}
	left, right := g.pair(b)
	both := slices.Concat(left.scope, right.scope)
	if g.percent(10) {
		return input{fmt.Sprintf("(%s CROSS JOIN %s)", left.sql, right.sql), both}
	}
	join, on := g.joinType(), g.link(left.scope, right.scope)
	connective := pick(g, " AND ", " AND ", " OR ")
	if join == "FULL JOIN" {
		// PostgreSQL needs an equality that it can hash.
		on, connective = g.equality(left.scope, right.scope), " AND "
	}
	switch {
	case g.percent(15):
		on += connective + g.link(left.scope, right.scope)
	case g.percent(25):
		on += connective + g.condition(pick(g, both, both, left.scope, right.scope))
	}
	return input{fmt.Sprintf("(%s %s %s ON %s)", left.sql, join, right.sql, on), both}
}

func (g *generator) joinType() string {
	return pick(g, "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")
}

func (g *generator) joinLaterally(b budget) input {
	left := g.item(budget{b.depth, b.factors - 1})
	right := g.lateral(budget{b.depth, 1}, left.scope)
	both, on := slices.Concat(left.scope, right.scope), "true"
	if g.percent(30) {
		on = g.condition(both)
	}
	return input{fmt.Sprintf("(%s %s %s ON %s)", left.sql, pick(g, "JOIN", "LEFT JOIN"), right.sql, on), both}
}

// equality equates a column of each side or, if none are of one kind, whether they are NULL.
func (g *generator) equality(left, right scope) string {
	for range 5 {
		column := pick(g, left...)
		if matches := right.ofKind(column.kind); len(matches) > 0 {
			return column.sql + " = " + pick(g, matches...).sql
		}
	}
	return fmt.Sprintf("(%s IS NULL) = (%s IS NULL)", pick(g, left...).sql, pick(g, right...).sql)
}

// link returns a comparison between the two sides, most often an equality of columns.
func (g *generator) link(left, right scope) string {
	column := pick(g, left...)
	for tries := 0; tries < 5 && len(right.ofKind(column.kind)) == 0; tries++ {
		column = pick(g, left...)
	}
	operator := pick(g, "=", "=", "=", "=", "=", "<", ">=", "<>", "IS NOT DISTINCT FROM")
	other := g.expression(right, column.kind, pick(g, 0, 0, 1))
	if like := right.ofKind(g.kindLike(column.kind)); len(like) > 0 && g.percent(70) {
		other = pick(g, like...).sql
	}
	return fmt.Sprintf("%s %s %s", g.expression(left, column.kind, pick(g, 0, 0, 0, 1)), operator, other)
}

// joinByName joins with USING or NATURAL, after renaming the columns so that just one name is shared.
func (g *generator) joinByName(b budget) input {
	source, columns := g.primary(budget{b.depth, b.factors - 1})
	shared := g.random.IntN(len(columns))
	key := expression{g.name("k"), columns[shared].kind}
	other := g.query(budget{0, 1}, []kind{g.kindLike(key.kind), pick(g, allKinds...)})
	key.kind = wider(key.kind, other.kinds[0])
	g.chooseAmong(key.kind)
	left := g.renamed(source, columns, shared, key.sql)
	right := g.renamed("("+other.sql+")", other.columns(), 0, key.sql)
	sql := fmt.Sprintf("(%s NATURAL %s %s)", left.sql, g.joinType(), right.sql)
	if g.percent(60) {
		sql = fmt.Sprintf("(%s %s %s USING (%s))", left.sql, g.joinType(), right.sql, key.sql)
	}
	return input{sql, slices.Concat(scope{key}, left.scope, right.scope)}
}

// renamed calls one column key, and gives the others new names.
func (g *generator) renamed(source string, columns scope, shared int, key string) input {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].sql = g.name("n")
	}
	columns[shared].sql = key
	item := aliased(source, g.name("r"), columns)
	item.sql += fmt.Sprintf(" (%s)", columns)
	return item
}
