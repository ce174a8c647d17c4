package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/guest"
)

// TestWasmExample runs the example as its page shows, and then sees that apply and dump carry its functions.
func TestWasmExample(t *testing.T) {
	module := filepath.Join(t.TempDir(), "functions.wasm")
	guest.Build(t, "examples/wasm", module)
	shown := shownRun.FindStringSubmatch(read(t, "../../examples/wasm/README.md"))
	script := read(t, "../../examples/wasm/payments.sql")
	declarations, rows, _ := strings.Cut(strings.ReplaceAll(script, "functions.wasm", module), "INSERT")
	t.Chdir(filepath.Dir(module))
	write(t, "payments.sql", script)
	contains(t, shell(t, []string{"millrace", "check", "payments.sql"}, ""), "exit 0")
	var out, errs bytes.Buffer
	code := execute(t.Context(), strings.Fields(shown[2]), streams{strings.NewReader(shown[1]), &out, &errs})
	if code != 0 || out.String() != shown[3] {
		t.Errorf("exit code %d, with:\n%s%s\nbut the page shows:\n%s", code, &out, &errs, shown[3])
	}

	db := serveInProcess(t)
	apply := func(sql string, flags ...string) string {
		write(t, "declared.sql", sql)
		return shell(t, append([]string{"millrace", "apply", "."}, flags...), "")
	}
	contains(t, apply(declarations), "exit 0")
	contains(t, apply(declarations), "nothing to change")
	limited := strings.Replace(declarations, module+"';", module+"' WITH (timeout = '1 minute');", 1)
	contains(t, apply(limited), "luhn")
	dump, _ := db.dump()
	contains(t, apply("CREATE TABLE other (n int)", "--allow-drop"), "exit 0")

	check(t, os.Remove(module))
	db.sql(dump)
	db.sql("INSERT" + rows)
	contains(t, db.sql("SELECT amount FROM usual WHERE word = 'coffee'"), "5")
	contains(t, db.sql("SELECT pg_get_functiondef('luhn'::regproc) ~ 'timeout = .60000000 micro'"), "t")
}
