package eventtime

import (
	"maps"
	"slices"
)

var taskTable = relation{"task", func(w *world) ([]event, instant) { return slices.Collect(maps.Values(w.tasks)), never }}

// sliding keeps the rows that meet a condition on $now, which is now() moved back to the time of the events.
func sliding(name string, from relation, condition string, holds func(e event, now instant) bool) query {
	return query{name: name, sql: "SELECT id, at FROM " + from.sql + " WHERE " + condition, answer: func(w *world, emit emitter) {
		events, _ := from.read(w)
		for _, e := range where(events, func(e event) bool { return holds(e, w.now) }) {
			emit(false, e.id, e.at)
		}
	}}
}

var clockQueries = []query{
	sliding("clock_after", streamA, "at > $now - INTERVAL '9 hours'", func(e event, now instant) bool {
		return e.at > now-9*hour
	}),
	sliding("clock_from", taskTable, "at >= $now", func(e event, now instant) bool { return e.at >= now }),
	sliding("clock_before", taskTable, "at < $now", func(e event, now instant) bool { return e.at != null && e.at < now }),
	sliding("clock_until", streamB, "$now >= at + INTERVAL '2 hours'", func(e event, now instant) bool {
		return now >= e.at+2*hour
	}),
	sliding("clock_between", taskTable, "at BETWEEN $now - INTERVAL '20 hours' AND $now + INTERVAL '3 hours'",
		func(e event, now instant) bool { return now-20*hour <= e.at && e.at <= now+3*hour }),
	sliding("clock_or", taskTable, "at > $now OR k = 1", func(e event, now instant) bool { return e.at > now || e.k == 1 }),
	{
		name: "clock_filter",
		sql:  "SELECT k, count(*), sum(v) FILTER (WHERE at > $now - INTERVAL '12 hours') FROM task GROUP BY k",
		answer: func(w *world, emit emitter) {
			tasks, _ := taskTable.read(w)
			for _, g := range groups(tasks, byKey) {
				emit(false, g[0].k, len(g), sum(between(g, w.now-12*hour+1, -never)))
			}
		},
	},
	{
		name: "clock_windows",
		sql: "SELECT window_start, " + statistics.sql +
			" FROM TUMBLE(a, at, '6 hours') WHERE at >= $now - INTERVAL '40 hours' GROUP BY 1",
		answer: func(w *world, emit emitter) {
			for _, g := range groups(tumble(6)(w, between(w.a.accepted, w.now-40*hour, -never)), byWindow) {
				emit(false, append([]any{g[0].start}, statistics.of(g)...)...)
			}
		},
	},
}
