package flink

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// TestRunnerIsUpToDate compares the sources with the copies in the jar. Run runner/build if it fails.
func TestRunnerIsUpToDate(t *testing.T) {
	jar, err := zip.NewReader(bytes.NewReader(runner), int64(len(runner)))
	program.Check(t, err)
	sources := func(tree fs.FS) (texts []string) {
		names, _ := fs.Glob(tree, "millrace/*.java")
		for _, name := range names {
			text, err := fs.ReadFile(tree, name)
			program.Check(t, err)
			texts = append(texts, strings.Split(name+"\n"+string(text), "\n")...)
		}
		return texts
	}
	written := sources(os.DirFS("runner/src"))
	if program.Check(t, program.Compare("the jar's sources", sources(jar), written)); written == nil {
		t.Error("there are no sources")
	}
}
