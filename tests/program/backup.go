package program

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Command returns a command line of the program, which the test's end kills.
func Command(t T, args ...string) *exec.Cmd {
	t.Helper()
	program, err := built()
	Check(t, err)
	return exec.CommandContext(t.Context(), program, args...)
}

// Backup takes a backup, and returns its path.
func (s *Server) Backup(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "backup")
	if output, err := Command(t, "backup", "--url", s.URL(), path).CombinedOutput(); err != nil {
		t.Fatalf("backup: %v\n%s", err, output)
	}
	return path
}

// Restore returns a new folder that is made from a backup, and the script that resumes its connectors.
func Restore(t *testing.T, backup string) (data, resume string) {
	t.Helper()
	data = filepath.Join(t.TempDir(), "data")
	var script, complaints strings.Builder
	command := Command(t, "restore", "--data", data, backup)
	command.Stdout, command.Stderr = &script, &complaints
	if err := command.Run(); err != nil {
		t.Fatalf("restore: %v\n%s", err, &complaints)
	}
	return data, script.String()
}
