package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

// asProgram is the variable that makes the test binary act as millrace itself.
const asProgram = "TEST_AS_MILLRACE"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, environmentPrefix) {
			_ = os.Unsetenv(name)
		}
	}
	os.Exit(m.Run())
}

// quoted lets a file hold a line of dashes or a blank one, either of which would end the command that writes it.
var quoted = regexp.MustCompile(`(?m)^>`)

// TestCommands plays the files in testdata/commands, each in an empty folder. The command "write name=FILE" makes a
// file, less any > at the start of a line. The command "shell" takes a command line, which may begin with
// variables, and then standard input.
func TestCommands(t *testing.T) {
	testdata, err := filepath.Abs("testdata/commands")
	check(t, err)
	datadriven.Walk(t, testdata, func(t *testing.T, path string) {
		folder, temporary := t.TempDir(), t.TempDir()
		t.Chdir(folder)
		t.Setenv("TMPDIR", temporary)
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "write" {
				write(t, d.CmdArgs[0].Vals[0], quoted.ReplaceAllString(d.Input, "")+"\n")
				return ""
			}
			line, input, _ := strings.Cut(d.Input, "\n")
			return strings.ReplaceAll(shell(t, strings.Fields(line), input), folder, ".")
		})
		expectEmpty(t, temporary)
	})
}

// shell returns standard output with its lines fenced by bars, then standard error, then the exit code.
func shell(t *testing.T, words []string, input string) string {
	for ; words[0] != "millrace"; words = words[1:] {
		name, value, _ := strings.Cut(words[0], "=")
		t.Setenv(name, value)
		defer os.Unsetenv(name)
	}
	var out, errs, shown bytes.Buffer
	code := execute(t.Context(), words[1:], streams{strings.NewReader(input), &out, &errs})
	for line := range strings.Lines(out.String()) {
		fmt.Fprintf(&shown, "|%s|\n", strings.TrimSuffix(line, "\n"))
	}
	return fmt.Sprintf("%s%sexit %d", &shown, &errs, code)
}

func TestVersion(t *testing.T) {
	contains(t, shell(t, []string{"millrace", "version"}, ""), "|millrace "+version()+" go")
	contains(t, shell(t, []string{"millrace", "--version"}, ""), "|"+versionLine()+"|\nexit 0")
	release = "v1.2.3"
	defer func() { release = "" }()
	contains(t, shell(t, []string{"millrace", "version"}, ""), "|millrace v1.2.3 go")
}

func TestCompletion(t *testing.T) {
	contains(t, shell(t, []string{"millrace", "completion", "bash"}, ""), "__start_millrace")
	contains(t, shell(t, []string{"millrace", "__complete", "serve", "--wor"}, ""), "--workers")
}

func TestLongLineIsCutAroundThePosition(t *testing.T) {
	side := strings.Repeat("é", quoteWidth)
	contains(t, quote(side+side+"!"+side+side, 2*len(side)),
		fmt.Sprintf("\n    ...%s!%s...\n%*s^", side, side[len("é"):], len("    ...")+quoteWidth, ""))
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte(text), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got:\n%s\nwant it to contain:\n%s", got, want)
	}
}

func expectEmpty(t *testing.T, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v %v", left, err)
	}
}
