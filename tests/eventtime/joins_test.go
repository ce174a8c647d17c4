package eventtime

import (
	"fmt"
	"slices"
)

func sameWindowAndKey(l, r event) bool { return l.start == r.start && sameKey(l, r) }

const onWindowAndKey = "a.window_start = b.window_start AND a.window_end = b.window_end AND a.k = b.k"

func windowJoin(name string, kind joinKind, win window) query {
	sql := fmt.Sprintf("SELECT a.id, a.window_end, b.id AS other, b.window_start FROM %s a %s %s b ON %s",
		win.over(streamA).sql, kind.sql, win.over(streamB).sql, onWindowAndKey)
	return closing(name, sql, func(w *world, emit emitter) {
		join(kind, win.cut(w, w.a.accepted), win.cut(w, w.b.accepted), sameWindowAndKey, func(l, r event) {
			emit(max(l.end, r.end) <= w.both(), l.id, l.end, r.id, r.start)
		})
	})
}

// existence maps each test of a subquery to whether it wants a match.
var existence = map[string]bool{"EXISTS": true, "NOT EXISTS": false}

func windowExists(name, test string, win window) query {
	sql := fmt.Sprintf("SELECT id, window_start FROM %s a WHERE %s (SELECT FROM %s b WHERE %s)",
		win.over(streamA).sql, test, win.over(streamB).sql, onWindowAndKey)
	return closing(name, sql, func(w *world, emit emitter) {
		rights := win.cut(w, w.b.accepted)
		for _, l := range win.cut(w, w.a.accepted) {
			if slices.ContainsFunc(rights, func(r event) bool { return sameWindowAndKey(l, r) }) == existence[test] {
				emit(l.end <= w.both(), l.id, l.start)
			}
		}
	})
}

// interval is a condition under which b.at − a.at is from low to high, both included.
type interval struct {
	sql       string
	keyed     bool
	low, high instant
}

var (
	nearby = interval{
		"a.k = b.k AND b.at BETWEEN a.at - INTERVAL '2 hours' AND a.at + INTERVAL '5 hours'", true, -2 * hour, 5 * hour,
	}
	strict     = interval{"a.k = b.k AND b.at > a.at AND a.at > b.at - INTERVAL '6 hours'", true, 1, 6*hour - 1}
	keyless    = interval{"b.at >= a.at - INTERVAL '3 hours' AND b.at < a.at - INTERVAL '1 hour'", false, -3 * hour, -hour - 1}
	difference = interval{"a.k = b.k AND b.at - a.at BETWEEN INTERVAL '1 hour' AND INTERVAL '7 hours'", true, hour, 7 * hour}
)

func (i interval) holds(l, r event) bool {
	return (!i.keyed || sameKey(l, r)) && i.low <= r.at-l.at && r.at-l.at <= i.high
}

// leftMark returns the time below which no event of a can come or get another match. rightMark is that for b.
func (i interval) leftMark(w *world) instant  { return min(w.a.watermark(), w.b.watermark()-i.high) }
func (i interval) rightMark(w *world) instant { return min(w.b.watermark(), w.a.watermark()+i.low) }

func intervalJoin(name string, kind joinKind, on interval) query {
	sql := fmt.Sprintf("SELECT a.id, a.at, b.id AS other, b.v FROM a %s b ON %s", kind.sql, on.sql)
	return closing(name+"_"+kind.name, sql, func(w *world, emit emitter) {
		join(kind, w.a.accepted, w.b.accepted, on.holds, func(l, r event) {
			closed := l.at < on.leftMark(w)
			if kind == right || l == absent {
				closed = r.at < on.rightMark(w)
			}
			emit(closed, l.id, l.at, r.id, r.v)
		})
	})
}

func intervalExists(name, test string, on interval) query {
	sql := fmt.Sprintf("SELECT id, at FROM a WHERE %s (SELECT FROM b WHERE %s)", test, on.sql)
	return closing(name, sql, func(w *world, emit emitter) {
		for _, l := range w.a.accepted {
			if slices.ContainsFunc(w.b.accepted, func(r event) bool { return on.holds(l, r) }) == existence[test] {
				emit(l.at < on.leftMark(w), l.id, l.at)
			}
		}
	})
}

// withinWindow joins the totals of a's windows to the events of b that fall in them.
func withinWindow(name string, kind joinKind, win window) query {
	sql := fmt.Sprintf(`SELECT window_start, window_end, a.k, n, b.id
		FROM (SELECT window_start, window_end, k, count(*) AS n FROM %s GROUP BY 1, 2, 3) AS a
		%s b ON a.k = b.k AND b.at >= window_start AND b.at < window_end`, win.over(streamA).sql, kind.sql)
	within := func(l, r event) bool { return sameKey(l, r) && l.start <= r.at && r.at < l.end }
	return closing(name, sql, func(w *world, emit emitter) {
		for _, g := range groups(win.cut(w, w.a.accepted), byWindowAndKey) {
			join(kind, g[:1], w.b.accepted, within, func(l, r event) {
				// Only a row that may yet be padded has to wait for b.
				closed := l.end+win.lingers <= w.a.watermark() && (kind == inner || l.end <= w.b.watermark())
				emit(closed, l.start, l.end, l.k, len(g), r.id)
			})
		}
	})
}

