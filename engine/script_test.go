package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/millrace-db/millrace/exec/wall"
	"github.com/millrace-db/millrace/tests/guest"
)

// TestScripts runs the files in testdata, each with several numbers of workers, which must not matter.
// Regenerate them with -rewrite. $DIR stands for a scratch folder. The commands are:
//
//	sql [as=NAME] [verbose]     run statements in a session
//	copy [verbose]              run the first line, with the others as its data
//	start as=NAME               run statements in the background
//	finish as=NAME              wait for them
//	write|append file=NAME      change a file
//	remove file=NAME            delete a file
//	build file=NAME             compile the Go package that the input names to WebAssembly
//	read files=GLOB             show files
//	restart [bounded] [manual]  close and open the store, with one more worker
func TestScripts(t *testing.T) {
	for _, workers := range []int{1, 3} {
		t.Run(fmt.Sprint("workers=", workers), func(t *testing.T) {
			datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
				s := &script{db: open(t, workers), dir: t.TempDir(), started: map[string]chan string{}}
				datadriven.RunTest(t, path, s.run)
			})
		})
	}
}

type script struct {
	db      *database
	dir     string
	started map[string]chan string
}

var epochNumber = regexp.MustCompile(`"epoch":\d+`)

func (s *script) run(t *testing.T, d *datadriven.TestData) string {
	var name, file string
	d.MaybeScanArgs(t, "as", &name)
	d.MaybeScanArgs(t, "file", &file)
	input := strings.ReplaceAll(d.Input, "$DIR", s.dir)
	var out string
	switch d.Cmd {
	case "sql", "copy":
		c := s.db.client(name)
		if c.verbose = d.HasArg("verbose"); d.Cmd == "copy" {
			input, c.copyIn, _ = strings.Cut(input+"\n", "\n")
		}
		out, _ = c.run(t.Context(), input)
	case "start":
		c, done := s.db.client(name), make(chan string, 1)
		s.started[name] = done
		waiting := s.db.engine.LockWaits()
		go func() {
			transcript, _ := c.run(t.Context(), input)
			done <- transcript
		}()
		for s.db.engine.LockWaits() == waiting && len(done) == 0 {
			runtime.Gosched()
		}
		if len(done) == 0 {
			out = "waiting"
		}
	case "finish":
		out = <-s.started[name]
	case "write", "append":
		s.write(t, file, input+"\n", map[string]int{"write": os.O_TRUNC, "append": os.O_APPEND}[d.Cmd])
	case "remove":
		if err := os.Remove(filepath.Join(s.dir, file)); err != nil {
			t.Fatal(err)
		}
	case "build":
		guest.Build(t, input, filepath.Join(s.dir, file))
	case "read":
		d.ScanArgs(t, "files", &file)
		out = epochNumber.ReplaceAllString(s.read(t, file), `"epoch":N`)
	case "restart":
		s.db.options.Workers++
		s.db.options.Bounded = d.HasArg("bounded")
		if s.db.options.Clock = nil; d.HasArg("manual") {
			s.db.options.Clock = wall.Manual()
		}
		s.db.restart()
	default:
		d.Fatalf(t, "unknown command %s", d.Cmd)
	}
	return strings.ReplaceAll(out, s.dir, "$DIR")
}

func (s *script) write(t *testing.T, name, text string, mode int) {
	f, err := os.OpenFile(filepath.Join(s.dir, name), os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err == nil {
		_, err = f.WriteString(text)
		err = errors.Join(err, f.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func (s *script) read(t *testing.T, pattern string) (text string) {
	paths, err := filepath.Glob(filepath.Join(s.dir, pattern))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text += string(data)
	}
	return text
}
