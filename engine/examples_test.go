package engine_test

import (
	"testing"

	"github.com/millrace-db/millrace/sql/functions"
)

// TestFunctionExamples runs the examples that docs/functions.md shows.
func TestFunctionExamples(t *testing.T) {
	c := open(t, 1).client("")
	for _, f := range functions.All() {
		for _, example := range f.Examples {
			if got, _ := c.run(t.Context(), "SELECT "+example.SQL); got != example.Result+"\n" {
				t.Errorf("%s: got %q, want %q", example.SQL, got, example.Result)
			}
		}
	}
}
