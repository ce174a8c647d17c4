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
	for _, name := range []string{"clickstream", "fraud"} {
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
