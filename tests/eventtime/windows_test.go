package eventtime

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// window is a call in FROM, with %s for the relation.
type window struct {
	sql string
	cut windowing
	// lingers is how far beyond its end the watermark must be for it to close.
	lingers instant
}

func tumbling(size instant) window {
	return window{sql: fmt.Sprintf("TUMBLE(%%s, at, INTERVAL '%d hours')", size), cut: tumble(size)}
}

func hopping(slide, size instant) window {
	return window{sql: fmt.Sprintf("HOP(%%s, at, '%d hours', '%d hours')", slide, size), cut: hop(slide, size, 0)}
}

// A row at the very end of a session would still join it, so the watermark must pass that.
var (
	keyedSession = window{"SESSION(%s, at, '6 hours', k)", sessions(6, byKey), 1}
	wholeSession = window{"SESSION(%s, at, '2 hours')", sessions(2, together), 1}
)

// over returns the window of a relation as SQL, and a function that gives its events and the latest end that is closed.
func (win window) over(from relation) relation {
	return relation{fmt.Sprintf(win.sql, from.sql), func(w *world) ([]event, instant) {
		events, mark := from.read(w)
		return win.cut(w, events), mark - win.lingers
	}}
}

// perKey aggregates for each window and key.
func perKey(name string, from relation, calls aggregates) query {
	sql := fmt.Sprintf("SELECT window_start, window_end, k, %s FROM %s GROUP BY 1, 2, 3", calls.sql, from.sql)
	return closing(name, sql, func(w *world, emit emitter) {
		events, mark := from.read(w)
		for _, g := range groups(events, byWindowAndKey) {
			emit(g[0].end <= mark, append([]any{g[0].start, g[0].end, g[0].k}, calls.of(g)...)...)
		}
	})
}

// perWindow aggregates for each window, which it knows by its end alone.
func perWindow(name string, from relation, calls aggregates) query {
	sql := fmt.Sprintf("SELECT window_end, %s FROM %s GROUP BY 1", calls.sql, from.sql)
	return closing(name, sql, func(w *world, emit emitter) {
		events, mark := from.read(w)
		for _, g := range groups(events, func(e event) event { return event{end: e.end} }) {
			emit(g[0].end <= mark, append([]any{g[0].end}, calls.of(g)...)...)
		}
	})
}

func rowByRow(name string, from relation) query {
	return closing(name, "SELECT id, window_start, window_end FROM "+from.sql, func(w *world, emit emitter) {
		events, mark := from.read(w)
		for _, e := range events {
			emit(e.end <= mark, e.id, e.start, e.end)
		}
	})
}

// rounded groups by an expression that gives the start of a window.
func rounded(name, key string, cut windowing, show func(*world, instant) any) query {
	return closing(name, fmt.Sprintf("SELECT %s AS period, %s FROM a GROUP BY 1", key, totals.sql), func(w *world, emit emitter) {
		for _, g := range groups(cut(w, w.a.accepted), byWindow) {
			emit(g[0].end <= w.a.watermark(), show(w, g[0].start), len(g), sum(g))
		}
	})
}

func asTime(_ *world, t instant) any { return t }
func asDate(w *world, t instant) any { return w.local(t).Format(time.DateOnly) }

// counted shows nothing that depends on the order among events of one time.
func counted(name, keys string, key keying) query {
	const size = 3
	sql := fmt.Sprintf(`SELECT window_number, count(*), min(at), max(at) FROM COUNT_WINDOW(a, at, %d%s)
		GROUP BY window_number%[2]s`, size, keys)
	return closing(name, sql, func(w *world, emit emitter) {
		for _, g := range groups(w.a.accepted, key) {
			for number, part := range slices.Collect(slices.Chunk(g, size)) {
				last := part[len(part)-1].at
				emit(len(part) == size && last < w.a.watermark(), number, len(part), part[0].at, last)
			}
		}
	})
}

// topTwo ranks the events of each window by value.
func topTwo(name string, from relation) query {
	sql := `SELECT * FROM (SELECT window_start, id, v,
			row_number() OVER (PARTITION BY window_start, window_end ORDER BY v DESC NULLS LAST, id) AS place
		FROM ` + from.sql + ") AS ranked WHERE place <= 2"
	return closing(name, sql, func(w *world, emit emitter) {
		events, mark := from.read(w)
		for _, g := range groups(events, byWindow) {
			slices.SortFunc(g, func(x, y event) int { return cmp.Or(cmp.Compare(y.v, x.v), cmp.Compare(x.id, y.id)) })
			for i, e := range g[:min(2, len(g))] {
				emit(e.end <= mark, e.start, e.id, e.v, i+1)
			}
		}
	})
}

// busiest finds the keys that have the most events in each window, by joining an aggregate to its own maximum.
func busiest(name string, from relation) query {
	sql := `WITH counts AS (SELECT window_start, k, count(*) AS n FROM ` + from.sql + ` GROUP BY 1, 2)
		SELECT c.* FROM counts c JOIN (SELECT window_start, max(n) AS n FROM counts GROUP BY 1) AS most
		ON c.window_start = most.window_start AND c.n >= most.n`
	return closing(name, sql, func(w *world, emit emitter) {
		events, mark := from.read(w)
		for _, all := range groups(events, byWindow) {
			keys := groups(all, byKey)
			for _, g := range keys {
				if !slices.ContainsFunc(keys, func(other []event) bool { return len(other) > len(g) }) {
					emit(g[0].end <= mark, g[0].start, g[0].k, len(g))
				}
			}
		}
	})
}

