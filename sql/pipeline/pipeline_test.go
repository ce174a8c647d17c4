package pipeline

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the expected output in testdata")

// Each spec in testdata has its statements and problems in a file beside it.
func TestTranslate(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("no specs")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, _ := os.ReadFile(path)
			spec, err := Parse(string(text))
			if err != nil {
				t.Fatal(err)
			}
			var before, after any
			again, _ := json.Marshal(spec)
			if json.Unmarshal(text, &before) != nil || json.Unmarshal(again, &after) != nil ||
				!reflect.DeepEqual(before, after) {
				t.Errorf("marshals as %s", again)
			}
			spec.Bind(map[string]string{"password": `it's \`})
			statements, problems := spec.Translate()
			got := Script(statements)
			for _, p := range problems {
				got += fmt.Sprintf("-- %s %s\n", p.Err.Code, p.Error().Message)
			}
			golden := strings.TrimSuffix(path, "json") + "sql"
			if *rewrite {
				if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want, _ := os.ReadFile(golden); got != string(want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func TestParseErrors(t *testing.T) {
	// The caret marks the position.
	for text, want := range map[string]string{
		`{"version": 1,^}`:                              "not JSON",
		`{"version": 1} ^x`:                             "not JSON",
		`^[]`:                                           "the spec must be an object",
		`^{}`:                                           "no version",
		`{"version": ^2, "later": 1}`:                   "version 2",
		`{"version": ^1.5}`:                             "cannot be 1.5",
		"\uFEFF" + `{^"Version": 1}`:                    `meant "version"`,
		`{"version": 1, ^"version": 1}`:                 "twice",
		`{"version": 1, "nodes": [^null]}`:              "nodes[0] must be an object",
		`{"nodes": [{"props": {^"were": ""}}]}`:         `meant "where"`,
		`{"nodes": [{"props": {"groupBy": ^"a"}}]}`:     "must be an array",
		`{"nodes": [{"props": {"options":{"a":^[]}}}]}`: "must be a string, a number",
	} {
		_, err := Parse(strings.Replace(text, "^", "", 1))
		if err == nil {
			t.Errorf("%s parses", text)
			continue
		}
		e := pgerr.From(err)
		if !strings.Contains(e.Message+e.Hint, want) || e.Position != strings.Index(text, "^")+1 {
			t.Errorf("%s: got %#v, want %q", text, e, want)
		}
	}
}
