package flink

import (
	"fmt"
	"strings"
	"testing"
)

// Each query has a time and then two other columns.
var (
	closing = []string{
		"SELECT window_end, k, sum(n) FROM TUMBLE(a, at, INTERVAL '25 hours', INTERVAL '-2 hours') GROUP BY 1, 2",
		"SELECT window_start, count(DISTINCT k), avg(n) FROM HOP(a, at, INTERVAL '12 hours', INTERVAL '2 days', INTERVAL '1 day') GROUP BY 1",
		"SELECT window_end, k, min(n) FROM HOP(b, at, INTERVAL '1 day', INTERVAL '3 days') WHERE at > window_start + '1 hour' GROUP BY 1, 2",
		"SELECT date_trunc('week', at), count(*), sum(10 / k) FROM (TABLE a UNION ALL TABLE b) AS u WHERE n > 1 GROUP BY 1",
		"SELECT window_start, k, sum(n) FROM SESSION(b, at, INTERVAL '9 hours', k) GROUP BY k, window_start, window_end",
		"SELECT window_end, 0, count(*) FROM SESSION(b, at, INTERVAL '3 hours') GROUP BY window_start, window_end",
		`SELECT day, k, c FROM (SELECT *, row_number() OVER (PARTITION BY day ORDER BY c DESC, k) AS place
			FROM (SELECT date_bin('1 day', at, '2000-01-01') AS day, k, count(*) AS c FROM a GROUP BY 1, 2) AS g) AS r WHERE place = 1`,
	}
	open = []string{
		"SELECT window_start, k, count(*) FROM HOP(a, at, INTERVAL '2 days', INTERVAL '5 days') GROUP BY 1, 2",
		"SELECT a.at, a.k, b.n FROM a LEFT JOIN b ON a.k = b.k AND b.at BETWEEN a.at AND a.at + INTERVAL '3 hours'",
	}
)

// TestWindows relays tables with watermarks. Their times fall on the edges of windows and of sessions.
func TestWindows(t *testing.T) {
	r := newRig(t)
	const columns = "(at timestamp, k int, n numeric, WATERMARK FOR at AS at - INTERVAL '6 hours') APPEND ONLY"
	r.Must("CREATE TABLE a "+columns, "CREATE TABLE b "+columns)
	hours := 0
	insert := func() {
		for step, table := range map[int]string{1: "a", 3: "b"} {
			r.Must(fmt.Sprintf(`INSERT INTO %s SELECT '1969-12-20'::timestamp + (h - h %% 4 * 2) * INTERVAL '1 hour', h * h %% 7, h %% 11 / 4.0
				FROM generate_series(%d, %d, %d) AS h`, table, hours, hours+149, step))
		}
		hours += 150
	}
	union := func(queries []string) string {
		var branches []string
		for i, query := range queries {
			branches = append(branches, fmt.Sprintf("SELECT %d AS query, x, y::text, z::text FROM (%s) AS q (x, y, z)", i, query))
		}
		return strings.Join(branches, " UNION ALL ")
	}
	insert()
	r.twin("closing", "", union(closing)+" EMIT ON WINDOW CLOSE")
	r.twin("open", "", union(open))
	for range 3 {
		insert()
		// Flink's watermark is a little behind where there are sessions, so ours is put off the hour.
		for _, table := range []string{"a", "b"} {
			r.Must(fmt.Sprintf("SELECT mr_catalog.advance_watermark('%s', ('1969-12-20 00:01'::timestamp + INTERVAL '%d hours')::text)", table, hours-7))
		}
		r.Must("FLUSH")
		r.agree("closing")
		r.agree("open")
	}
	r.dropAll()
}
