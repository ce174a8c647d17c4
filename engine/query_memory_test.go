package engine_test

import (
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/batch"
	"github.com/millrace-db/millrace/sql/pgerr"
)

func openSmall(t *testing.T) *database {
	db := open(t, 2)
	db.options.Memory = 64 << 20
	db.restart()
	return db
}

func TestQueryThatCannotFitFails(t *testing.T) {
	db := openSmall(t)
	c := db.client("a")
	c.must("CREATE TABLE t (i bigint)")
	for _, sql := range []string{
		"SELECT i FROM ENDLESS ORDER BY -i",
		"SELECT count(*) FROM generate_series(1::bigint, 9) j LEFT JOIN ENDLESS ON i = j",
		"SELECT i, count(*) FROM ENDLESS GROUP BY i",
		"SELECT DISTINCT i FROM ENDLESS",
		"SELECT DISTINCT ON (i) i, -i FROM ENDLESS ORDER BY i, -i",
		"SELECT count(DISTINCT i) FROM ENDLESS",
		"SELECT i FROM ENDLESS EXCEPT SELECT 1",
		"SELECT sum(i) OVER (ORDER BY i) FROM ENDLESS",
		"SELECT array_agg(i) FROM ENDLESS",
		"SELECT string_agg(i::text, ',' ORDER BY i) FROM ENDLESS",
		"WITH w AS (SELECT i FROM ENDLESS) SELECT count(*) FROM w UNION ALL SELECT max(i) FROM w",
		"WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r, generate_series(1, 9)) SELECT count(*) FROM r",
		`WITH RECURSIVE r(n) AS (SELECT generate_series(1, 999) UNION SELECT n + 999 FROM r) SELECT count(*) FROM r`,
		"INSERT INTO t SELECT i FROM ENDLESS",
		"CREATE TABLE u AS SELECT i FROM ENDLESS",
	} {
		_, err := c.run(t.Context(), strings.ReplaceAll(sql, "ENDLESS", "generate_series(1, 1000000000000) i"))
		if err == nil || pgerr.From(err).Code != pgerr.OutOfMemory {
			t.Errorf("%s: got %v, want 53200", sql, err)
		}
		if held := db.engine.QueryMemory(); held != 0 {
			t.Fatalf("%s: %d bytes are still held", sql, held)
		}
	}
}

func TestPartOfADividedScanIsCharged(t *testing.T) {
	c := openSmall(t).client("a")
	c.must("CREATE TABLE t AS SELECT i FROM generate_series(1, 200000) i")
	// The first part reduces well, so each later one is aggregated by itself.
	_, err := c.run(t.Context(), "SELECT DISTINCT CASE WHEN i > 100000 THEN repeat('x', 5000) || i END FROM t")
	if !pgerr.Is(err, pgerr.OutOfMemory) {
		t.Errorf("got %v, want 53200", err)
	}
}

func TestQueryThatHoldsLittleAtATimeFits(t *testing.T) {
	c := openSmall(t).client("a")
	for sql, want := range map[string]string{
		"SELECT i FROM generate_series(1, 1000000) i ORDER BY i LIMIT 1":            "1\n",
		"SELECT count(*) FROM generate_series(1, 2000000) i GROUP BY i % 2 LIMIT 1": "1000000\n",
		"WITH RECURSIVE r(n) AS (SELECT generate_series(1, 5000) UNION ALL " +
			"SELECT n + 5000 FROM r WHERE n <= 2995000) SELECT count(*) FROM r": "3000000\n",
	} {
		if got := c.must("%s", sql); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestQueriesShareOneBudget(t *testing.T) {
	const large = "SELECT repeat('x', 1000) || i FROM generate_series(1, 7000) i ORDER BY 1"
	db := openSmall(t)
	hog, other := db.client("hog").session, db.client("other")
	statements, _ := hog.Parse(large)
	p, err := hog.Prepare(statements[0], nil, false)
	if err != nil {
		t.Fatal(err)
	}
	_, err = hog.Execute(t.Context(), p, nil, func(*batch.Batch) error {
		if _, err := other.run(t.Context(), large); err == nil || pgerr.From(err).Code != pgerr.OutOfMemory {
			t.Errorf("a second large query: got %v, want 53200", err)
		}
		other.must("SELECT i FROM generate_series(1, 10000) i ORDER BY -i")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	other.must("%s", large)
}

func TestJoinHoldsNothingOfTheSideThatProbes(t *testing.T) {
	const sql = `SELECT count(*), count(j) FROM generate_series(1, 2000000) i
		LEFT JOIN (VALUES (7), (1999999), (0)) AS few (j) ON i = j`
	if got := openSmall(t).client("a").must(sql); got != "2000000|2\n" {
		t.Errorf("got %q", got)
	}
}
