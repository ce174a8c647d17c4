package eventtime

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator makes up the input, and tells the world of it.
type generator struct {
	*world
	random *rand.Rand
	// front is about where the events have got to.
	front  instant
	lastID int64
}

// delivery is some events for one split, which a table takes in one transaction.
type delivery struct {
	to     *stream
	split  int
	events []event
}

func (g *generator) hours(n int) instant { return instant(g.random.IntN(n)) * hour }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

// nullable returns a number from low to high, or now and then NULL.
func (g *generator) nullable(low, high int64) int64 {
	if g.oneIn(8) {
		return null
	}
	return low + g.random.Int64N(high-low+1)
}

// fresh returns an event at a time or, now and then, a microsecond to either side. Whole hours put many events on the
// edges of windows, and exactly a gap or a join's reach apart.
func (g *generator) fresh(at instant) event {
	if g.lastID++; g.oneIn(5) {
		at += instant(g.random.IntN(3) - 1)
	}
	return event{id: g.lastID, k: g.nullable(0, 3), v: g.nullable(-4, 9), at: at}
}

func (g *generator) next(s *stream, split int) event {
	switch roll := g.random.IntN(100); {
	case roll < 10:
		return s.accepted[len(s.accepted)-1-g.random.IntN(min(len(s.accepted), 6))]
	case roll < 20:
		return g.fresh(s.marks[split])
	case roll < 22:
		g.front += g.hours(30)
	case roll < 60:
		g.front += hour
	}
	return g.fresh(g.front - g.hours(int(s.delay/hour)+4))
}

// deliveries returns about n events, in portions of all sizes.
func (g *generator) deliveries(n int) (all []delivery) {
	for n > 0 {
		d := delivery{to: []*stream{g.a, g.b}[g.random.IntN(2)]}
		d.split = g.random.IntN(len(d.to.marks))
		for range 1 + g.random.IntN(1<<g.random.IntN(6)) {
			e := g.next(d.to, d.split)
			d.to.judge(d.split, e)
			d.events = append(d.events, e)
		}
		all, n = append(all, d), n-len(d.events)
	}
	return all
}

// changeTask returns statements that insert, update or delete a task.
func (g *generator) changeTask() string {
	e := g.fresh(g.now + g.hours(80) - 25*hour)
	if e.id = g.random.Int64N(30); g.oneIn(10) {
		e.at = null
	}
	if g.oneIn(4) {
		delete(g.tasks, e.id)
		return fmt.Sprint("DELETE FROM task WHERE id = ", e.id)
	}
	g.tasks[e.id] = e
	return g.insert("task", e) + " ON CONFLICT (id) DO UPDATE SET k = excluded.k, v = excluded.v, at = excluded.at"
}

// literals returns the columns of an event in SQL or JSON, which differ only in how they quote.
func (w *world) literals(e event, quote string) []any {
	at := "null"
	if e.at != null {
		at = quote + w.text(e.at, "") + quote
	}
	return []any{e.id, w.text(e.k, "null"), w.text(e.v, "null"), at}
}

func (w *world) insert(table string, events ...event) string {
	rows := make([]string, len(events))
	for i, e := range events {
		rows[i] = fmt.Sprintf("(%d, %s, %s, %s)", w.literals(e, "'")...)
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")
}

func (w *world) jsonLines(events []event) (lines []byte) {
	for _, e := range events {
		lines = fmt.Appendf(lines, `{"id": %d, "k": %s, "v": %s, "at": %s}`+"\n", w.literals(e, `"`)...)
	}
	return lines
}
