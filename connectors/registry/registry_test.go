package registry

import (
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

func TestFind(t *testing.T) {
	if spec, err := Find("File"); err != nil || spec.Name != "file" {
		t.Errorf("got %v, %v", spec, err)
	}
	for name, hint := range map[string]string{"datgen": `meant "datagen"`, "carrier pigeon": "blackhole, console"} {
		if _, err := Find(name); err == nil || !strings.Contains(pgerr.From(err).Hint, hint) {
			t.Errorf("%s: got %#v", name, err)
		}
	}
}
