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

// pages are those that describe each connector.
var pages = map[string][]string{
	"blackhole":    {"sinks.md"},
	"datagen":      {"sources.md"},
	"file":         {"sources.md", "sinks.md", "object-stores.md"},
	"kafka":        {"kafka.md", "kafka-sink.md"},
	"nexmark":      {"sources.md"},
	"postgres-cdc": {"capture.md"},
}

func TestOptionsAreDocumented(t *testing.T) {
	for _, spec := range specs {
		var text []byte
		for _, name := range pages[spec.Name] {
			page, err := os.ReadFile("../../docs/" + name)
			if err != nil {
				t.Fatal(err)
			}
			text = append(text, page...)
		}
		for _, option := range slices.Concat(spec.SourceOptions, spec.SinkOptions, spec.ConnectionOptions) {
			if name := strings.Replace(option.Name, "*", "COLUMN", 1); !strings.Contains(string(text), "`"+name+"`") {
				t.Errorf("option %s of %s is not documented", name, spec.Name)
			}
		}
	}
}