// withinDay has a bound whose length changes with the clocks, and so no exact moment at which a row closes.
var withinDay = query{
	name: "within_calendar_day",
	sql: `SELECT a.id, b.id AS other FROM a LEFT JOIN b
		ON a.k = b.k AND a.v = b.v AND b.at >= a.at AND b.at <= a.at + INTERVAL '1 day'`,
	answer: func(w *world, emit emitter) {
		on := func(l, r event) bool {
			return sameKey(l, r) && l.v == r.v && l.v != null &&
				l.at <= r.at && !w.local(r.at).After(w.local(l.at).AddDate(0, 0, 1))
		}
		join(left, w.a.accepted, w.b.accepted, on, func(l, r event) { emit(false, l.id, r.id) })
	},
}

// chained joins the result of one interval join to b again.
var chained = closing("chained",
	fmt.Sprintf("SELECT a.id, a.v, b.id AS other FROM %s a LEFT JOIN b ON %s", joined(left).sql, difference.sql),
	func(w *world, emit emitter) {
		lefts, mark := joined(left).read(w)
		join(left, lefts, w.b.accepted, difference.holds, func(l, r event) {
			emit(l.at < min(mark, difference.leftMark(w)), l.id, l.v, r.id)
		})
	})

// totalsJoin is a full join of two aggregates, each of whose rows changes many times.
var totalsJoin = closing("window_totals",
	fmt.Sprintf("SELECT at, k, a.v, b.v AS other FROM %s a FULL JOIN %s b USING (at, k)",
		summarized(tumbling(6), streamA).sql, summarized(hopping(3, 9), streamB).sql),
	func(w *world, emit emitter) {
		lefts, leftMark := summarized(tumbling(6), streamA).read(w)
		rights, rightMark := summarized(hopping(3, 9), streamB).read(w)
		join(full, lefts, rights, func(l, r event) bool { return l.at == r.at && sameKey(l, r) }, func(l, r event) {
			emit(max(l.at, r.at) < min(leftMark, rightMark), max(l.at, r.at), max(l.k, r.k), l.v, r.v)
		})
	})

// asof matches the latest event of b that is at least least earlier. It shows only the time, on which several can tie.
func asof(name string, kind joinKind, operator string, least instant) query {
	sql := fmt.Sprintf("SELECT a.id, a.at, b.at AS nearest FROM a ASOF %s b ON a.k = b.k AND a.at %s b.at", kind.sql, operator)
	return closing(name, sql, func(w *world, emit emitter) {
		for _, l := range w.a.accepted {
			nearest := instant(null)
			for _, r := range w.b.accepted {
				if sameKey(l, r) && l.at-r.at >= least {
					nearest = max(nearest, r.at)
				}
			}
			if nearest != null || kind.keepsLeft {
				emit(l.at < w.both(), l.id, l.at, nearest)
			}
		}
	})
}

// prices are the rows of a table that never changes. One key has two, and others have none.
var prices = []event{{id: 1, k: 0, v: 10}, {id: 2, k: 1, v: 20}, {id: 3, k: 1, v: 30}, {id: 4, k: null, v: 40}}

func lookedUp(kind joinKind) relation {
	sql := "(SELECT a.id, a.k, p.v, a.at FROM a " + kind.sql + " price FOR SYSTEM_TIME AS OF PROCTIME() p ON a.k = p.k)"
	return relation{sql, func(w *world) (events []event, _ instant) {
		join(kind, w.a.accepted, prices, sameKey, func(l, r event) {
			l.v = r.v
			events = append(events, l)
		})
		return events, w.a.watermark()
	}}
}

var joinQueries = []query{
	windowJoin("window_inner", inner, tumbling(6)),
	windowJoin("window_left", left, hopping(3, 6)),
	windowJoin("window_right", right, tumbling(5)),
	windowJoin("window_full", full, tumbling(4)),
	totalsJoin,
	windowExists("window_exists", "EXISTS", tumbling(6)),
	windowExists("window_not_exists", "NOT EXISTS", hopping(4, 6)),

	intervalJoin("nearby", inner, nearby),
	intervalJoin("nearby", left, nearby),
	intervalJoin("nearby", right, nearby),
	intervalJoin("nearby", full, nearby),
	intervalJoin("strict", inner, strict),
	intervalJoin("strict", left, strict),
	intervalJoin("strict", full, strict),
	intervalJoin("keyless", inner, keyless),
	intervalJoin("keyless", right, keyless),
	intervalJoin("keyless", full, keyless),
	intervalJoin("difference", inner, difference),
	intervalJoin("difference", left, difference),
	intervalExists("nearby_exists", "EXISTS", nearby),
	intervalExists("strict_not_exists", "NOT EXISTS", strict),
	intervalExists("keyless_exists", "EXISTS", keyless),
	intervalExists("difference_not_exists", "NOT EXISTS", difference),
	withinDay,
	chained,
	withinWindow("within_tumble", inner, tumbling(6)),
	withinWindow("within_hop", left, hopping(4, 10)),
	withinWindow("within_day", left, window{sql: "TUMBLE(%s, at, '1 day')", cut: days(1)}),
	withinWindow("within_session", left, keyedSession),

	asof("asof_inner", inner, ">=", 0),
	asof("asof_left", left, ">", 1),

	rowByRow("lookup", tumbling(2).over(lookedUp(inner))),
	perKey("lookup_left", tumbling(6).over(lookedUp(left)), statistics),
}
