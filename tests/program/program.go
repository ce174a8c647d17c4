// Package program builds millrace, and lets a test or a benchmark start it, talk to it and kill it.
//
// A package of tests calls Main from its TestMain. Under -race the program is built with the race detector too.
package program

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
)

// T is the part of *testing.T that is needed here.
type T interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// buildFolder holds the program while the tests run.
var buildFolder string

// Main runs a package's tests, and removes the program afterwards.
func Main(m *testing.M) {
	var err error
	if buildFolder, err = os.MkdirTemp("", "millrace-tests-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildFolder)
	m.Run()
}

// built returns the path of the program that the tests share.
var built = sync.OnceValues(func() (string, error) { return Build(buildFolder) })

// Build compiles the program into a folder, and returns its path.
func Build(folder string) (string, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", err
	}
	root := strings.TrimSpace(string(module))
	program := filepath.Join(folder, "millrace")
	info, _ := debug.ReadBuildInfo()
	race := info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	// Leaving out what only a debugger reads halves the time to link.
	command := exec.Command("go", "build", fmt.Sprint("-race=", race), "-ldflags=-w", "-o", program, root+"/cmd/millrace")
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, dependOnSources(root)
}

// dependOnSources lists the module's folders. The go command sees that, and so reuses no result of these
// tests once a file has changed, although they import nothing of the program.
func dependOnSources(root string) error {
	return filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && entry.Name() == ".git" {
			return fs.SkipDir
		}
		return err
	})
}