// baseQueries always run. Others are stacked on the first, and a source judges its events only while it is read.
var baseQueries = []query{
	perKey("tumble", tumbling(4).over(streamA), totals),
	perKey("tumble_statistics", tumbling(12).over(streamB), statistics),
}

var windowQueries = []query{
	perWindow("tumble_offset", window{sql: "TUMBLE(%s, at, '5 hours', '2 hours')", cut: hop(5, 5, 2)}.over(streamA), distinct),
	rowByRow("tumble_rows", tumbling(3).over(streamA)),

	perKey("hop", hopping(2, 6).over(streamA), statistics),
	perKey("hop_uneven", hopping(4, 10).over(streamA), statistics),
	perWindow("hop_gaps", hopping(7, 3).over(streamA), statistics),
	perKey("hop_deep", hopping(2, 24).over(streamA), statistics),
	perWindow("hop_deep_uneven", hopping(3, 29).over(streamB), totals),
	perKey("hop_offset", window{sql: "HOP(%s, at, '3 hours', '9 hours', '-1 hour')", cut: hop(3, 9, -1)}.over(streamA), totals),
	perWindow("hop_distinct", hopping(2, 17).over(streamA), distinct),
	perKey("hop_ordered", hopping(4, 12).over(streamA), ordered),
	rowByRow("hop_rows", hopping(3, 7).over(streamA)),

	perKey("session", keyedSession.over(streamA), statistics),
	perKey("session_distinct", keyedSession.over(streamA), distinct),
	perKey("session_ordered", keyedSession.over(streamB), ordered),
	perKey("session_split", wholeSession.over(streamA), totals),
	perWindow("session_whole", wholeSession.over(streamA), statistics),
	rowByRow("session_rows", keyedSession.over(streamA)),
	rowByRow("session_whole_rows", wholeSession.over(streamB)),

	counted("count_window", ", k", byKey),
	counted("count_window_whole", "", together),

	rounded("trunc_hour", "date_trunc('hour', at)", tumble(1), asTime),
	rounded("trunc_day", "date_trunc('day', at)", days(1), asTime),
	rounded("trunc_month", "date_trunc('month', at)", months(1), asTime),
	rounded("bin", "date_bin('5 hours', at, '1970-01-01 01:00+00')", hop(5, 5, 1), asTime),
	rounded("cast_date", "at::date", days(1), asDate),
	perKey("day", window{sql: "TUMBLE(%s, at, '1 day')", cut: days(1)}.over(streamA), totals),
	perKey("day_hop", window{sql: "HOP(%s, at, '1 day', '9 days')", cut: days(9)}.over(streamA), statistics),
	perKey("month", window{sql: "TUMBLE(%s, at, '1 month')", cut: months(1)}.over(streamA), totals),
	perWindow("month_hop", window{sql: "HOP(%s, at, '1 month', '3 months')", cut: months(3)}.over(streamA), totals),

	perKey("union_tumble", tumbling(6).over(union), statistics),
	perKey("union_session", keyedSession.over(union), totals),
	perKey("shifted_hop", hopping(2, 6).over(shifted), totals),
	perKey("joined_tumble", tumbling(6).over(joined(inner)), statistics),
	perKey("padded_hop", hopping(2, 18).over(joined(left)), statistics),
	perKey("padded_session", keyedSession.over(joined(left)), statistics),
	perKey("stacked_tumble", tumbling(12).over(stacked("tumble", false)), statistics),
	perKey("stacked_hop", hopping(3, 25).over(stacked("tumble", false)), statistics),
	perKey("stacked_session", keyedSession.over(stacked("tumble", false)), totals),
	perKey("stacked_final_tumble", tumbling(10).over(stacked("tumble_closed", true)), statistics),
	perKey("stacked_final_session", keyedSession.over(stacked("tumble_closed", true)), totals),
	perKey("nested_hop", hopping(5, 42).over(summarized(hopping(2, 18), streamA)), statistics),
	perKey("nested_day", window{sql: "TUMBLE(%s, at, '1 day')", cut: days(1)}.over(summarized(keyedSession, streamB)), totals),
	rowByRow("nested_session", wholeSession.over(summarized(keyedSession, union))),
	perKey("deduplicated_hop", hopping(1, 8).over(earliest), statistics),
	perKey("deduplicated_session", keyedSession.over(earliest), distinct),

	topTwo("top_totals", tumbling(8).over(summarized(tumbling(4), streamA))),
	topTwo("top_tumble", tumbling(8).over(streamA)),
	topTwo("top_hop", hopping(4, 10).over(streamB)),
	topTwo("top_session", wholeSession.over(streamA)),
	busiest("busiest", hopping(2, 10).over(streamA)),
}
