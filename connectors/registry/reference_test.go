package registry

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/connectors"
)

var rewrite = flag.Bool("rewrite", false, "regenerate the options in docs/connectors.md")

// generated divides the page. What comes before it is prose.
const generated = "<!-- The rest comes from the manifests: go test ./connectors/registry -rewrite -->\n"

func TestReference(t *testing.T) {
	const path = "../../docs/connectors.md"
	page, err := os.ReadFile(path)
	prose, have, found := strings.Cut(string(page), generated)
	if !found {
		t.Fatalf("the page has no generated part: %v", err)
	}
	var want strings.Builder
	for _, spec := range specs {
		if !strings.Contains(prose, "\n| [`"+spec.Name+"`]") {
			t.Errorf("the table of guarantees has no row for %s", spec.Name)
		}
		describe(t, &want, spec)
	}
	switch {
	case *rewrite:
		if err := os.WriteFile(path, []byte(prose+generated+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	case have != want.String():
		t.Error("docs/connectors.md is stale: run go test ./connectors/registry -rewrite")
	}
}

func describe(t *testing.T, page *strings.Builder, spec *connectors.Spec) {
	var rows strings.Builder
	for _, list := range []struct {
		user    string
		options []connectors.Option
	}{{"connection", spec.ConnectionOptions}, {"source", spec.SourceOptions}, {"sink", spec.SinkOptions}} {
		for _, o := range list.options {
			if o.Doc == "" {
				t.Errorf("option %s of %s needs a description", o.Name, spec.Name)
			}
			name := strings.Replace(o.Name, "*", "COLUMN", 1)
			fmt.Fprintf(&rows, "| `%s` | %s | %s | %s |\n", name, list.user, defaultOf(o), meaningOf(o))
		}
	}
	fmt.Fprintf(page, "\n### `%s`\n\n%s", spec.Name, spec.Doc)
	if rows.Len() == 0 {
		page.WriteString(" It has no options of its own.\n")
	} else {
		page.WriteString("\n\n| option | of | default | meaning |\n|---|---|---|---|\n" + rows.String())
	}
}

func defaultOf(o connectors.Option) string {
	switch {
	case o.Required:
		return "required"
	case o.Default != "":
		return "`" + o.Default + "`"
	}
	return ""
}

func meaningOf(o connectors.Option) string {
	text := o.Doc
	if o.OneOf != nil {
		text += " One of `" + strings.Join(o.OneOf, "`, `") + "`."
	}
	if o.Fixed {
		text += " *Fixed.*"
	}
	if o.Secret {
		text += " *Secret.*"
	}
	if o.Path || o.Address {
		text += " *Superuser.*"
	}
	return strings.ReplaceAll(text, "|", `\|`)
}
