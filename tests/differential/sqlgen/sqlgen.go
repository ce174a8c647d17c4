// Package sqlgen turns a seed into a scenario: tables, views, changes and restarts. Every query is
// type-correct and has one right answer, so that two databases can be compared on it.
//
// A query is built from the inside out. FROM yields a scope, the typed expressions that the clauses after
// it may use, and each clause draws expressions over that scope from a grammar. A family of constructs is
// a file, and enters by a case in query, from, join or selection, or by rows in grammar.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// Traits say how closely two right answers to a query must agree.
type Traits struct {
	// Respelled is set if the query chooses among equal values that print differently, as GROUP BY does
	// between 2.5 and 2.50.
	Respelled bool
	// MayFail is set if it depends on the order of evaluation whether the query raises a data exception.
	MayFail bool
	// Fails is set if the query raises a data exception on some data, whatever that order.
	Fails bool
}

// generator holds the state of one scenario.
type generator struct {
	random          *rand.Rand
	names           int
	tables, sources []table
	// relations are the tables, views and CTEs that FROM can name.
	relations []relation
	// traits describe as much of the current query as has been built.
	traits Traits
	// risky allows expressions that can fail.
	risky bool
	// subqueries is how much more deeply expressions may nest queries.
	subqueries int
	// outer holds the columns of the queries around the current one.
	outer scope
}

// restore sets a variable, and returns a function that gives it back its value.
func restore[T any](variable *T, value T) func() {
	old := *variable
	*variable = value
	return func() { *variable = old }
}

// expression is SQL that needs no parentheses around it.
type expression struct {
	sql  string
	kind kind
}

// scope lists the expressions from which others are built: columns or, after grouping, keys and aggregates.
type scope []expression

func (s scope) String() string {
	return list(len(s), func(i int) string { return s[i].sql })
}

func (s scope) ofKind(k kind) (matches scope) {
	for _, e := range s {
		if e.kind == k {
			matches = append(matches, e)
		}
	}
	return matches
}

var qualifiedName = regexp.MustCompile(`^\w+\.\w+$`)

// columns returns the plain columns, which alone mean the same in a subquery and in a grouping set.
func (s scope) columns() scope {
	return slices.DeleteFunc(slices.Clone(s), func(e expression) bool { return !qualifiedName.MatchString(e.sql) })
}

func (s scope) kinds() []kind {
	kinds := make([]kind, len(s))
	for i, e := range s {
		kinds[i] = e.kind
	}
	return kinds
}

// chooseAmong notes that the query keeps one of several values that are equal.
func (g *generator) chooseAmong(kinds ...kind) {
	for _, k := range kinds {
		g.traits.Respelled = g.traits.Respelled || k.hasSynonyms()
	}
}

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *generator) percent(n int) bool { return g.random.IntN(100) < n }

func (g *generator) between(least, most int) int { return least + g.random.IntN(most-least+1) }

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

// list joins n items with commas.
func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}
