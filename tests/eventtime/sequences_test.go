package eventtime

import "fmt"

// firstOf keeps the earliest event of each group.
func firstOf(name, partition string, key keying) query {
	sql := fmt.Sprintf(`SELECT id, at FROM (SELECT *, row_number() OVER (PARTITION BY %s ORDER BY at, id) AS place FROM a)
		AS ranked WHERE place = 1`, partition)
	return closing(name, sql, func(w *world, emit emitter) {
		for _, g := range groups(w.a.accepted, key) {
			emit(g[0].at < w.a.watermark(), g[0].id, g[0].at)
		}
	})
}

// over computes a window function for event i of a key, which closes when the watermark passes the time returned.
func over(name, call string, of func(g []event, i int) (value any, settles instant)) query {
	return closing(name, "SELECT id, at, "+call+" FROM a", func(w *world, emit emitter) {
		for _, g := range groups(w.a.accepted, byKey) {
			for i, e := range g {
				value, settles := of(g, i)
				emit(settles < w.a.watermark(), e.id, e.at, value)
			}
		}
	})
}

func between(g []event, from, to instant) []event {
	return where(g, func(e event) bool { return from <= e.at && e.at <= to })
}

const inOrder = "OVER (PARTITION BY k ORDER BY at, id"

var sequenceQueries = []query{
	firstOf("first_of_id", "id", func(e event) event { return event{id: e.id} }),
	firstOf("first_of_value", "k, v", func(e event) event { return event{k: e.k, v: e.v} }),
	closing("first_in_window",
		"SELECT DISTINCT ON (window_end, k) id FROM TUMBLE(a, at, '8 hours') ORDER BY window_end, k, at, id",
		func(w *world, emit emitter) {
			for _, g := range groups(tumble(8)(w, w.a.accepted), byWindowAndKey) {
				emit(g[0].end <= w.a.watermark(), g[0].id)
			}
		}),
	closing("distinct", "SELECT DISTINCT k, at FROM a", func(w *world, emit emitter) {
		for _, g := range groups(w.a.accepted, func(e event) event { return event{k: e.k, at: e.at} }) {
			emit(g[0].at < w.a.watermark(), g[0].k, g[0].at)
		}
	}),

	over("over_number", "row_number() "+inOrder+")", func(g []event, i int) (any, instant) { return i + 1, g[i].at }),
	over("over_running", "sum(v) OVER (PARTITION BY k ORDER BY at)", func(g []event, i int) (any, instant) {
		return sum(between(g, never, g[i].at)), g[i].at
	}),
	over("over_rows", "sum(v) "+inOrder+" ROWS 2 PRECEDING)", func(g []event, i int) (any, instant) {
		return sum(g[max(i-2, 0) : i+1]), g[i].at
	}),
	over("over_range", "count(*) OVER (PARTITION BY k ORDER BY at RANGE BETWEEN '6 hours' PRECEDING AND '3 hours' FOLLOWING)",
		func(g []event, i int) (any, instant) {
			return len(between(g, g[i].at-6*hour, g[i].at+3*hour)), g[i].at + 3*hour
		}),
	over("over_lag", "lag(v) "+inOrder+")", func(g []event, i int) (any, instant) {
		if i == 0 {
			return absent.v, g[i].at
		}
		return g[i-1].v, g[i].at
	}),
	over("over_lead", "lead(v) "+inOrder+")", func(g []event, i int) (any, instant) {
		if i+1 == len(g) {
			return absent.v, -never
		}
		return g[i+1].v, g[i+1].at
	}),
}
