package file

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoster(t *testing.T) {
	folder := t.TempDir()
	at := func(name string) string { return filepath.Join(folder, name) }
	write := func(name, text string) error { return os.WriteFile(at(name), []byte(text), 0o666) }
	roster, err := NewRoster(t.Context(), map[string]string{"path": at("*.log")})
	if err != nil {
		t.Fatal(err)
	}
	defer roster.Close()
	var known []Sighting
	for _, step := range []struct {
		change func() []error
		want   string
	}{
		{func() []error { return []error{write("a.log", "1\n")} }, "a.log:2"},
		{func() []error { return []error{write("a.log", "1\n2\n")} }, "a.log:4"},
		// It is followed out of the pattern, and its name goes to another.
		{func() []error { return []error{os.Rename(at("a.log"), at("a.old")), write("a.log", "3\n")} }, "a.old:4 a.log:2"},
		// An editor saves a longer copy.
		{func() []error { return []error{write("new", "3\n4\n"), os.Rename(at("new"), at("a.log"))} }, "a.old:4 a.log:4"},
		{func() []error { return []error{write("a.log", "3\n5\n6\n")} }, "rewritten"},
		{func() []error { return []error{write("a.log", "3\n")} }, "rewritten"},
		{func() []error { return []error{os.Remove(at("a.log"))} }, "a.old:4 gone"},
		{func() []error { return []error{write("a.log", "7\n")} }, "a.old:4 gone a.log:2"},
		{func() []error { return []error{os.RemoveAll(folder)} }, "could not read"},
	} {
		if err := errors.Join(step.change()...); err != nil {
			t.Fatal(err)
		}
		seen, err := roster.Call(known)
		if err != nil {
			if !strings.Contains(err.Error(), step.want) {
				t.Fatalf("got %v, want %s", err, step.want)
			}
			continue
		}
		var got []string
		for _, s := range seen {
			if got = append(got, fmt.Sprint(filepath.Base(s.Path), ":", s.Size)); s.Gone {
				got[len(got)-1] = "gone"
			}
		}
		if known = seen; strings.Join(got, " ") != step.want {
			t.Fatalf("got %v, want %s", got, step.want)
		}
	}
}
