package engine_test

import (
	"strings"
	"testing"

	"github.com/millrace-db/millrace/exec"
)

// Even the order of rows that SQL leaves open, and which error is raised, must be those of a single worker.
func TestDividedScansGiveWhatWholeOnesDo(t *testing.T) {
	defer func(bytes int) { exec.PartBytes = bytes }(exec.PartBytes)
	exec.PartBytes = 20 << 10
	db := open(t, 1)
	db.client("a").must(`
		CREATE TABLE t (id int PRIMARY KEY, g int, x float8, n numeric, s text);
		CREATE INDEX ON t (g);
		CREATE TABLE log (id int, s text) APPEND ONLY;
		CREATE MATERIALIZED VIEW counted AS SELECT g, s FROM t;
		INSERT INTO t SELECT i, nullif(i %% 7, 3), i / 3.0, round(i %% 5, i %% 3), 's' || i %% 1000
			FROM generate_series(1, 12000) i;
		INSERT INTO log SELECT id, s FROM t;
		DELETE FROM t WHERE id %% 11 = 0 OR id BETWEEN 4000 AND 6000;
		UPDATE t SET x = -x WHERE id %% 13 = 0`)
	queries := []string{
		"SELECT * FROM t",
		"SELECT id + 1 FROM t WHERE id BETWEEN 900 AND 11000 AND s LIKE '%7'",
		"SELECT id FROM t WHERE g IN (1, 5, 6)",
		"SELECT id FROM t OFFSET 7000 LIMIT 3",
		"SELECT id FROM t ORDER BY id DESC LIMIT 3",
		"SELECT id, current_schema() FROM t ORDER BY g",
		"SELECT g, count(*), sum(x), avg(n), min(s), max(n), count(*) FILTER (WHERE x < 0) FROM t GROUP BY g",
		"SELECT n, stddev(x), bool_or(id = 11999) FROM t GROUP BY n",
		"SELECT id / 2, sum(x) FROM t GROUP BY 1",
		"SELECT count(*), max(id) FROM t WHERE x > 1e9",
		"SELECT g, count(DISTINCT s), string_agg(s, '') FROM t GROUP BY g",
		"SELECT DISTINCT s FROM counted",
		"SELECT count(*), sum(t.id) FROM log JOIN t USING (id, s)",
		"SELECT sum(CASE WHEN id > 9000 THEN s::int ELSE 1 / (id - 8000) END) FROM t",
		"BEGIN; DELETE FROM t WHERE g = 2; INSERT INTO t VALUES (5000); SELECT g, count(*) FROM t GROUP BY g; ROLLBACK",
	}
	var whole []string
	for _, sql := range queries {
		transcript, err := db.client("a").run(t.Context(), sql)
		if (err != nil) != strings.Contains(sql, "s::int") {
			t.Fatalf("%s\ngives %.300q", sql, transcript)
		}
		whole = append(whole, transcript)
	}
	if size := db.client("a").must("SELECT sum(length(s) + 8) > %d FROM t", 3*exec.PartBytes); size != "t\n" {
		t.Fatal("the rows are too few to be divided")
	}
	db.options.Workers = 3
	db.restart()
	for i, sql := range queries {
		if divided, _ := db.client("a").run(t.Context(), sql); divided != whole[i] {
			t.Errorf("%s\ngot  %.300q\nwant %.300q", sql, divided, whole[i])
		}
	}
}
