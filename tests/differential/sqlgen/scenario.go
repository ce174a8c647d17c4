package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Step is a Restart, a View or a Transaction. It prints as SQL.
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
	Traits
}

func (v View) String() string {
	return fmt.Sprintf("CREATE MATERIALIZED VIEW %s AS %s;", v.Name, v.Query)
}

// Transaction is a single statement, or several between BEGIN and COMMIT or ROLLBACK.
type Transaction []string

func (t Transaction) String() string { return strings.Join(t, ";\n") + ";" }

// Scenario returns steps that begin with a Restart and define the given number of random views.
func Scenario(seed uint64, views int) []Step {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	steps := []Step{g.restart()}
	kinds := []kind{int4, pick(g, integers...), pick(g, allKinds...), pick(g, allKinds...), pick(g, allKinds...)}
	for range g.between(2, 3) {
		t, create := g.createTable(kinds)
		g.tables, g.relations = append(g.tables, t), append(g.relations, t.relation)
		steps = append(steps, Transaction{create}, View{Name: g.name("v"), Query: "SELECT * FROM " + t.name})
	}
	early := g.between(0, views)
	for range early {
		steps = append(steps, g.view())
	}
	for _, t := range g.tables {
		for range 3 + 2*t.keyColumns {
			steps = append(steps, Transaction{g.insert(t)})
		}
	}
	for late, transactions := views-early, 12; late > 0 || transactions > 0; {
		switch {
		case late > 0 && g.percent(75):
			steps, late = append(steps, g.view()), late-1
		case g.percent(12):
			steps = append(steps, g.restart())
		default:
			steps, transactions = append(steps, g.transaction()), transactions-1
		}
	}
	return steps
}

// restart often leaves so little memory that the operators evict their state at every epoch.
func (g *generator) restart() Restart {
	return Restart{Workers: pick(g, 1, 2, 3, 5), Memory: pick[int64](g, 8, 256<<10, 256<<20)}
}

func (g *generator) view() View {
	g.traits, g.risky = Traits{}, g.percent(10)
	if g.percent(3) {
		return g.failingView()
	}
	b := budget{depth: g.between(0, 2), factors: pick(g, 1, 1, 2, 2, 3)}
	q := g.query(b, nil)
	v := View{Name: g.name("v"), Query: q.sql, Ordered: q.ordered, Traits: g.traits}
	if g.percent(25) {
		g.relations = append(g.relations, relation{v.Name, q.columns(), b.factors, v.Traits})
	}
	return v
}

// failingView divides by zero on some rows of a table, which no order of evaluation can avoid.
func (g *generator) failingView() View {
	g.risky = false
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
