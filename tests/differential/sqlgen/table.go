package sqlgen

import (
	"fmt"
	"slices"
)

// table is a relation whose first keyColumns columns are its primary key.
type table struct {
	relation
	keyColumns int
}

// modifiers hold every value of the kind's domain, if only by rounding it.
var modifiers = map[kind]string{numeric: "(24, 1)", varchar: "(3)", timestamp: "(0)"}

// createTable draws the columns from a few kinds, so that tables have some to join on.
func (g *generator) createTable(kinds []kind) (table, string) {
	t := table{relation: relation{name: g.name("t"), factors: 1}, keyColumns: pick(g, 0, 0, 1, 2)}
	definition := list(g.between(3, 6), func(i int) string {
		k := pick(g, kinds...)
		t.columns = append(t.columns, expression{columnName(i), k})
		return fmt.Sprintf("%s %s%s", columnName(i), k, pick(g, "", "", modifiers[k]))
	})
	if t.keyColumns > 0 {
		definition += fmt.Sprintf(", PRIMARY KEY (%s)", t.columns[:t.keyColumns])
	}
	return t, fmt.Sprintf("CREATE TABLE %s (%s)", t.name, definition)
}

// change returns a statement whose only possible error is a duplicate key.
func (g *generator) change() string {
	g.traits, g.risky = Traits{}, false
	t := pick(g, g.tables...)
	switch {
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
	return fmt.Sprintf("INSERT INTO %s VALUES %s", t.name, list(rows, func(int) string {
		return "(" + list(len(t.columns), func(i int) string { return g.valueFor(t, i) }) + ")"
	}))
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
