package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// appendOnlyQueries each have a cheaper form when their relation, which %[1]s stands for, never retracts.
var appendOnlyQueries = []string{
	"SELECT DISTINCT ON (g) * FROM %[1]s ORDER BY g, n DESC",
	"SELECT * FROM %[1]s ORDER BY n, s LIMIT 7 OFFSET 3",
	"SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY n DESC) AS place FROM %[1]s) r WHERE place <= 4",
	"SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY g, s ORDER BY i) AS place FROM %[1]s) r WHERE place = 2",
	"SELECT g, s FROM (SELECT *, row_number() OVER (PARTITION BY g ORDER BY s, i) AS place FROM %[1]s) r WHERE place < 3",
	"SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY s ORDER BY g) AS place FROM %[1]s) r WHERE place <= 101",
	`SELECT g, count(DISTINCT i), count(DISTINCT i) FILTER (WHERE n > 0) AS positive, sum(DISTINCT i) FILTER (WHERE s = 'a'),
		count(DISTINCT n) AS numbers, count(DISTINCT s) FILTER (WHERE i > 3) AS texts, count(*) AS n FROM %[1]s GROUP BY g`,
	"SELECT count(DISTINCT g) AS groups, avg(DISTINCT i) FILTER (WHERE g > 5) FROM %[1]s",
	"SELECT a.g, a.s, b.n, count(*) FROM %[1]s a JOIN %[1]s b USING (g, i) WHERE a.n < b.n GROUP BY 1, 2, b.n::text, 3",
}

// TestAppendOnlyFormsEqualTheGeneralOnes gives the same rows, full of ties and copies, to a table of each kind, under
// budgets that keep all state in memory or almost none.
func TestAppendOnlyFormsEqualTheGeneralOnes(t *testing.T) {
	db, random := open(t, 2), rand.New(rand.NewPCG(3, 4))
	const columns = "(g int, i int, n numeric, s text)"
	db.client("").must("CREATE TABLE growing %s APPEND ONLY; CREATE TABLE plain %[1]s", columns)
	for i, query := range appendOnlyQueries {
		for _, table := range []string{"growing", "plain"} {
			db.client("").must("CREATE MATERIALIZED VIEW %s%d AS %s", table, i, fmt.Sprintf(query, table))
		}
	}
	for step := range 30 {
		// The first budget is small from the start, when operators still know every key that they have evicted.
		if step%10 == 0 {
			db.options.Workers, db.options.Memory = 1+random.IntN(3), []int64{1 << 10, 256 << 20, 1 << 10}[step/10]
			db.restart()
		}
		c := db.client("")
		c.must("BEGIN; INSERT INTO growing VALUES %s; INSERT INTO plain VALUES %[1]s; COMMIT", tiedRows(random, step))
		for i, query := range appendOnlyQueries {
			const sorted = "SELECT ROW(v.*)::text FROM %s%d v ORDER BY 1"
			if got, want := c.must(sorted, "growing", i), c.must(sorted, "plain", i); got != want {
				t.Fatalf("after step %d, the view of\n%s\nhas\n%sand not\n%s", step, query, got, want)
			}
		}
	}
}

func tiedRows(random *rand.Rand, step int) string {
	pick := func(values ...string) string { return values[random.IntN(len(values))] }
	rows := make([]string, 1+random.IntN(60))
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %s, %s, %s)", random.IntN(3+step), pick("NULL", "1", "2", "5", fmt.Sprint(step)),
			pick("NULL", "2.5", "2.500", "-1", fmt.Sprint(random.IntN(50))), pick("NULL", "''", "'a'", "'ab'"))
	}
	return strings.Join(append(rows, rows[0]), ", ")
}
