package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/millrace-db/millrace/tests/program"
)

// scale runs jobs that are large in one way each, at half their size and then whole, to show how their costs grow.
var scale = suite{name: "scale", title: "Scale", parts: []part{
	{"views", func(t *trial) { t.double("views on one table", 1000, manyViews) }},
	{"insert", func(t *trial) { t.double("rows in one INSERT", 100_000, longInsert) }},
	{"in", func(t *trial) {
		t.double("items of IN, in a query", 10_000, longList("%s"))
		t.double("items of IN, in a view", 10_000, longList("CREATE MATERIALIZED VIEW v AS %s; TABLE v"))
	}},
	{"files", func(t *trial) { t.double("files of one record", 10_000, smallFiles) }},
	{"record", func(t *trial) { t.double("bytes in one record", 50e6, longRecord) }},
	{"key", func(t *trial) {
		for _, view := range viewsOfOneKey {
			t.double("rows of one key, "+view.name, 5e6, view.job)
		}
	}},
}}

// scalable makes a script of some size, and the last line that it must print.
type scalable func(t *trial, n int) (script string, want any)

func (t *trial) double(what string, whole int, prepare scalable) {
	t.needProc()
	whole = max(int(float64(whole)*t.scale), 4)
	cells := []string{what, count(whole).String()}
	for _, n := range []int{whole / 2, whole} {
		script, want := prepare(t, n)
		result := t.run(job{script: script, flags: []string{t.budgetFlag()}})
		if !strings.HasSuffix(result.output, fmt.Sprintf("\n%v\n", want)) {
			t.Fatalf("%d %s: want %v, got:\n%s", n, what, want, result.output)
		}
		cells = append(cells, result.elapsed.String(), result.cpu.String(), result.memory.String())
	}
	t.report.row([]string{"case", "size", "half: time", "CPU", "memory", "whole: time", "CPU", "memory"}, 1, cells...)
}

// numbered joins n copies of a text, in which # stands for the copy's number, from 1.
func numbered(n int, text, separator string) string {
	copies := make([]string, n)
	for i := range copies {
		copies[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i+1))
	}
	return strings.Join(copies, separator)
}

func manyViews(_ *trial, n int) (string, any) {
	return "CREATE TABLE t (a int PRIMARY KEY, b int);" +
		numbered(n, "CREATE MATERIALIZED VIEW v# AS SELECT b, count(*) FROM t WHERE a > # GROUP BY b;", "\n") +
		fmt.Sprintf("INSERT INTO t SELECT a, a %% 10 FROM generate_series(1, %d) a; SELECT sum(count) FROM v%d", 2*n, n), n
}

func longInsert(_ *trial, n int) (string, any) {
	return "CREATE TABLE t (a int PRIMARY KEY, b text, c float8);" +
		"INSERT INTO t VALUES " + numbered(n, "(#, 'row #', #.5)", ",") + "; SELECT count(*) FROM t", n
}

func longList(statement string) scalable {
	return func(_ *trial, n int) (string, any) {
		return fmt.Sprintf("CREATE TABLE t AS SELECT a, a::text AS b FROM generate_series(1, %d) a;", 20*n) +
			fmt.Sprintf(statement, "SELECT count(*) FROM t WHERE b IN ("+numbered(n, "'#0'", ",")+")"), n
	}
}

func viewOfFiles(folder, selectList string) string {
	return "CREATE SOURCE s (body text) WITH (connector = 'file', path = " + literal(folder+"/") + ") " +
		"FORMAT PLAIN ENCODE JSON; CREATE MATERIALIZED VIEW v AS SELECT " + selectList + " FROM s;"
}

func smallFiles(t *trial, n int) (string, any) {
	folder := t.folder()
	for i := range n {
		path := filepath.Join(folder, fmt.Sprint(i, ".jsonl"))
		program.Check(t, os.WriteFile(path, fmt.Appendf(nil, `{"body": "%d"}`+"\n", i), 0o666))
	}
	return viewOfFiles(folder, "count(body)") + "TABLE v", n
}

func longRecord(t *trial, n int) (string, any) {
	folder, record := t.folder(), `{"body": "`+strings.Repeat("x", n)+`"}`+"\n"
	program.Check(t, os.WriteFile(filepath.Join(folder, "long.jsonl"), []byte(record), 0o666))
	return viewOfFiles(folder, "body") + "SELECT length(body) FROM v", n
}

// viewOfOneKey is a view of t, whose rows all have k = 1 and are numbered by a.
type viewOfOneKey struct {
	name, query string
	// want gives its only value once the first of n rows has been deleted.
	want func(n int) int
}

var viewsOfOneKey = []viewOfOneKey{
	{"min and max", "SELECT min(a) + max(a) FROM t GROUP BY k", func(n int) int { return 2 + n }},
	{"count distinct", "SELECT count(DISTINCT a) FROM t GROUP BY k", func(n int) int { return n - 1 }},
	{"join", "SELECT sum(a) FROM t JOIN u USING (k)", func(n int) int { return n*(n+1)/2 - 1 }},
	{
		"top 3", "SELECT sum(a) FROM (SELECT a, row_number() OVER (PARTITION BY k ORDER BY a) AS r FROM t) s WHERE r <= 3",
		func(int) int { return 2 + 3 + 4 },
	},
	{
		"lag", "SELECT sum(step) FROM (SELECT a - lag(a) OVER (PARTITION BY k ORDER BY a) AS step FROM t) s",
		func(n int) int { return n - 2 },
	},
}

// job loads the rows in transactions of a bounded size, gives them a match, and then deletes one.
func (v viewOfOneKey) job(_ *trial, n int) (string, any) {
	const atOnce = 100_000
	script := "CREATE TABLE t (k int, a int PRIMARY KEY); CREATE TABLE u (k int);" +
		"CREATE MATERIALIZED VIEW v (answer) AS " + v.query + ";"
	for first := 1; first <= n; first += atOnce {
		script += fmt.Sprintf("INSERT INTO t SELECT 1, generate_series(%d, %d);", first, min(first+atOnce-1, n))
	}
	return script + "INSERT INTO u VALUES (1); DELETE FROM t WHERE a = 1; TABLE v", v.want(n)
}
