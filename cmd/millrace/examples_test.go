package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var shownRun = regexp.MustCompile("(?s)```sh\necho '([^']*)' \\| millrace (run [^\n]*)\n```\n```\n(.*?)```")

// TestExamples runs the command that each example's page shows, and expects the output below it.
func TestExamples(t *testing.T) {
	for _, name := range []string{"clickstream", "fraud", "spec"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(filepath.Join("../../examples", name))
			page, err := os.ReadFile("README.md")
			shown := shownRun.FindStringSubmatch(string(page))
			if shown == nil {
				t.Fatalf("the page shows no run: %v", err)
			}
			var out, errs bytes.Buffer
			code := execute(t.Context(), strings.Fields(shown[2]), streams{strings.NewReader(shown[1]), &out, &errs})
			if code != 0 || out.String() != shown[3] || strings.Contains(errs.String(), "unbounded") {
				t.Errorf("exit code %d, with:\n%s%s\nbut the page shows:\n%s", code, &out, &errs, shown[3])
			}
		})
	}
}

// TestSQLLogicTests runs the tests of the examples, and the project's own, which the number of workers must not affect.
func TestSQLLogicTests(t *testing.T) {
	for _, workers := range []string{"1", "3"} {
		got := shell(t, []string{"millrace", "test", "--workers", workers, "../../examples", "../../tests/slt"}, "")
		contains(t, got, " files passed, 0 failed|\nexit 0")
	}
}

var (
	workflowStep = regexp.MustCompile(`run: millrace (.*)`)
	shownOutput  = regexp.MustCompile("(?s)```\n```\n(.*?)```")
)

// TestMigrationsExample runs the commands of the example's workflow on a copy, and expects the output on its page.
func TestMigrationsExample(t *testing.T) {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("../../examples/migrations")))
	t.Chdir(folder)
	var out bytes.Buffer
	for _, step := range workflowStep.FindAllStringSubmatch(read(t, ".github/workflows/sql.yml"), -1) {
		if code := execute(t.Context(), strings.Fields(step[1]), streams{nil, &out, &out}); code != 0 {
			t.Errorf("%s: exit code %d", step[1], code)
		}
	}
	if shown := shownOutput.FindStringSubmatch(read(t, "README.md"))[1]; out.String() != shown {
		t.Errorf("got:\n%s\nbut the page shows:\n%s", &out, shown)
	}
}

// TestDeclaredExample does what the example's page says on a copy, and expects the output that it shows.
func TestDeclaredExample(t *testing.T) {
	example, err := filepath.Abs("../../examples/declared")
	check(t, err)
	db := serveInProcess(t)
	check(t, os.CopyFS("db", os.DirFS(example)))
	shown := shownOutput.FindAllStringSubmatch(read(t, "db/README.md"), -1)
	applied := db.millrace("apply --var out=out/ db/schema")
	const view = "db/schema/reports.sql"
	write(t, view, strings.Replace(read(t, view), "GROUP BY", "WHERE amount >= 1 GROUP BY", 1))
	for i, got := range []string{applied, db.millrace("plan --var out=out/ db/schema")} {
		if progressLine.ReplaceAllString(got, "") != shown[i][1] {
			t.Errorf("got:\n%s\nbut the page shows:\n%s", got, shown[i][1])
		}
	}
}
