package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var (
	link       = regexp.MustCompile(`\]\(([^)#:]+)(?:#[^)]*)?\)`)
	sourcePath = regexp.MustCompile("`((?:cmd|engine|checkpoint|exec|planner|storage|connectors|sql|tests|examples)/[a-z_/.]+)`")
)

func TestPathsExist(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for base, pattern := range map[*string]*regexp.Regexp{new(filepath.Dir(page)): link, new(".."): sourcePath} {
			for _, match := range pattern.FindAllSubmatch(text, -1) {
				if _, err := os.Stat(filepath.Join(*base, string(match[1]))); err != nil {
					t.Errorf("%s names %s, which does not exist", page, match[1])
				}
			}
		}
	}
}
