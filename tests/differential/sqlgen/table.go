package sqlgen

import (
	"fmt"
	"slices"
	"strings"
)

// table is a relation whose first keyColumns columns are its primary key.
type table struct {
	relation
	keyColumns int
}

// modifiers hold every value of the kind's domain, if only by rounding it.
var modifiers = map[kind]string{numeric: "(24, 1)", varchar: "(3)", timestamp: "(0)", bpchar: "(3)"}

// defineColumns draws the columns from a few kinds, so that tables have some to join on.
func (g *generator) defineColumns(t *table, kinds []kind) string {
	return list(g.between(3, 6), func(i int) string {
		k := pick(g, kinds...)
		t.columns = append(t.columns, expression{columnName(i), k})
		return fmt.Sprintf("%s %s%s", columnName(i), k, pick(g, "", "", modifiers[k]))
	})
}

// createTable returns a table that holds about ten rows to the power of factors.
func (g *generator) createTable(kinds []kind, factors int) (table, string) {
	t := table{relation: relation{name: g.name("t"), factors: factors}}
	if factors == 1 {
		t.keyColumns = pick(g, 0, 0, 1, 2)
	}
	definition := g.defineColumns(&t, kinds)
	if t.keyColumns > 0 {
		definition += fmt.Sprintf(", PRIMARY KEY (%s)", t.columns[:t.keyColumns])
	}
	return t, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, definition)
}

// change returns a statement whose only possible error is a duplicate key.
func (g *generator) change() string {
	g.traits, g.risky, g.subqueries = Traits{}, false, 0
	t := pick(g, g.tables...)
	switch {
	case g.percent(2):
		return "TRUNCATE " + t.name
	case g.percent(20) && t.keyColumns > 0:
		return g.upsert(t)
	case g.percent(10):
		return g.joinedChange(t)
	case g.percent(40):
		return g.insert(t)
	case g.percent(60):
		return fmt.Sprintf("UPDATE %s SET %s%s", t.name, g.assignment(t), g.rowsToChange(t))
	case g.percent(25) && t.keyColumns == 0:
		order := list(len(t.columns), func(i int) string { return t.columns[i].sql + "::text || ''" })
		return fmt.Sprintf("INSERT INTO %[1]s SELECT * FROM %[1]s%s ORDER BY %s LIMIT 3", t.name, g.rowsToChange(t), order)
	}
	return "DELETE FROM " + t.name + g.rowsToChange(t)
}

func (g *generator) insert(t table) string {
	rows := g.between(1, 4)
	if t.keyColumns > 0 {
		rows = pick(g, 1, 1, 2)
	}
	return g.insertRows(t, rows)
}

func (g *generator) insertRows(t table, rows int) string {
	return strings.TrimSuffix(g.appendTo(t, rows).String(), ";")
}

func (g *generator) upsert(t table) string {
	if g.percent(30) {
		return g.insertRows(t, 3) + " ON CONFLICT DO NOTHING"
	}
	column := pick(g, t.columns[t.keyColumns:]...).sql
	both := slices.Concat(aliased("", t.name, t.columns).scope, aliased("", "excluded", t.columns).scope)
	return fmt.Sprintf("%s ON CONFLICT (%s) DO UPDATE SET %s = excluded.%[3]s%s",
		g.insertRows(t, 1), t.columns[:t.keyColumns], column, g.where(both))
}

// joinedChange assigns only a constant, since any one of the rows that match may supply a value.
func (g *generator) joinedChange(t table) string {
	g.subqueries = pick(g, 0, 0, 1)
	target, other := aliased(t.name, g.name("r"), t.columns), g.item(budget{0, 1})
	condition := g.link(target.scope, other.scope) + " AND " + g.condition(slices.Concat(target.scope, other.scope))
	if g.percent(40) {
		return fmt.Sprintf("DELETE FROM %s USING %s WHERE %s", target.sql, other.sql, condition)
	}
	i := g.between(t.keyColumns, len(t.columns)-1)
	return fmt.Sprintf("UPDATE %s SET %s = %s FROM %s WHERE %s",
		target.sql, t.columns[i].sql, g.valueFor(t, i), other.sql, condition)
}

func (g *generator) valueFor(t table, column int) string {
	if column < t.keyColumns {
		return g.quoted(t.columns[column].kind)
	}
	return g.nullable(t.columns[column].kind)
}

// assignment sets a key only to a constant: whether any other new key collides depends on the order in
// which PostgreSQL visits the rows.
func (g *generator) assignment(t table) string {
	i := g.random.IntN(len(t.columns))
	column, value := t.columns[i], g.valueFor(t, i)
	switch {
	case i < t.keyColumns || modifiers[column.kind] != "" || g.percent(50):
	case slices.Contains(integers, column.kind):
		value = g.expression(t.columns, column.kind, 2) + " % 4"
	default:
		value = g.expression(t.columns, column.kind, 1)
	}
	return column.sql + " = " + value
}

func (g *generator) rowsToChange(t table) string {
	switch {
	case g.percent(5):
		return ""
	case g.percent(60):
		column := t.columns[pick(g, 0, g.random.IntN(len(t.columns)))]
		return fmt.Sprintf(" WHERE %s %s %s", column.sql, pick(g, "=", "=", "=", "<", ">="), g.quoted(column.kind))
	}
	return " WHERE " + g.condition(t.columns)
}
