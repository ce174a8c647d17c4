// Package tests drives the built program as its users do: through signals, files and the PostgreSQL protocol.
//
// Under -race the program is built with the race detector too. A longer crash test, or a failed one again:
//
//	go test ./tests -run Crash -kills 500 -seed 7
package tests

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

var seed = flag.Uint64("seed", 1, "the seed of every random choice")

// buildFolder holds the program while the tests run.
var buildFolder string

func TestMain(m *testing.M) {
	var err error
	if buildFolder, err = os.MkdirTemp("", "millrace-tests-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

// build returns the path of the program.
var build = sync.OnceValues(func() (string, error) {
	program := filepath.Join(buildFolder, "millrace")
	info, _ := debug.ReadBuildInfo()
	race := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	command := exec.Command("go", "build", fmt.Sprint("-race=", race), "-o", program, "../cmd/millrace")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, dependOnSources()
})

// dependOnSources lists the module's folders. The go command sees that, and so reuses no result of these
// tests once a file has changed, although they import nothing of the program.
func dependOnSources() error {
	return filepath.WalkDir("..", func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
}

// dice returns a maker of independent generators, one for each goroutine. A failure prints their seed.
func dice(t *testing.T) func() *rand.Rand {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the choices, though not the timing, repeat with -seed %d", *seed)
		}
	})
	var stream uint64
	return func() *rand.Rand {
		stream++
		return rand.New(rand.NewPCG(*seed, stream))
	}
}
