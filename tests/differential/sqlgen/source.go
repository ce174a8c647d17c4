package sqlgen

import (
	"fmt"
	"strings"
)

// Source defines an append-only input, which reads a CSV file of its name in the folder $DIR.
type Source struct{ Name, Columns string }

func (s Source) String() string {
	return fmt.Sprintf("CREATE SOURCE %[1]s (%s) WITH (connector = 'file', path = '$DIR/%[1]s.csv') "+
		"FORMAT PLAIN ENCODE CSV (header = false, null = 'NULL');", s.Name, s.Columns)
}

// Append adds rows to the file of a source. Each value is a quoted literal or NULL.
type Append struct {
	Source string
	Rows   [][]string
}

// String returns the statement that adds the rows to a table.
func (a Append) String() string {
	return fmt.Sprintf("INSERT INTO %s VALUES %s;", a.Source, list(len(a.Rows), func(i int) string {
		return "(" + strings.Join(a.Rows[i], ", ") + ")"
	}))
}

// CSV returns the lines to add to the file.
// NULL is spelled out, because a source skips a row of nothing but delimiters.
func (a Append) CSV() string {
	field := strings.NewReplacer(`"`, `""`, `'`, `"`)
	var lines strings.Builder
	for _, row := range a.Rows {
		fmt.Fprintln(&lines, field.Replace(strings.Join(row, ",")))
	}
	return lines.String()
}

func (g *generator) createSource(kinds []kind) Source {
	source := table{relation: relation{name: g.name("s"), factors: 1}}
	definition := g.defineColumns(&source, kinds)
	g.sources, g.relations = append(g.sources, source), append(g.relations, source.relation, source.relation)
	return Source{source.name, definition}
}

func (g *generator) appendTo(t table, rows int) Append {
	a := Append{Source: t.name, Rows: make([][]string, rows)}
	for i := range a.Rows {
		for column := range t.columns {
			a.Rows[i] = append(a.Rows[i], g.valueFor(t, column))
		}
	}
	return a
}
