package engine_test

import (
	"fmt"
	"strings"
	"testing"
)

// list joins n copies of a pattern, in which # stands for the copy's number, from 1, and @ for the number before.
func list(n int, pattern, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(pattern)
	}
	return strings.Join(items, separator)
}

func nested(n int, before, core, after string) string {
	return strings.Repeat(before, n) + core + strings.Repeat(after, n)
}

// listed returns the statements that have a list of n items in place of %s.
func listed(statement, item, separator string) func(n int) string {
	return func(n int) string { return fmt.Sprintf(statement, list(n, item, separator)) }
}

func withLimitsSchema(t *testing.T) func(sql string) string {
	c := open(t, 1).client("")
	run := func(sql string) string {
		out, _ := c.run(t.Context(), sql)
		return out[:min(len(out), 300)]
	}
	if out := run(`CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t VALUES (1);
		CREATE TABLE wide (` + list(1000, "c# int", ",") + `);
		CREATE FUNCTION deep(x int) RETURNS int LANGUAGE sql IMMUTABLE RETURN x` + strings.Repeat("+1", 999) + `;
		CREATE FUNCTION f0(x int) RETURNS int LANGUAGE sql IMMUTABLE RETURN x`); strings.Contains(out, "ERROR") {
		t.Fatal(out)
	}
	return run
}

func TestAtAndPastLimits(t *testing.T) {
	run := withLimitsSchema(t)
	for _, c := range []struct {
		limit   int
		sql     func(n int) string
		refusal string
	}{
		{1600, listed("CREATE TABLE x (%s)", "c# int", ","), "54011: tables can"},
		{1600, listed("CREATE VIEW x AS SELECT %s", "1 c#", ","), "54011: tables can"},
		{1600, listed("CREATE MATERIALIZED VIEW x AS SELECT %s FROM t", "a c#", ","), "54011: tables can"},
		{1600, listed("CREATE SOURCE x (%s) WITH (connector = 'datagen')", "c# int", ","), "54011: tables can"},
		{32, listed("CREATE INDEX ON wide (%s)", "c#", ","), "54011: cannot use more"},
		{1664, listed("SELECT %s", "#", ","), "54011: target lists"},
		{1664, listed("SELECT 1 FROM t ORDER BY %s", "a+#", ","), "54011: target lists"},
		{1664, listed("SELECT 1 FROM t GROUP BY %s", "a+#", ","), "54011: target lists"},
		{1664, listed("SELECT DISTINCT ON (%s) 1 FROM t", "a+#", ","), "54011: target lists"},
		{1664, listed("SELECT rank() OVER (PARTITION BY %s) FROM t", "a+#", ","), "54011: target lists"},
		{1664, listed("VALUES (%s)", "#", ","), "54011: VALUES lists"},
		{1664, listed("SELECT ROW(%s)", "#", ","), "54011: ROW expressions"},
		{1664, listed("SELECT coalesce(%s) FROM t", "lag(a, #) OVER ()", ","), "54001: a query can have at most 1664 w"},
		{100, listed("CREATE FUNCTION x(%s) RETURNS int LANGUAGE sql RETURN 1", "int", ","), "54023"},
		{32, listed("SELECT 1 FROM %s", "wide w#", ","), "54000: joins can"},
		{1000, listed("SELECT 1 FROM %s", "(SELECT) s#", ","), "54001: a query can join"},
		{1000, listed("WITH %s SELECT 1", "c# AS (SELECT 1)", ","), "54001: a statement can have at most 1000 WITH"},
		{4096, listed("SELECT 1 FROM t GROUP BY GROUPING SETS (%s)", "()", ","), "54001: too many grouping sets"},
		{20, func(n int) string { return "SELECT " + nested(n, "ROW(", "1", ")") + " IS NULL" }, "54001: row values"},
		{6, func(n int) string { return "SELECT '" + nested(n, "{", "1", "}") + "'::int[]" }, "54000: number of array"},
		{2000, func(n int) string { return "SELECT '" + nested(n, "[", "", "]") + "'::jsonb" }, "54001: stack depth"},
		{4, func(n int) string {
			return "CREATE MATERIALIZED VIEW x AS SELECT " + nested(n, "deep(", "a", ")") + " FROM t"
		}, "54001: an expression can"},
	} {
		if out := run("BEGIN; " + c.sql(c.limit)); strings.Contains(out, "ERROR") {
			t.Errorf("%s, with %d: %s", c.sql(1), c.limit, out)
		}
		run("ROLLBACK")
		if out := run(c.sql(c.limit + 1)); !strings.Contains(out, "ERROR "+c.refusal) {
			t.Errorf("%s, with %d: %s", c.sql(1), c.limit+1, out)
		}
	}
}

