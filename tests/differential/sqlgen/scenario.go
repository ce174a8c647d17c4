package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Step is a Restart, a Source, an Append, a View, an Index or a Transaction. It prints as SQL.
type Step fmt.Stringer

// Restart opens the database, after closing it if it is open.
type Restart struct {
	Workers int
	Memory  int64
}

func (r Restart) String() string {
	return fmt.Sprintf("-- restart with --workers %d --memory %d", r.Workers, r.Memory)
}

// View defines a materialized view.
type View struct {
	Name, Query string
	// Ordered is set if the query sorts by all its columns.
	Ordered bool
	// OneShot is set if the query cannot be kept as a view, and so is only run.
	OneShot bool
	Traits
}

func (v View) String() string {
	return fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (on_error = 'fail') AS %s;", v.Name, v.Query)
}

// Transaction is a single statement, or several between BEGIN and COMMIT or ROLLBACK.
type Transaction []string

func (t Transaction) String() string { return strings.Join(t, ";\n") + ";" }

// Scenario returns steps that begin with a Restart and define the given number of random views.
func Scenario(seed uint64, views int) []Step {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	steps := append([]Step{g.restart()}, g.schema()...)
	early := g.between(0, views)
	for range early {
		steps = append(steps, g.view()...)
	}
	steps = append(steps, g.firstRows()...)
	for late, changes := views-early, 12; late > 0 || changes > 0; {
		switch {
		case late > 0 && g.percent(75):
			steps, late = append(steps, g.view()...), late-1
		case g.percent(12):
			steps = append(steps, g.restart())
		case len(g.sources) > 0 && g.percent(30):
			steps, changes = append(steps, g.appendTo(pick(g, g.sources...), g.between(1, 3))), changes-1
		default:
			steps, changes = append(steps, g.transaction()), changes-1
		}
	}
	return steps
}

// schema defines small tables, and sometimes a source, or a table that a new view reads in several slices.
func (g *generator) schema() (steps []Step) {
	kinds := []kind{int4, pick(g, integers...), pick(g, allKinds...), pick(g, allKinds...), pick(g, allKinds...)}
	for _, factors := range pick(g, []int{1, 1}, []int{1, 1}, []int{1, 1, 1}, []int{1, 1, 1}, []int{1, 1, 3}) {
		t, create := g.createTable(kinds, factors)
		g.tables, g.relations = append(g.tables, t), append(g.relations, t.relation)
		steps = append(steps, Transaction{create}, View{Name: g.name("v"), Query: "SELECT * FROM " + t.name})
		if g.percent(40) {
			steps = append(steps, g.index(t.relation)...)
		}
	}
	if g.percent(30) {
		steps = append(steps, g.createSource(kinds))
	}
	return steps
}

func (g *generator) firstRows() (steps []Step) {
	for _, t := range g.tables {
		switch {
		case t.factors > 1:
			steps = append(steps, Transaction{g.insertRows(t, g.between(100, 400))})
		case t.keyColumns > 0:
			steps = append(steps, Transaction{g.insertRows(t, g.between(5, 12)) + " ON CONFLICT DO NOTHING"})
		default:
			steps = append(steps, Transaction{g.insertRows(t, g.between(5, 10))})
		}
	}
	for _, source := range g.sources {
		steps = append(steps, g.appendTo(source, g.between(1, 6)))
	}
	return steps
}

// restart often leaves so little memory that the operators evict their state at every epoch.
func (g *generator) restart() Restart {
	return Restart{Workers: pick(g, 1, 2, 3, 5), Memory: pick[int64](g, 8, 256<<10, 256<<20)}
}

// view defines a view, and sometimes an index on it.
func (g *generator) view() []Step {
	g.traits, g.risky, g.subqueries = Traits{}, g.percent(10), pick(g, 0, 0, 0, 1, 1, 2)
	switch {
	case g.percent(3):
		return []Step{g.failingView()}
	case g.percent(2):
		sql := g.recursive()
		return []Step{View{Name: g.name("v"), Query: sql, OneShot: true, Traits: g.traits}}
	}
	b := budget{depth: g.between(0, 2-g.subqueries), factors: pick(g, 1, 1, 2, 2, 3)}
	q := g.query(b, nil)
	v := View{Name: g.name("v"), Query: q.sql, Ordered: q.ordered, Traits: g.traits}
	r := relation{v.Name, q.columns(), b.factors, v.Traits}
	switch {
	case g.percent(20):
		g.relations = append(g.relations, r)
	case g.percent(5):
		return append([]Step{v}, g.index(r)...)
	}
	return []Step{v}
}

// failingView divides by zero on some rows of a table, which no order of evaluation can avoid.
func (g *generator) failingView() View {
	g.risky, g.subqueries = false, 0
	t := pick(g, g.tables...)
	column := pick(g, t.columns...)
	sql := fmt.Sprintf("SELECT 1 / (%s <> %s)::int4 AS c1 FROM %s WHERE %s",
		column.sql, g.quoted(column.kind), t.name, g.condition(t.columns))
	return View{Name: g.name("v"), Query: sql, Traits: Traits{Fails: true}}
}

func (g *generator) transaction() Transaction {
	if g.percent(55) {
		return Transaction{g.change()}
	}
	t := Transaction{"BEGIN"}
	for range g.between(2, 5) {
		t = append(t, g.change())
	}
	return append(t, pick(g, "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"))
}
