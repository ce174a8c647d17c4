package engine_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// versionsOfView all have the columns k and n first. They differ in keys, layout, inputs and whether they retract.
var versionsOfView = []string{
	"SELECT k, n FROM log",
	"SELECT k, n, k + n AS more FROM log WHERE n > 3",
	"SELECT k, max(n) AS n FROM log GROUP BY k",
	"SELECT k, max(n) AS n FROM log GROUP BY k HAVING max(n) > 7",
	"SELECT k, min(n) AS n, count(DISTINCT n), array_agg(id ORDER BY id) FROM t GROUP BY k",
	"SELECT k, min(n) / 2 AS n, count(DISTINCT n), array_agg(id ORDER BY id) FROM t GROUP BY k ORDER BY 1 LIMIT 3",
	"SELECT t.k, most AS n FROM (SELECT k, max(n) AS most FROM log GROUP BY k) m JOIN t USING (k)",
	"SELECT k, n FROM t",
	"SELECT k, n, id FROM t WHERE n < 7",
	"SELECT DISTINCT k, n FROM t",
	"SELECT log.k, t.n FROM log JOIN t USING (n) ORDER BY t.n DESC, log.k LIMIT 9",
}

// statefulQueries give the columns k and n from each operator that can give its rows again.
var statefulQueries = []string{
	"SELECT t.k, log.n FROM log JOIN t ON log.k = t.n",
	"SELECT a.k, b.n FROM log a JOIN log b ON a.n = b.k AND a.k < b.n",
	"SELECT log.k, t.n FROM log LEFT JOIN t ON log.n = t.id AND t.k > log.k",
	"SELECT t.k, log.n FROM log FULL JOIN t ON log.n = t.n",
	"SELECT k, n FROM t WHERE EXISTS (SELECT FROM log WHERE log.n = t.n AND log.k > t.k)",
	"SELECT k, n FROM t WHERE NOT EXISTS (SELECT FROM log WHERE log.n = t.n AND log.k > t.k)",
	"SELECT k, (n IN (SELECT k FROM log))::int AS n FROM t",
	"SELECT k, n FROM t ORDER BY n, k OFFSET 1 LIMIT 4",
	"SELECT k, n FROM log ORDER BY n FETCH FIRST 2 ROWS WITH TIES",
	"SELECT k, n FROM log ORDER BY n, k OFFSET 2 LIMIT 3",
	`SELECT k, n + r::int AS n FROM (SELECT k, n, row_number() OVER (PARTITION BY k ORDER BY n) r FROM log) x
		WHERE r <= 2`,
	"SELECT k, (sum(n) OVER (PARTITION BY k ORDER BY n))::int AS n FROM t",
}

// TestOperatorsGiveTheirRowsAgain changes only what lies above an operator, whose state the next version then takes.
func TestOperatorsGiveTheirRowsAgain(t *testing.T) {
	db, random := open(t, 3), rand.New(rand.NewPCG(7, 8))
	c := db.client("")
	c.must("CREATE TABLE t (id int PRIMARY KEY, k int, n int); CREATE TABLE log (k int, n int) APPEND ONLY")
	write := func() string {
		return fmt.Sprintf(`DELETE FROM t WHERE id = %d; INSERT INTO t VALUES (%[1]d, %d, nullif(%d, 0));
			INSERT INTO log VALUES (%d, nullif(%d, 0));`,
			random.IntN(9), random.IntN(4), random.IntN(6), random.IntN(4), random.IntN(6))
	}
	for _, query := range statefulQueries {
		for step := range 4 {
			version := fmt.Sprintf("SELECT k, n + %d AS n FROM (%s) q", step, query)
			c.must("%s CREATE OR REPLACE MATERIALIZED VIEW v AS %s; %s", write(), version, write())
			c.must("%s", write())
			if got, want := c.must("TABLE v ORDER BY 1, 2"), c.must("%s ORDER BY 1, 2", version); got != want {
				t.Fatalf("%s gives\n%sand not\n%s", version, got, want)
			}
		}
		c.must("TRUNCATE t")
	}
}

var dependentsOfView = []string{
	"SELECT k, count(*) AS c, max(n) AS m FROM v GROUP BY k",
	"SELECT DISTINCT k FROM v WHERE n > 1",
	"SELECT v.n, c FROM v JOIN d0 USING (k)",
	"SELECT n FROM v",
	"SELECT min(d3.n), count(*) FROM d3 LEFT JOIN d1 ON k = n",
}

