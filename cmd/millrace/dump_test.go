package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/sql/parser"
)

const someRows = `
	INSERT INTO couple VALUES (1, 'one', 0, 'x'), (2, 'two', 0, 'y');
	INSERT INTO shop.other VALUES (1, 'uno'), (3, 'tres');
	INSERT INTO customer (title) VALUES ('x'), ('y');
	INSERT INTO shop.sale (customer, price) VALUES (1, 2.5), (1, 4);
	INSERT INTO tap VALUES (1, '2024-01-01 20:00Z');
	INSERT INTO "x;` + "\n" + `\echo :USER" VALUES (DEFAULT, 1, '{4,5}')`

// dump returns the script, and what was said beside it.
func (db *database) dump(flags ...string) (script, remarks string) {
	var out, errs bytes.Buffer
	if execute(db.t.Context(), append([]string{"dump"}, flags...), streams{nil, &out, &errs}) != exitDone {
		db.t.Fatal(errs.String())
	}
	return out.String(), errs.String()
}

// views fills the tables, and returns the columns and rows of every view.
func (db *database) views() (all string) {
	db.sql(someRows)
	for name := range strings.Lines(db.sql("SHOW VIEWS; SHOW MATERIALIZED VIEWS")) {
		all += name + db.sql(fmt.Sprintf("SELECT row_to_json(whole)::text FROM %s whole ORDER BY 1", name))
	}
	return all
}

func TestDumpRestores(t *testing.T) {
	golden, err := filepath.Abs("testdata/dump_script")
	check(t, err)
	history := read(t, "testdata/dump_history.sql")
	db := serveInProcess(t)
	folder, err := os.Getwd()
	check(t, err)
	for _, piece := range parser.Split(history) {
		db.sql(piece.Text)
	}
	script, remarks := db.dump("--roles")
	rows, file := db.views(), filepath.Join(folder, "dump.sql")
	write(t, file, script)
	datadriven.RunTest(t, golden, func(_ *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "views" {
			return rows
		}
		return strings.ReplaceAll(script+remarks, folder, ".")
	})

	t.Run("psql", func(t *testing.T) {
		if _, err := exec.LookPath("psql"); err != nil && os.Getenv("CI") != "true" {
			t.Skip("psql is not installed")
		}
		restored := serveInProcess(t)
		psql := func(flags ...string) string {
			out, _ := exec.Command("psql", append(flags, "-Xqf", file, os.Getenv("MILLRACE_URL"))...).CombinedOutput()
			return string(out)
		}
		contains(t, psql(), "syntax error")
		if left := restored.sql("SHOW TABLES; SHOW SECRETS"); left != "" {
			t.Fatalf("without its secret, the dump made %s", left)
		}
		if out := psql("-v", "secret_place=/nowhere/hush", "-v", "user=0"); strings.Contains(out, "ERROR") {
			t.Fatal(out)
		}
		again, _ := restored.dump("--roles")
		expectSame(t, again, script)
		expectSame(t, restored.views(), rows)
	})
	t.Run("run", func(t *testing.T) {
		write(t, "show.sql", "SHOW CREATE ALL WITH (roles = true)")
		var out, errs bytes.Buffer
		args := []string{"run", "--format=csv", "--var=secret_place=/nowhere/hush", "--var=user=0", file, "show.sql"}
		if execute(t.Context(), args, streams{nil, &out, &errs}) != exitDone {
			t.Fatal(errs.String())
		}
		records, err := csv.NewReader(&out).ReadAll()
		check(t, err)
		expectSame(t, strings.Join(slices.Concat(records[1:]...), ";\n")+";\n", script)
	})
}

func expectSame(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"\x00", "\n"), strings.Split(want+"\x00", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d is\n%s\nbut was\n%s", i+1, gotLines[i], wantLines[i])
		}
	}
}

func TestDumpAsAnOrdinaryRole(t *testing.T) {
	db := serveInProcess(t)
	db.sql(`ALTER ROLE millrace PASSWORD 'so that all need theirs';
		CREATE ROLE ann LOGIN PASSWORD 'open sesame'; CREATE SCHEMA s; CREATE TABLE t (n int);
		CREATE VIEW s.v AS SELECT n FROM t; GRANT SELECT ON t TO ann;
		CREATE SOURCE feed (n int) WITH (connector = 'file', path = 'private/') FORMAT PLAIN ENCODE JSON;
		CREATE VIEW over_feed AS SELECT n FROM feed`)
	url := strings.Replace(os.Getenv("MILLRACE_URL"), "millrace@", "ann@", 1)
	for _, password := range []string{"sesame", "1/sesame", "1#sesame", "se%same"} {
		out := db.millrace("dump --url " + strings.Replace(url, "ann@", "ann:"+password+"@", 1))
		if contains(t, out, "exit 1"); strings.Contains(out, "same") {
			t.Errorf("the password shows in %s", out)
		}
	}
	withPassword := strings.Replace(url, "ann@", "ann:open%20sesame@", 1)
	script, remarks := db.dump("--no-owner", "--no-privileges", "--url", withPassword)
	expectSame(t, remarks, "WARNING: left out source public.feed: permission denied\n"+
		"WARNING: left out view public.over_feed, which depends on what was left out\n")
	if contains(t, script, "CREATE TABLE public.t"); strings.Contains(script, "feed") || strings.Contains(script, " TO ") {
		t.Errorf("too much in %s", script)
	}
	t.Setenv("PGPASSWORD", "open sesame")
	script, remarks = db.dump("--schema", "s", "--url", url)
	expectSame(t, remarks, "WARNING: view s.v needs table public.t, which is not in the dump\n")
	if contains(t, script, "CREATE VIEW s.v"); strings.Contains(script, "CREATE TABLE") {
		t.Errorf("too much in %s", script)
	}
}

func TestARestoredViewKeepsItsAuthor(t *testing.T) {
	db := serveInProcess(t)
	db.sql(`CREATE ROLE ann; CREATE SCHEMA AUTHORIZATION ann; CREATE TABLE t (n int); GRANT SELECT ON t TO ann;
		SET ROLE ann; CREATE MATERIALIZED VIEW v AS TABLE t; RESET ROLE`)
	script, _ := db.dump("--roles")
	write(t, "dump.sql", script+"REVOKE SELECT ON public.t FROM ann; SET ROLE ann; TABLE ann.v")
	contains(t, db.millrace("run dump.sql"), "permission denied for table t")
}
