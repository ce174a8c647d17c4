package engine_test

import (
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/functions"
	"github.com/millrace-db/millrace/sql/functions/enum"
)

// TestFunctionExamples runs the examples that docs/functions.md shows.
func TestFunctionExamples(t *testing.T) {
	c := open(t, 1).client("")
	if _, err := c.run(t.Context(), enum.ExampleType); err != nil {
		t.Fatal(err)
	}
	for _, f := range functions.All() {
		for _, example := range f.Examples {
			if got, _ := c.run(t.Context(), "SELECT "+example.SQL); got != example.Result+"\n" {
				t.Errorf("%s: got %q, want %q", example.SQL, got, example.Result)
			}
		}
	}
	for _, f := range functions.AllSets() {
		for _, example := range f.Examples {
			want := strings.ReplaceAll(example.Result, "; ", "\n") + "\n"
			if got, _ := c.run(t.Context(), "SELECT * FROM "+example.SQL); got != want {
				t.Errorf("%s: got %q, want %q", example.SQL, got, want)
			}
		}
	}
}
