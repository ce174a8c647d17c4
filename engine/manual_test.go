package engine_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/millrace-db/millrace/exec/wall"
)

var workedExample = regexp.MustCompile("(?s)```sql\n(.*?)```\n```\n(.*?)```")

// TestTimePage runs the examples of docs/time.md in order.
func TestTimePage(t *testing.T) {
	page, err := os.ReadFile("../docs/time.md")
	examples := workedExample.FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	db := open(t, 2)
	db.options.Clock = wall.Manual()
	db.restart()
	for _, example := range examples {
		if got, _ := db.client("").run(t.Context(), string(example[1])); got != string(example[2]) {
			t.Errorf("%s\nprints:\n%s\nbut the page shows:\n%s", example[1], got, example[2])
		}
	}
}
