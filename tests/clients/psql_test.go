package clients_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/postgres"
	"github.com/millrace-db/millrace/tests/program"
)

// tool is one of PostgreSQL's own programs, aimed at a database.
type tool struct {
	t       *testing.T
	address string
}

func (c tool) command(name string, args ...string) *exec.Cmd {
	c.t.Helper()
	folder, err := postgres.Programs()
	if err != nil && os.Getenv("CI") != "true" {
		c.t.Skip(err)
	}
	program.Check(c.t, err)
	ctx, cancel := context.WithTimeout(c.t.Context(), program.Patience)
	c.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, filepath.Join(folder, name), append(args, "--dbname", c.address)...)
	command.Env = append(os.Environ(), "LC_ALL=C.UTF-8", "PGTZ=UTC")
	return command
}

// run returns what a program prints, and fails the test if it fails or complains.
func (c tool) run(input, name string, args ...string) string {
	c.t.Helper()
	var complaints strings.Builder
	command := c.command(name, args...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil || complaints.Len() > 0 {
		c.t.Errorf("%s of %.200s: %v\n%s", name, input, err, &complaints)
	}
	return string(output)
}

func (c tool) psql(script string) string {
	c.t.Helper()
	return c.run(script, "psql", "--no-psqlrc", "--quiet", "--no-align", "--set=ON_ERROR_STOP=1", "--pset=footer=off")
}

func (c tool) load(files ...string) tool {
	c.t.Helper()
	for _, file := range files {
		c.psql(`\i testdata/` + file)
	}
	return c
}

func millraceTool(t *testing.T) tool { return tool{t, program.Serve(t, t.TempDir()).URL()} }

// postgresTool starts a PostgreSQL whose user and database are called what Millrace's are.
func postgresTool(t *testing.T) tool {
	first := tool{t, postgres.Start(t)}
	first.psql(`CREATE ROLE millrace LOGIN SUPERUSER CREATEROLE CREATEDB REPLICATION BYPASSRLS;
		CREATE DATABASE millrace OWNER millrace`)
	return tool{t, first.address + " user=millrace dbname=millrace"}
}

// onlyInOne matches the lines about what just one of the servers starts with, and sizes, which differ.
var onlyInOne = regexp.MustCompile(`(?m)^postgres\|.*\n|\d+ (bytes|kB)`)

func expectAlike(t *testing.T, ours, theirs tool, script string) {
	t.Helper()
	got, want := onlyInOne.ReplaceAllString(ours.psql(script), ""), onlyInOne.ReplaceAllString(theirs.psql(script), "")
	if got != want || strings.Count(want, "\n") < 2 && !strings.HasPrefix(script, `\s`) {
		t.Errorf("%s\ngot:\n%s\nPostgreSQL has:\n%s", script, got, want)
	}
}

func expectLines(t *testing.T, output string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(output, line) {
			t.Errorf("%q is missing from:\n%s", line, output)
		}
	}
}

func TestPsqlListsWhatPostgresDoes(t *testing.T) {
	theirs, ours := postgresTool(t).load("shop.sql", "shop_views.sql"), millraceTool(t).load("shop.sql", "shop_views.sql")
	for _, command := range []string{
		`\d`, `\d+`, `\dt`, `\dt+ archive.*`, `\dv`, `\dm`, `\dm+`, `\di`, `\di+`, `\ds`, `\dE`, `\dn`,
		`\dn+`, `\du`, `\du+`,
		`\df`, `\df+`, `\dp`, `\dp archive.*`, `\ddp`, `\dT`, `\dT+`, `\l millrace`, `\l+ millrace`,
		`\d customer`, `\d+ customer`, `\d purchase`, `\d+ purchase`, `\d+ archive.note`, `\d+ happy`, `\d+ spent`,
		`\dd`, `\d ticket`, `\d customer_id_seq`, `\d purchase_id_seq`, `\d+ customer_pkey`, `\d purchase_by_price`,
		`\sv happy`, `\sf with_tax`, `\sf up_to`,
	} {
		expectAlike(t, ours, theirs, command)
	}
	questions, err := os.ReadFile("testdata/catalog_queries.sql")
	program.Check(t, err)
	for query := range strings.SplitSeq(strings.TrimSpace(string(questions)), "\n\n") {
		expectAlike(t, ours, theirs, query)
	}
	expectLines(t, ours.psql(`\df abs`+"\n"+`\da sum`),
		"pg_catalog|abs|integer|integer|func", "pg_catalog|sum|bigint|integer|")
}

