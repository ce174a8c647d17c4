package eventtime

import (
	"fmt"
	"slices"
)

// relation is an item of FROM: its events, and the watermark of their times.
type relation struct {
	sql  string
	read func(w *world) ([]event, instant)
}

var (
	streamA = relation{"a", func(w *world) ([]event, instant) { return w.a.accepted, w.a.watermark() }}
	streamB = relation{"b", func(w *world) ([]event, instant) { return w.b.accepted, w.b.watermark() }}
	union   = relation{"(SELECT * FROM a UNION ALL SELECT * FROM b)", func(w *world) ([]event, instant) {
		return slices.Concat(w.a.accepted, w.b.accepted), w.both()
	}}
	shifted = relation{
		"(SELECT id, k, v, at - INTERVAL '5 hours' AS at FROM a WHERE v > 0)",
		func(w *world) ([]event, instant) {
			events := where(w.a.accepted, func(e event) bool { return e.v > 0 })
			for i := range events {
				events[i].at -= 5 * hour
			}
			return events, w.a.watermark() - 5*hour
		},
	}
)

// joined has the times of a and the values of b.
func joined(kind joinKind) relation {
	sql := fmt.Sprintf("(SELECT a.id, a.k, b.v, a.at FROM a %s b ON %s)", kind.sql, nearby.sql)
	return relation{sql, func(w *world) (events []event, _ instant) {
		join(kind, w.a.accepted, w.b.accepted, nearby.holds, func(l, r event) {
			l.v = r.v
			events = append(events, l)
		})
		return events, nearby.leftMark(w)
	}}
}

// stacked reads a view of tumbling totals as events at the ends of their windows. A watermark that has reached the end
// of one window leaves nothing to change before the end of the next.
func stacked(view string, onlyClosed bool) relation {
	sql := fmt.Sprintf("(SELECT 0 AS id, k, total::int AS v, window_end AS at FROM %s)", view)
	return relation{sql, func(w *world) (events []event, _ instant) {
		for _, g := range groups(tumble(4)(w, w.a.accepted), byWindowAndKey) {
			if !onlyClosed || g[0].end <= w.a.watermark() {
				events = append(events, event{k: g[0].k, v: sum(g), at: g[0].end})
			}
		}
		return events, tumble(4)(w, []event{{at: w.a.watermark()}})[0].end
	}}
}

// summarized reads the totals of each window and key as events at the ends of their windows.
func summarized(win window, from relation) relation {
	sql := fmt.Sprintf("(SELECT 0 AS id, k, sum(v)::int AS v, window_end AS at FROM %s GROUP BY k, window_start, window_end)",
		win.over(from).sql)
	return relation{sql, func(w *world) (events []event, _ instant) {
		rows, mark := from.read(w)
		for _, g := range groups(win.cut(w, rows), byWindowAndKey) {
			events = append(events, event{k: g[0].k, v: sum(g), at: g[0].end})
		}
		if win.lingers > 0 {
			return events, mark
		}
		return events, slices.MinFunc(win.cut(w, []event{{at: mark}}), func(x, y event) int { return int(x.end - y.end) }).end
	}}
}

// earliest is the event with the least id for each key and time, which one that comes later can displace.
var earliest = relation{"(SELECT DISTINCT ON (k, at) * FROM a ORDER BY k, at, id)", func(w *world) (events []event, _ instant) {
	for _, g := range groups(w.a.accepted, func(e event) event { return event{k: e.k, at: e.at} }) {
		events = append(events, g[0])
	}
	return events, w.a.watermark()
}}
