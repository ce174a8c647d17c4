package parser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/sql/pgerr"
)

// FuzzParse checks that whatever points into a text, be it an error, a statement or a piece, points at its place.
func FuzzParse(f *testing.F) {
	scripts, _ := filepath.Glob("testdata/*")
	for _, path := range scripts {
		script, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		for test := range strings.SplitSeq(string(script), "\n\n") {
			input, _, _ := strings.Cut(test, "\n----")
			for line := range strings.Lines(input) {
				f.Add(line)
			}
		}
	}
	f.Fuzz(func(t *testing.T, sql string) {
		statements, err := Parse(sql)
		if e := pgerr.From(err); err != nil && (e.Code == pgerr.InternalError || e.Position > len(sql)+1) {
			t.Errorf("fails with %s at %d: %v", e.Code, e.Position, e)
		}
		for _, s := range statements {
			if !strings.HasPrefix(sql[s.Offset:], s.Text) {
				t.Errorf("the statement %q is not at %d", s.Text, s.Offset)
			}
		}
		for _, p := range Split(sql) {
			if !strings.HasPrefix(sql[p.Offset:], p.Text) {
				t.Errorf("the piece %q is not at %d", p.Text, p.Offset)
			}
		}
		if masked := Mask(sql); len(masked) != len(sql) {
			t.Errorf("masking moves the text: %q", masked)
		}
	})
}

// FuzzDepth repeats fragments more often than the C stack can bear. If the guard misses one, the process ends.
func FuzzDepth(f *testing.F) {
	for _, seed := range [][4]string{
		{"SELECT ", "(", "1", ")"},
		{"SELECT ", "NOT ", "a", ""},
		{"SELECT ", "", "a", "::t"},
		{"SELECT ", "", "a", " IS NULL"},
		{"SELECT ", "", "a", " COLLATE c"},
		{"SELECT ", "", "a", " AT TIME ZONE z"},
		{"SELECT ", "", "a", " BETWEEN 1 AND 2 IS TRUE"},
		{"SELECT ", "CASE WHEN a THEN ", "1", " END"},
		{"SELECT FROM ", "", "t", " JOIN u ON a OR b"},
		{"", "", "TABLE t", " UNION SELECT 1, 2"},
		{"CREATE SINK s AS SELECT ", "", "1", "+1"},
	} {
		f.Add(seed[0], seed[1], seed[2], seed[3])
	}
	f.Fuzz(func(t *testing.T, head, before, core, after string) {
		const repeats, longestFragment = 30_000, 32
		if len(before)+len(after) > longestFragment {
			t.Skip()
		}
		_, err := Parse(head + strings.Repeat(before, repeats) + core + strings.Repeat(after, repeats))
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Error(err)
		}
	})
}