// Each of our system relations must have PostgreSQL's columns, and must be readable in full.
func TestSystemRelationsHavePostgresColumns(t *testing.T) {
	theirs, ours := postgresTool(t), millraceTool(t).load("shop.sql", "shop_views.sql")
	const schemas = `relnamespace IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`
	names := strings.Fields(ours.psql(`SELECT oid::regclass FROM pg_class WHERE ` + schemas))[1:]
	expectAlike(t, ours, theirs, `
		SELECT attrelid::regclass, attname, coalesce(nullif(typbasetype, 0), atttypid)::regtype
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = ANY ('{`+strings.Join(names, ",")+`}'::regclass[]) AND attnum > 0
		AND attname !~ 'lsn$|^stavalues|^attmissingval|^most_common_(vals|elems)$|^histogram_bounds'
		ORDER BY attrelid::regclass::text COLLATE "C", attnum`)
	ours.psql("SELECT * FROM " + strings.Join(names, "; SELECT * FROM "))
}

func TestPsqlListsOwnSchemaOnlyOnThePath(t *testing.T) {
	ours := millraceTool(t)
	const listings = "\\dn\n\\dv *.*\n\\df *.advance_clock\n"
	if shown := ours.psql(listings); strings.Contains(shown, "mr_catalog") {
		t.Errorf("mr_catalog is off the path, but is listed in:\n%s", shown)
	}
	expectLines(t, ours.psql("SET search_path = public, mr_catalog;\n"+listings+`\d sinks`),
		"mr_catalog|millrace", "mr_catalog|sources|view", "mr_catalog|advance_clock", "last_error|text")
	expectLines(t, ours.psql("SHOW VIEWS FROM mr_catalog"), "rejected_rows\n")
}

// withSource adds a source, and a view of it, to a Millrace.
func (c tool) withSource() tool {
	c.psql(`SET client_min_messages = warning;
		CREATE SOURCE visit (page text, at timestamptz) WITH (connector = 'file', path = '` + c.t.TempDir() + `')
		FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW popular AS SELECT page, count(*) FROM visit GROUP BY page`)
	return c
}

func TestPsqlShowsSourcesAsForeignTables(t *testing.T) {
	ours := millraceTool(t).withSource()
	expectLines(t, ours.psql(`\dE`), "public|visit|foreign table|millrace")
	expectLines(t, ours.psql(`\d visit`),
		`Foreign table "public.visit"`, "at|timestamp with time zone", "Server: file", "path '")
	expectLines(t, ours.psql(`\d+ popular`), "count|bigint", "FROM visit GROUP BY page;")
	if shown := ours.psql("CREATE ROLE guest; SET ROLE guest;\n" + `\d visit`); strings.Contains(shown, "path") {
		t.Errorf("a role with no privilege on the source was shown:\n%s", shown)
	}
}

func TestPsqlCopiesAndWatches(t *testing.T) {
	ours, file := millraceTool(t), filepath.Join(t.TempDir(), "rows.csv")
	expectLines(t, ours.psql(`CREATE TABLE a (n int, note text); CREATE TABLE b (n int, note text);
		INSERT INTO a VALUES (1, 'x, "y"'), (2, NULL);
		\copy a TO '`+file+`' CSV HEADER
		\copy b FROM '`+file+`' CSV HEADER
		\copy (SELECT * FROM b ORDER BY n) TO stdout`), "1\tx, \"y\"\n2\t\\N\n")

	// Only an error ends a watch, and the sequence has one after three rounds.
	watch := ours.command("psql", "--no-psqlrc", "--quiet", "--no-align", "--tuples-only")
	watch.Stdin = strings.NewReader(`CREATE SEQUENCE s MAXVALUE 3; SELECT 'round ' || nextval('s') \watch 0.01`)
	output, err := watch.CombinedOutput()
	program.Check(t, err)
	expectLines(t, string(output), "round 1\n", "round 2\n", "round 3\n", "reached maximum value")
}