// TestReplacedViewsEqualTheirQueries replaces a view at random, in transactions that also write and alter its
// tables, under dependents that follow, dependents that are built again, an index and a subscriber.
func TestReplacedViewsEqualTheirQueries(t *testing.T) {
	db, random := open(t, 2), rand.New(rand.NewPCG(5, 6))
	c := db.client("")
	c.must(`CREATE TABLE t (spare text, id int PRIMARY KEY, k int, n int);
		CREATE TABLE log (spare text, k int, n int) APPEND ONLY;
		CREATE MATERIALIZED VIEW v AS %s; CREATE INDEX ON v (n)`, versionsOfView[0])
	for i, query := range dependentsOfView {
		c.must("CREATE MATERIALIZED VIEW d%d AS %s", i, query)
	}
	write := func() string {
		id := random.IntN(15)
		return fmt.Sprintf(`DELETE FROM t WHERE id = %d; INSERT INTO t (id, k, n) VALUES (%[1]d, %d, %d);
			INSERT INTO log (k, n) VALUES (%d, %d);`,
			id, random.IntN(4), random.IntN(9), random.IntN(4), random.IntN(9))
	}
	var heard map[string]int
	for step := range 80 {
		if step%10 == 0 {
			db.options.Workers = 1 + random.IntN(3)
			db.restart()
			c, heard = db.client(""), map[string]int{}
			db.client("listener").must("BEGIN; DECLARE changes CURSOR FOR SUBSCRIBE d3")
		}
		var version string
		c.must("BEGIN")
		for range 1 + random.IntN(2) {
			version = versionsOfView[random.IntN(len(versionsOfView))]
			c.must("%s CREATE OR REPLACE MATERIALIZED VIEW v AS %s; %s", write(), version, write())
			if tables := []string{"t", "log"}; random.IntN(2) == 0 {
				c.must("ALTER TABLE %s DROP spare, ADD spare text DEFAULT 'x'; %s", tables[random.IntN(2)], write())
			}
		}
		c.must("COMMIT; %s", write())

		same := func(a, b string) {
			const sorted = "SELECT ROW(r.*)::text FROM (%s) r ORDER BY 1"
			if got, want := c.must(sorted, a), c.must(sorted, b); got != want {
				t.Fatalf("after step %d, with v as %s,\n%s gives\n%sand not\n%s", step, version, a, got, want)
			}
		}
		same("TABLE v", version)
		same("SELECT k FROM v WHERE n = 4", "SELECT k FROM v WHERE n + 0 = 4")
		for i, query := range dependentsOfView {
			same(fmt.Sprint("TABLE d", i), query)
		}
		want := c.must("SELECT n, count(*) FROM v GROUP BY n ORDER BY n")
		if got := listen(db.client("listener"), heard); got != want {
			t.Fatalf("after step %d, the subscriber has\n%sand not\n%s", step, got, want)
		}
	}
}

// listen adds what a cursor has to the counts of rows, and returns those.
func listen(c *client, counts map[string]int) (rows string) {
	for line := range strings.Lines(c.must("FETCH ALL FROM changes WITH (timeout = '0s')")) {
		cells := strings.SplitN(strings.TrimSpace(line), "|", 3)
		diff, _ := strconv.Atoi(cells[1])
		counts[cells[2]] += diff
	}
	for _, row := range slices.Sorted(maps.Keys(counts)) {
		if counts[row] != 0 {
			rows += fmt.Sprintf("%s|%d\n", row, counts[row])
		}
	}
	return rows
}

func TestSubscriberKeepsItsColumnsWhenAViewIsReplaced(t *testing.T) {
	db := open(t, 2)
	c, listener, heard := db.client(""), db.client("listener"), map[string]int{}
	const replace = "CREATE OR REPLACE MATERIALIZED VIEW v WITH (retain_history = '1 hour') AS SELECT %s FROM t"
	c.must("CREATE TABLE t (n int); INSERT INTO t VALUES (1), (2); "+replace, "n")
	listener.must("BEGIN; DECLARE changes CURSOR FOR SUBSCRIBE v")
	epoch, _, _ := strings.Cut(listener.must("FETCH ALL FROM changes WITH (timeout = '0s')"), "|")

	c.must(replace+"; INSERT INTO t VALUES (7)", "least(n, 5) AS n, 'more' AS more")
	if got := listen(listener, heard); got != "5|1\n" {
		t.Errorf("the subscriber is given %q", got)
	}
	got, _ := c.run(t.Context(), "BEGIN; DECLARE old CURSOR FOR SUBSCRIBE v SINCE "+epoch+"; ROLLBACK")
	if !strings.Contains(got, "72000") {
		t.Errorf("resuming from before the column was added gives %q", got)
	}
	c.must(replace, "-n AS other")
	got, _ = listener.run(t.Context(), "FETCH ALL FROM changes WITH (timeout = '0s')")
	if !strings.Contains(got, "other columns") {
		t.Errorf("a subscriber whose column has gone is given %q", got)
	}
}
