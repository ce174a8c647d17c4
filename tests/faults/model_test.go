package faults

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/millrace-db/millrace/tests/program"
)

const (
	maxViews   = 7
	accountIDs = 600
	// window is a length in events, which come a second apart.
	window = 40
)

type account struct{ group, amount int }

type event struct{ ID, Account, Amount int }

// model is what the database should hold. A transaction changes a clone.
type model struct {
	// commits counts the transactions, each of which writes its number to the table progress.
	commits  int
	accounts map[int]account
	// views maps the number of each view to its query, which reads only views with lower numbers.
	views map[int]query
	// sinks maps each name to the number of the view that it reads, or to fromEvents.
	sinks map[string]int
	// extra says that the table has one more column.
	extra bool
}

const fromEvents = -1

func (m model) clone() model {
	m.accounts, m.views, m.sinks = maps.Clone(m.accounts), maps.Clone(m.views), maps.Clone(m.sinks)
	return m
}

func (m model) numbers() []int { return slices.Sorted(maps.Keys(m.views)) }

// drop removes a view and all that depends on it.
func (m model) drop(view int) {
	delete(m.views, view)
	maps.DeleteFunc(m.sinks, func(_ string, from int) bool { return from == view })
	for other, q := range m.views {
		if slices.Contains(q.reads, view) {
			m.drop(other)
		}
	}
}

// readsSource reports whether a view may lack something until FLUSH.
func (m model) readsSource(view int) bool {
	return m.views[view].streams || slices.ContainsFunc(m.views[view].reads, m.readsSource)
}

// result is the rows of a query, each of which has the key k and the value v. So any can replace any other.
type result map[int]int

func (r result) rows() (rows []string) {
	for k, v := range r {
		rows = append(rows, program.Row(k, v))
	}
	return rows
}

// world is what a query reads.
type world struct {
	model
	events []event
}

func (w world) answer(view int) result {
	r := result{}
	w.views[view].compute(w, r)
	return r
}

type query struct {
	sql     string
	reads   []int
	streams bool
	compute func(world, result)
}

func newQuery(random *rand.Rand, readable []int) query {
	n := 2 + random.IntN(9)
	queries := slices.Concat(tableQueries(n), sourceQueries(n))
	if len(readable) > 0 && random.IntN(2) == 0 {
		queries = viewQueries(n, pick(random, readable), pick(random, readable))
	}
	return pick(random, queries)
}

func tableQueries(n int) []query {
	return []query{{
		sql: fmt.Sprintf("SELECT grp AS k, sum(amount)::bigint AS v FROM account WHERE amount > %d GROUP BY grp", n),
		compute: func(w world, r result) {
			for _, a := range w.accounts {
				if a.amount > n {
					r[a.group] += a.amount
				}
			}
		},
	}, {
		sql: fmt.Sprintf("SELECT id AS k, amount AS v FROM account WHERE amount %% %d > 0", n),
		compute: func(w world, r result) {
			for id, a := range w.accounts {
				if a.amount%n > 0 {
					r[id] = a.amount
				}
			}
		},
	}, {
		sql: fmt.Sprintf("SELECT grp %% %d AS k, count(DISTINCT amount) AS v FROM account GROUP BY 1", n),
		compute: func(w world, r result) {
			seen := map[account]bool{}
			for _, a := range w.accounts {
				if a.group %= n; !seen[a] {
					seen[a] = true
					r[a.group]++
				}
			}
		},
	}}
}

func sourceQueries(n int) []query {
	return []query{{
		sql: fmt.Sprintf("SELECT account %% %d AS k, count(*) AS v FROM event GROUP BY 1", n), streams: true,
		compute: func(w world, r result) {
			for _, e := range w.events {
				r[e.Account%n]++
			}
		},
	}, {
		sql: fmt.Sprintf(`SELECT grp AS k, sum(e.amount)::bigint AS v FROM event e JOIN account a ON a.id = e.account
			GROUP BY grp HAVING grp <> %d`, n), streams: true,
		compute: func(w world, r result) {
			for _, e := range w.events {
				if a, joins := w.accounts[e.Account]; joins && a.group != n {
					r[a.group] += e.Amount
				}
			}
		},
	}, {
		sql: fmt.Sprintf(`SELECT extract(epoch FROM window_start)::bigint AS k, max(amount + %d) AS v
			FROM TUMBLE(event, at, INTERVAL '%d seconds') GROUP BY window_start EMIT ON WINDOW CLOSE`, n, window), streams: true,
		compute: func(w world, r result) {
			for _, e := range w.events[:max(len(w.events)-1, 0)/window*window] {
				r[e.ID/window*window] = max(r[e.ID/window*window], e.Amount+n)
			}
		},
	}}
}

func viewQueries(n, a, b int) []query {
	return []query{{
		sql: fmt.Sprintf("SELECT k %% %d AS k, max(v) AS v FROM v%d GROUP BY 1", n, a), reads: []int{a},
		compute: func(w world, r result) {
			for k, v := range w.answer(a) {
				r[k%n] = max(r[k%n], v)
			}
		},
	}, {
		sql: fmt.Sprintf("SELECT k, v FROM v%d ORDER BY v DESC, k LIMIT %d", a, n), reads: []int{a},
		compute: func(w world, r result) {
			all := w.answer(a)
			keys := slices.SortedFunc(maps.Keys(all), func(x, y int) int { return cmp.Or(all[y]-all[x], x-y) })
			for _, k := range keys[:min(n, len(keys))] {
				r[k] = all[k]
			}
		},
	}, {
		sql:   fmt.Sprintf("SELECT a.k, a.v + coalesce(b.v, %d) AS v FROM v%d a LEFT JOIN v%d b ON a.k = b.k", n, a, b),
		reads: []int{a, b},
		compute: func(w world, r result) {
			right := w.answer(b)
			for k, v := range w.answer(a) {
				if other, joins := right[k]; joins {
					r[k] = v + other
				} else {
					r[k] = v + n
				}
			}
		},
	}}
}
