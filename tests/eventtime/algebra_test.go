package eventtime

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/millrace-db/millrace/tests/program"
)

// windowing gives each event once for each window that it is in.
type windowing func(w *world, events []event) []event

func tumble(size instant) windowing { return hop(size, size, 0) }

// hop takes hours.
func hop(slide, size, offset instant) windowing {
	slide, size, offset = slide*hour, size*hour, offset*hour
	return func(_ *world, events []event) (out []event) {
		for _, e := range events {
			latest := e.at - ((e.at-offset)%slide+slide)%slide
			for e.start = latest; e.start+size > e.at; e.start -= slide {
				e.end = e.start + size
				out = append(out, e)
			}
		}
		return out
	}
}

// days gives windows of n days, one beginning at each midnight.
func days(n int) windowing {
	return calendar(n, func(t time.Time, i int) time.Time {
		return time.Date(t.Year(), t.Month(), t.Day()+i, 0, 0, 0, 0, t.Location())
	})
}

// months gives windows of n months, one beginning with each month.
func months(n int) windowing {
	return calendar(n, func(t time.Time, i int) time.Time {
		return time.Date(t.Year(), t.Month()+time.Month(i), 1, 0, 0, 0, 0, t.Location())
	})
}

// calendar is given the start of the period that is i after that of a time.
func calendar(n int, edge func(t time.Time, i int) time.Time) windowing {
	return func(w *world, events []event) (out []event) {
		for _, e := range events {
			for back := range n {
				e.start = instant(edge(w.local(e.at), -back).UnixMicro())
				e.end = instant(edge(w.local(e.at), n-back).UnixMicro())
				out = append(out, e)
			}
		}
		return out
	}
}

// sessions takes a gap in hours.
func sessions(gap instant, key keying) windowing {
	return func(_ *world, events []event) (out []event) {
		for _, rest := range groups(events, key) {
			for len(rest) > 0 {
				n := 1
				for n < len(rest) && rest[n].at-rest[n-1].at <= gap*hour {
					n++
				}
				for _, e := range rest[:n] {
					e.start, e.end = rest[0].at, rest[n-1].at+gap*hour
					out = append(out, e)
				}
				rest = rest[n:]
			}
		}
		return out
	}
}

// keying keeps of an event only what it is grouped by.
type keying func(event) event

func together(event) event         { return event{} }
func byKey(e event) event          { return event{k: e.k} }
func byWindow(e event) event       { return event{start: e.start, end: e.end} }
func byWindowAndKey(e event) event { return event{k: e.k, start: e.start, end: e.end} }

// groups returns each group in order of time and then of id. Events that tie on both are copies.
func groups(events []event, key keying) [][]event {
	found := map[event][]event{}
	for _, e := range slices.SortedFunc(slices.Values(events), func(x, y event) int {
		return cmp.Or(cmp.Compare(x.at, y.at), cmp.Compare(x.id, y.id))
	}) {
		found[key(e)] = append(found[key(e)], e)
	}
	return slices.Collect(maps.Values(found))
}

func where(events []event, keep func(event) bool) []event {
	return slices.DeleteFunc(slices.Clone(events), func(e event) bool { return !keep(e) })
}

// values returns those that are not NULL.
func values(events []event) (vs []int64) {
	for _, e := range events {
		if e.v != null {
			vs = append(vs, e.v)
		}
	}
	return vs
}

func sum(events []event) (total int64) {
	vs := values(events)
	if len(vs) == 0 {
		return null
	}
	for _, v := range vs {
		total += v
	}
	return total
}

// aggregates are a select list and what it gives for a group.
type aggregates struct {
	sql string
	of  func(group []event) []any
}

var (
	totals = aggregates{"count(*) AS n, sum(v) AS total", func(g []event) []any { return []any{len(g), sum(g)} }}

	statistics = aggregates{
		"count(*) AS n, count(v), sum(v), min(v), max(v), (avg(v) * 100)::int AS mean",
		func(g []event) []any {
			vs := values(g)
			if len(vs) == 0 {
				return []any{len(g), 0, "", "", "", ""}
			}
			mean := int(math.Round(float64(100*sum(g)) / float64(len(vs))))
			return []any{len(g), len(vs), sum(g), slices.Min(vs), slices.Max(vs), mean}
		},
	}

	distinct = aggregates{"count(*) AS n, count(DISTINCT v)", func(g []event) []any {
		return []any{len(g), len(slices.Compact(slices.Sorted(slices.Values(values(g)))))}
	}}

	ordered = aggregates{"string_agg(v::text, ' ' ORDER BY at, id)", func(g []event) []any {
		return []any{strings.ReplaceAll(program.Row(values(g)...), "|", " ")}
	}}
)

type joinKind struct {
	name, sql             string
	keepsLeft, keepsRight bool
}

var (
	inner = joinKind{"inner", "JOIN", false, false}
	left  = joinKind{"left", "LEFT JOIN", true, false}
	right = joinKind{"right", "RIGHT JOIN", false, true}
	full  = joinKind{"full", "FULL JOIN", true, true}
)

func sameKey(l, r event) bool { return l.k == r.k && l.k != null }

// join calls pair with each row of a join.
func join(kind joinKind, lefts, rights []event, on func(l, r event) bool, pair func(l, r event)) {
	matched := make([]bool, len(rights))
	for _, l := range lefts {
		alone := true
		for i, r := range rights {
			if on(l, r) {
				alone, matched[i] = false, true
				pair(l, r)
			}
		}
		if alone && kind.keepsLeft {
			pair(l, absent)
		}
	}
	for i, r := range rights {
		if !matched[i] && kind.keepsRight {
			pair(absent, r)
		}
	}
}
