package engine_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

var aggregateLists = []string{
	"bit_and(i), bit_or(i), bit_xor(i), count(DISTINCT i), any_value(j), min(a), max(a)",
	"var_pop(i), stddev(n), var_samp(f), corr(f, i), regr_slope(DISTINCT n, f), regr_count(DISTINCT i, f)",
	"var_pop(i), stddev(n), var_samp(f), covar_samp(f, i), regr_count(i, f), bit_or(i)",
	"string_agg(s, ',' ORDER BY n DESC, id), string_agg(DISTINCT s, i::text) AS d, array_agg(DISTINCT n)",
	"array_agg(a ORDER BY f) FILTER (WHERE i > 0), json_agg(j ORDER BY i), jsonb_object_agg(id % 3, s ORDER BY id)",
	"percentile_cont(0.3) WITHIN GROUP (ORDER BY f), mode() WITHIN GROUP (ORDER BY n DESC), " +
		"percentile_disc(ARRAY(VALUES (0::float8), (0.5), (1))) WITHIN GROUP (ORDER BY s) FILTER (WHERE i > 0)",
}

// TestAggregateViewsEqualTheirQueries changes a table at random, across restarts, under values that are equal
// but spelled differently and floats whose sums would round.
func TestAggregateViewsEqualTheirQueries(t *testing.T) {
	db, random := open(t, 2), rand.New(rand.NewPCG(1, 2))
	db.client("").must("CREATE TABLE t (id int PRIMARY KEY, g int, i int, n numeric, f float8, s text, j jsonb)")
	const from = " FROM (SELECT *, ARRAY(SELECT n WHERE i > 0) AS a FROM t) t"
	var queries []string
	for _, list := range aggregateLists {
		queries = append(queries, "SELECT 0, "+list+from, "SELECT g, "+list+from+" GROUP BY g")
	}
	for i, query := range queries {
		db.client("").must("CREATE MATERIALIZED VIEW v%d AS %s", i, query)
	}
	for step := range 40 {
		if step%10 == 9 {
			db.options.Workers = 1 + random.IntN(3)
			db.restart()
		}
		c := db.client("")
		c.must("BEGIN; %s; %s; COMMIT", randomChange(random), randomChange(random))
		for i, query := range queries {
			if got, want := c.must("SELECT * FROM v%d ORDER BY 1", i), c.must("%s ORDER BY 1", query); got != want {
				t.Fatalf("after step %d, the view of\n%s\nhas\n%sand not\n%s", step, query, got, want)
			}
		}
	}
}

func randomChange(random *rand.Rand) string {
	pick := func(values ...string) string {
		if random.IntN(6) == 0 {
			return "NULL"
		}
		return "'" + values[random.IntN(len(values))] + "'"
	}
	id := random.IntN(25)
	switch random.IntN(8) {
	case 0:
		return fmt.Sprintf("DELETE FROM t WHERE id BETWEEN %d AND %d", id, id+3)
	case 1:
		return fmt.Sprintf("UPDATE t SET g = %s, i = -i WHERE id %% 4 = %d", pick("1", "2", "3"), id%4)
	}
	return fmt.Sprintf("DELETE FROM t WHERE id = %d; INSERT INTO t VALUES (%[1]d, %s, %s, %s, %s, %s, %s)", id,
		pick("1", "2", "3"), pick("-1", "3", "12"), pick("2.5", "2.500", "1e30", "-0.001"),
		pick("0", "-0", "0.1", "1e100", "-7.3"), pick("", "a", "b"), pick("[1, 1.00]", "[1.0, 1]", "2"))
}
