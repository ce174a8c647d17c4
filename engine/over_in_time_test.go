package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// timedQuery is a query over the table e that has the columns k and at, and what its rows must satisfy to be shown
// under EMIT ON WINDOW CLOSE. In that condition, passed is the rows that the watermark $W has passed.
type timedQuery struct{ sql, closed string }

// over orders rows so that only copies tie, since a one-shot query would leave others as they came.
func over(closed string, calls ...string) timedQuery {
	return timedQuery{
		"SELECT k, at, v, " + strings.Join(calls, ", ") +
			" FROM e WINDOW w AS (PARTITION BY k ORDER BY at, v), p AS (PARTITION BY k ORDER BY at NULLS FIRST)",
		closed,
	}
}

// followedBy is for a query that selects the number of each row as n.
func followedBy(rows int) string {
	return fmt.Sprintf("n + %d <= (SELECT count(*) FROM passed WHERE k IS NOT DISTINCT FROM q.k)", rows)
}

const (
	isPassed  = "at < $W"
	rowNumber = "row_number() OVER w AS n"
	isFull    = "%d * (window_number + 1) <= (SELECT count(*) FROM passed WHERE k IS NOT DISTINCT FROM q.k)"
)

var timedQueries = []timedQuery{
	over(isPassed, rowNumber, "lag(v, 2, -1) OVER w", "lead(v, -1) OVER w AS a", "lead(v, NULL) OVER w AS b"),
	over(isPassed, "rank() OVER p", "dense_rank() OVER p", "sum(v) OVER p", "min(v) OVER p"),
	over(isPassed, "first_value(v) OVER w", "nth_value(v, 9) OVER w", "array_agg(v) OVER (w ROWS 2 PRECEDING)"),
	over(isPassed, "last_value(v) OVER (w ROWS UNBOUNDED PRECEDING EXCLUDE GROUP)"),
	over(isPassed, "count(*) OVER (p RANGE '5 hours' PRECEDING)", "max(v) OVER (p GROUPS 2 PRECEDING EXCLUDE GROUP)"),
	over(isPassed, "sum(v) OVER (p GROUPS BETWEEN 1 PRECEDING AND 0 FOLLOWING)"),
	over("at + '1 day' < $W", "sum(v) OVER (p RANGE BETWEEN '1 hour' FOLLOWING AND '1 day' FOLLOWING)"),
	over(followedBy(1), rowNumber, "lead(v) OVER w", "sum(v) OVER w"),
	over(followedBy(3), rowNumber, "lag(v, -3) OVER w", "lag(v) OVER w AS a"),
	over(followedBy(2), rowNumber, "max(v) OVER (w ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING)",
		"nth_value(v, 1 + v) OVER (w ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING EXCLUDE TIES)"),
	{"SELECT k, at, sum(v) OVER (ORDER BY at::date) FROM e", "at::date < $W::date"},
	{"SELECT k, at, v, window_number FROM COUNT_WINDOW(e, at, 1, k)", fmt.Sprintf(isFull, 1)},
	{"SELECT k, at, v, window_number FROM COUNT_WINDOW(e, at, 3, k)", fmt.Sprintf(isFull, 3)},
	{"SELECT k, window_number, sum(v), max(at) FROM COUNT_WINDOW(e, at, 8, k) GROUP BY 1, 2", fmt.Sprintf(isFull, 8)},
	{
		"SELECT k, window_start AS at, lag(sum(v)) OVER (PARTITION BY k ORDER BY window_start) " +
			"FROM TUMBLE(e, at, '4 hours') GROUP BY 1, 2",
		"at + '4 hours' <= $W",
	},
	{
		"SELECT k, at, n FROM (SELECT *, row_number() OVER (PARTITION BY k ORDER BY at) AS n FROM e) e WHERE n <= 4",
		isPassed,
	},
}

// TestWindowsInTimeEqualTheirQueries feeds shuffled and repeated rows, across restarts, to views that forget what
// the watermark has passed.
func TestWindowsInTimeEqualTheirQueries(t *testing.T) {
	db, g := open(t, 2), generator{rand.New(rand.NewPCG(4, 1))}
	db.client("").must(
		"CREATE TABLE e (k int, v int, at timestamp, WATERMARK FOR at AS at - INTERVAL '6 hours') APPEND ONLY")
	for i, q := range timedQueries {
		db.client("").must("CREATE MATERIALIZED VIEW updating%d AS %s", i, q.sql)
		db.client("").must("CREATE MATERIALIZED VIEW closing%d AS %s EMIT ON WINDOW CLOSE", i, q.sql)
	}
	hour := 0
	for step := range 36 {
		if step%9 == 8 {
			db.options.Workers = []int{1, 7, 3, 2}[step/9]
			db.restart()
		}
		hour += []int{0, 1, 2, 3, 5, 30}[g.IntN(6)]
		rows := g.list(12, ", ", func() string {
			return fmt.Sprintf("(%s, %s, %d, %s)",
				g.pick("1", "1", "2", "NULL::int"), g.pick("0", "1", "2", "NULL::int"), hour+g.IntN(8), g.pick("1", "1", "4"))
		})
		c := db.client("")
		c.must("INSERT INTO e SELECT k, v, timestamp '1969-12-28' + h * INTERVAL '1 hour' "+
			"FROM (VALUES %s) r (k, v, h, copies), generate_series(1, copies)", rows)
		for i, q := range timedQueries {
			if step == 16 && i%2 == 0 {
				c.must("DROP MATERIALIZED VIEW closing%[1]d; CREATE MATERIALIZED VIEW closing%[1]d AS %s EMIT ON WINDOW CLOSE",
					i, q.sql)
			}
			if step%5 != 0 {
				continue
			}
			requireSameRows(c, fmt.Sprint("updating", i), q.sql)
			requireSameRows(c, fmt.Sprint("closing", i), strings.ReplaceAll(
				fmt.Sprintf("WITH passed AS (SELECT * FROM e WHERE at < $W) SELECT * FROM (%s) q WHERE %s", q.sql, q.closed),
				"$W", "(SELECT max(at) - INTERVAL '6 hours' FROM e)"))
		}
	}
}

func requireSameRows(c *client, view, query string) {
	c.t.Helper()
	const differences = "(SELECT 'extra', * FROM (TABLE %[1]s EXCEPT ALL (%[2]s)) d) UNION ALL " +
		"(SELECT 'missing', * FROM ((%[2]s) EXCEPT ALL TABLE %[1]s) d)"
	if rows := c.must(differences, view, query); rows != "" {
		c.t.Fatalf("%s differs from\n%s\n%s", view, query, rows)
	}
}
