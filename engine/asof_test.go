package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// asofCase is an ASOF join of the tables l and r.
type asofCase struct{ kind, keys, column, operator string }

const asofColumns = "SELECT l.k, l.t, l.v, r.v AS w, r.t AS u FROM l"

func (c asofCase) condition() string {
	return fmt.Sprintf("%s l.%s %s r.%[2]s", c.keys, c.column, c.operator)
}

func (c asofCase) query() string {
	return fmt.Sprintf("%s ASOF %s JOIN r ON %s", asofColumns, c.kind, c.condition())
}

// lateral says the same without ASOF. Values of v are small, so that their bytes sort as they do.
func (c asofCase) lateral() string {
	direction := map[byte]string{'>': "DESC", '<': "ASC"}[c.operator[0]]
	return fmt.Sprintf("%s %s JOIN LATERAL (SELECT * FROM r WHERE %s ORDER BY r.%s %s, r.v DESC LIMIT 1) r ON true",
		asofColumns, c.kind, c.condition(), c.column, direction)
}

func asofCases(columns []string, operators ...string) (cases []asofCase) {
	for _, keys := range []string{"", "l.k = r.k AND", "l.k IS NOT DISTINCT FROM r.k AND l.v % 2 = r.v % 2 AND"} {
		for _, kind := range []string{"INNER", "LEFT"} {
			for _, operator := range operators {
				cases = append(cases, asofCase{kind, keys, columns[len(cases)%len(columns)], operator})
			}
		}
	}
	return cases
}

func (c *client) mustAgree(got, want string) {
	c.t.Helper()
	const sorted = "SELECT * FROM (%s) q ORDER BY 1, 2, 3, 4, 5"
	if a, b := c.must(sorted, got), c.must(sorted, want); a != b {
		c.t.Fatalf("%s\ngives\n%sbut %s\ngives\n%s", got, a, want, b)
	}
}

func sometimesNull(random *rand.Rand, value any) string {
	if random.IntN(10) == 0 {
		return "NULL"
	}
	return fmt.Sprint(value)
}

func randomAsofChange(random *rand.Rand) string {
	table, t := []string{"l", "r"}[random.IntN(2)], random.IntN(60)
	switch random.IntN(6) {
	case 0:
		return fmt.Sprintf("DELETE FROM %s WHERE t BETWEEN %d AND %d", table, t, t+random.IntN(20))
	case 1:
		return fmt.Sprintf("UPDATE %s SET t = (t + %d) %% 60 WHERE t %% 7 = %[2]d %% 7", table, t)
	case 2:
		return fmt.Sprintf("INSERT INTO %s SELECT k, v, t FROM %[1]s WHERE t = %d", table, t)
	}
	rows := make([]string, 1+random.IntN(12))
	for i := range rows {
		rows[i] = fmt.Sprintf("(%s, %d, %s)",
			sometimesNull(random, random.IntN(2)), random.IntN(4), sometimesNull(random, random.IntN(60)))
	}
	return fmt.Sprintf("INSERT INTO %s VALUES %s", table, strings.Join(rows, ", "))
}

func TestAsofEqualsLateral(t *testing.T) {
	db, random := open(t, 2), rand.New(rand.NewPCG(4, 1))
	for _, table := range []string{"l", "r"} {
		db.client("").must("CREATE TABLE %s (k int, v int, t int, s text GENERATED ALWAYS AS (t::text) STORED, "+
			"n numeric GENERATED ALWAYS AS ((t - 30) * 0.25) STORED)", table)
	}
	cases := asofCases([]string{"t", "s", "n"}, ">=", ">", "<=", "<")
	for i, c := range cases {
		db.client("").must("CREATE MATERIALIZED VIEW v%d AS %s", i, c.query())
	}
	for step := range 30 {
		if step%10 == 9 {
			db.options.Workers = []int{1, 7, 3}[step/10]
			db.restart()
		}
		c := db.client("")
		c.must("BEGIN; %s; %s; %s; COMMIT", randomAsofChange(random), randomAsofChange(random), randomAsofChange(random))
		for i, join := range cases {
			c.mustAgree(fmt.Sprint("TABLE v", i), join.query())
			if (step+i)%3 == 0 {
				c.mustAgree(join.query(), join.lateral())
			}
		}
	}
}

// TestAsofUnderWatermarks lets either side run ahead of the other, with rows out of order, late and repeated.
func TestAsofUnderWatermarks(t *testing.T) {
	db, random := open(t, 2), rand.New(rand.NewPCG(4, 2))
	for _, table := range []string{"l", "r"} {
		db.client("").must("CREATE TABLE %s (k int, v int, t timestamp, WATERMARK FOR t AS t - INTERVAL '10 seconds') "+
			"APPEND ONLY", table)
	}
	cases := asofCases([]string{"t"}, ">=", ">")
	for i, c := range cases {
		db.client("").must("CREATE MATERIALIZED VIEW v%d AS %s", i, c.query())
		db.client("").must("CREATE MATERIALIZED VIEW closed%d AS %s EMIT ON WINDOW CLOSE", i, c.query())
	}
	// The right side of this one retracts, above its frontier.
	const counted = "WITH r AS (SELECT k, count(*) AS v, date_bin('5 s', t, '2000-01-01') AS t FROM r GROUP BY 1, 3) "
	overCounts := asofCase{"LEFT", "l.k = r.k AND", "t", ">="}
	db.client("").must("CREATE MATERIALIZED VIEW counted AS %s", counted+overCounts.query())
	var clocks [2]int
	for step := range 30 {
		if step%10 == 9 {
			db.options.Workers = []int{1, 7, 3}[step/10]
			db.restart()
		}
		c := db.client("")
		c.must("BEGIN; %s; %s; COMMIT", randomAsofEvents(random, &clocks), randomAsofEvents(random, &clocks))
		// Some views start over from the rows that are there already.
		if i := step / 3; step%9 == 6 && i < len(cases) {
			c.must("DROP MATERIALIZED VIEW closed%d; CREATE MATERIALIZED VIEW closed%[1]d AS %s EMIT ON WINDOW CLOSE",
				i, cases[i].query())
		}
		c.mustAgree("TABLE counted", counted+overCounts.lateral())
		for i, join := range cases {
			c.mustAgree(fmt.Sprint("TABLE v", i), join.query())
			c.mustAgree(fmt.Sprint("TABLE closed", i), join.query()+" WHERE l.t < (SELECT min(t) - INTERVAL '10 seconds' "+
				"FROM (SELECT max(t) AS t FROM l UNION ALL SELECT coalesce(max(t), '-infinity') FROM r) latest)")
			if step%10 == 8 {
				c.mustAgree(join.query(), join.lateral())
			}
		}
	}
}

func randomAsofEvents(random *rand.Rand, clocks *[2]int) string {
	side, rows := random.IntN(2), make([]string, 1+random.IntN(12))
	for i := range rows {
		clocks[side] += random.IntN(4)
		rows[i] = fmt.Sprintf("(%s, %d, TIMESTAMP '1969-12-31 23:59' + INTERVAL '%d seconds')",
			sometimesNull(random, random.IntN(3)), random.IntN(2), clocks[side]-random.IntN(14))
	}
	return fmt.Sprintf("INSERT INTO %c VALUES %s", "lr"[side], strings.Join(rows, ", "))
}