// Most of these are short statements that stand for plans or values of exponential size.
func TestRunawayStatements(t *testing.T) {
	run := withLimitsSchema(t)
	unions := "(" + list(999, "SELECT", " UNION ALL ") + ")"
	for _, c := range [][2]string{
		{"SELECT " + nested(40, "((", "a = 1", ", a) < (true, 2))") + " FROM t", "54001: the expressions of"},
		{list(30, "CREATE FUNCTION f#(x int) RETURNS int LANGUAGE sql RETURN f@(f@(x))", ";"), "54001"},
		{"CREATE VIEW v0 AS TABLE t;" + list(201, "CREATE VIEW v# AS TABLE v@", ";"), "54001: views and functions"},
		{"WITH c0(r) AS (SELECT c FROM wide c)," + list(19, "c# AS (SELECT (r, r) r FROM c@)", ",") + "SELECT", "54011"},
		{"SELECT FROM " + list(6, unions+" s#", ","), "54001: a statement can have at most 10000 queries"},
		{"SELECT " + list(1001, "(SELECT #)", ","), "54001: a statement can have at most 1000 subqueries"},
		{"SELECT coalesce(" + list(10_001, "sum(#)", ",") + ")", "54001: a query can have at most 10000 aggregate"},
		{"SELECT FROM wide a, wide b," + list(998, "t t#", ","), "54001: the steps of"},
		{"SELECT repeat('ab', 600000000)", "54000"},
		{"SELECT lpad('a', 2000000000)", "54000"},
		{"SELECT replace(repeat('a', 100000), 'a', repeat('b', 100000))", "54000"},
		{"SELECT array_fill(1, ARRAY[200000000])", "54000"},
		{"SELECT ARRAY[" + list(1100, "s", ",") + "] FROM repeat('a', 1000000) s", "54000"},
		{"SELECT ROW(" + list(1100, "s", ",") + ") FROM repeat('a', 1000000) s", "54000"},
		{"SELECT array_agg(i) OVER () FROM generate_series(1, 20000) i", "54000: the results of a window"},
	} {
		if out := run(c[0]); !strings.Contains(out, "ERROR "+c[1]) {
			t.Errorf("%.100s: %s", c[0], out)
		}
	}
}

// A whole batch of any of these rows would take 20 GB.
func TestWideRowsAreRepeatedAFewAtATime(t *testing.T) {
	run := withLimitsSchema(t)
	run("CREATE TABLE long AS SELECT repeat('x', 10000000) AS s")
	for _, sql := range []string{
		"SELECT length(s || i) FROM long, generate_series(1, 5000) i LIMIT 1",
		"SELECT length(s || i % 2) FROM long, (SELECT generate_series(1, 5000) i) n LIMIT 1",
		"SELECT length(repeat('x', 10000000) || i) FROM generate_series(1, 5000) i LIMIT 1",
		"SELECT length(s || '1') FROM long WHERE s <> ALL (array_fill('a'::text, ARRAY[5000]))",
	} {
		if out := run(sql); strings.TrimSpace(out) != "10000001" {
			t.Errorf("%s: %s", sql, out)
		}
	}
}
