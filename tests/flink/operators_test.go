package flink

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each query has three columns, which are compared as text.
var (
	groupings = []string{
		"SELECT count(*), sum(v), avg(v) FROM a",
		"SELECT count(v), max(t), min(n) FROM a WHERE v > 1000",
		"SELECT k, sum(n), avg(n) FROM a GROUP BY k HAVING count(*) > 1",
		"SELECT round(n, 3), count(DISTINCT v), sum(DISTINCT v::bigint) FILTER (WHERE k > 2) FROM a GROUP BY n",
		"SELECT t, (sum(v * 0.1::float8) * 1000)::bigint, bool_or(v > 5) FROM a GROUP BY t",
		"SELECT k, t, count(*) FROM a GROUP BY ROLLUP (k, t)",
		"SELECT c, count(*), max(most) FROM (SELECT count(*) AS c, max(v) AS most FROM a GROUP BY k) AS g GROUP BY c",
		"SELECT k, 0, 0 FROM a EXCEPT SELECT k, 0, 0 FROM b WHERE v > 6",
		"SELECT k, 0, 0 FROM a INTERSECT ALL SELECT k, 0, 0 FROM b",
		"SELECT * FROM (VALUES (1, 'a', 2.0), (2, 'longer', NULL)) AS v",
	}
	joins = []string{
		"SELECT a.id, b.id, a.n FROM a JOIN b ON a.n = b.n AND a.v < b.v",
		"SELECT a.id, b.id, b.t FROM a LEFT JOIN b ON a.k = b.k AND a.t <> b.t",
		"SELECT a.id, b.id, 0 FROM a FULL JOIN b ON a.v = b.v",
		"SELECT a.id, b.id, 0 FROM a LEFT JOIN b ON a.v > b.id",
		"SELECT id, k, 0 FROM a WHERE k IN (SELECT v FROM b)",
		"SELECT id, k, 0 FROM a WHERE k NOT IN (SELECT k FROM b WHERE v = 3)",
		"SELECT id, 0, 0 FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k AND b.v > a.v)",
		"SELECT id, EXISTS (SELECT FROM b WHERE b.t = a.t), (SELECT count(*) FROM b WHERE b.k = a.k) FROM a",
		"SELECT id, v < ANY (SELECT v FROM b WHERE b.k = a.k), v > ALL (SELECT k FROM b WHERE v = 1) FROM a",
		"SELECT id, 0, 0 FROM a WHERE v < ANY (SELECT 5 FROM b WHERE v > 1000)",
		"SELECT a.k, max(a.v), 0 FROM a, b WHERE b.v > 1000 GROUP BY a.k",
		"SELECT id, x < y, 0 FROM (SELECT id, v AS x, v AS y FROM a) AS twice WHERE x <= y",
		"SELECT id, 0, 0 FROM a WHERE k IS NOT DISTINCT FROM CASE WHEN v IN (2, 1) THEN -id WHEN v NOT BETWEEN k AND id THEN 1 ELSE 0 * (v % 7) END",
		"SELECT id, (SELECT b.id FROM b WHERE b.v = a.v), 0 FROM a",
	}
	ranks = []string{
		"SELECT id, v, t FROM a ORDER BY v DESC, t NULLS FIRST, id LIMIT 4",
		"SELECT id, n, 0 FROM a ORDER BY n, id LIMIT 3 OFFSET 2",
		"SELECT DISTINCT ON (k) k, id, v FROM a ORDER BY k, v DESC NULLS LAST, id",
		"SELECT t, id, p FROM (SELECT *, row_number() OVER (PARTITION BY t ORDER BY v, id DESC) AS p FROM a) AS r WHERE p <= 2",
		"SELECT k, count(*), 0 FROM a GROUP BY k ORDER BY count(*) DESC, k LIMIT 2",
	}
)

// TestOperators keeps views of changing tables, which are relayed, through a pause and a change of parallelism.
func TestOperators(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	r.Must("CREATE TABLE a (id int PRIMARY KEY, k int, v int, n numeric, t text)", "CREATE TABLE b AS TABLE a")
	oneOf := func(values ...string) string { return values[random.IntN(len(values))] }
	change := func() {
		for range 40 {
			table, id := oneOf("a", "b"), random.IntN(20)
			r.Must(fmt.Sprintf("DELETE FROM %s WHERE id = %d", table, id))
			if random.IntN(5) > 0 {
				r.Must(fmt.Sprintf("INSERT INTO %s VALUES (%d, nullif(%d, 0), nullif(%d, 0), %s, %s)", table, id, random.IntN(6),
					random.IntN(10), oneOf("NULL", "1.5", "1.500", "-20", "3"), oneOf("NULL", "'a'", "'B'", "'😀'", "U&'\\FFFD'")))
			}
		}
	}
	views := map[string][]string{"groupings": groupings, "joins": joins, "ranks": ranks}
	check := func() {
		t.Helper()
		r.Must("FLUSH")
		for name := range views {
			r.agree(name)
		}
	}
	change()
	for name, queries := range views {
		var branches []string
		for i, query := range queries {
			branches = append(branches, fmt.Sprintf("SELECT %d AS query, x::text, y::text, z::text FROM (%s) AS q (x, y, z)", i, query))
		}
		r.twin(name, "", strings.Join(branches, " UNION ALL "))
	}
	for range 3 {
		check()
		change()
	}
	r.Must("ALTER MATERIALIZED VIEW groupings PAUSE", "ALTER MATERIALIZED VIEW ranks SET (parallelism = 3)")
	change()
	r.Must("ALTER MATERIALIZED VIEW groupings SET (parallelism = 1)", "ALTER MATERIALIZED VIEW groupings RESUME")
	check()
	r.Expect("SELECT name, epoch, parallelism FROM mr_catalog.deployments", "groupings|2|1", "joins|1|2", "ranks|2|3")
	r.Must("TRUNCATE a")
	r.Must("FLUSH")
	r.agree("groupings")
	r.Expect("TABLE ranks")
	r.dropAll()
}
