package registry

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestFind(t *testing.T) {
	if spec, err := Find("File"); err != nil || spec.Name != "file" {
		t.Errorf("got %v, %v", spec, err)
	}
	for name, hint := range map[string]string{"datgen": `meant "datagen"`, "carrier pigeon": "blackhole, datagen"} {
		if _, err := Find(name); err == nil || !strings.Contains(pgerr.From(err).Hint, hint) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}

func TestSourceOptionsAreDocumented(t *testing.T) {
	var page []byte
	for _, name := range []string{"sources.md", "kafka.md"} {
		text, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		page = append(page, text...)
	}
	for _, spec := range specs {
		for _, option := range slices.Concat(spec.SourceOptions, spec.ConnectionOptions) {
			if name := strings.Replace(option.Name, "*", "COLUMN", 1); !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("option %s of %s is not documented", name, spec.Name)
			}
		}
	}
}
