package clients_test

import (
	"regexp"
	"testing"
)

const dumpRoles = `CREATE ROLE staff; CREATE ROLE "Ann Lee"`

// dumpRemarks matches the comments of a dump, and the random key that guards its restoring.
var dumpRemarks = regexp.MustCompile(`(?m)^(--.*|\\(un)?restrict .*|)\n`)

func (c tool) pgDump(args ...string) string { return c.run("", "pg_dump", args...) }

func TestPgDumpRestoresIntoPostgres(t *testing.T) {
	original := postgresTool(t).load("shop.sql")
	original.psql("CREATE DATABASE restored")
	restored := tool{t, original.address + " dbname=restored"}
	restored.psql(millraceTool(t).load("shop.sql").pgDump())

	got, want := dumpRemarks.ReplaceAllString(restored.pgDump(), ""), dumpRemarks.ReplaceAllString(original.pgDump(), "")
	if got != want {
		t.Errorf("what was restored dumps as:\n%s\nbut the same SQL run on PostgreSQL dumps as:\n%s", got, want)
	}
	expectLines(t, got, "a@example.com", "SELECT pg_catalog.setval('public.ticket', 105, true);")
}

func TestPgDumpTakesSourcesAndViews(t *testing.T) {
	dump := millraceTool(t).load("shop.sql", "shop_views.sql").withSource().pgDump()
	expectLines(t, dump,
		"CREATE FOREIGN TABLE public.visit", "CREATE MATERIALIZED VIEW public.popular", "CREATE VIEW public.happy")

	// A foreign table cannot be read there, so the view of it is left empty.
	theirs := postgresTool(t)
	theirs.psql(dumpRoles)
	theirs.psql(regexp.MustCompile(`(?m)^REFRESH MATERIALIZED VIEW public.popular;`).ReplaceAllString(dump, ""))
	expectLines(t, theirs.psql("SELECT * FROM spent; SELECT * FROM happy"), "1|9.90", "2|b@example.com")
}
