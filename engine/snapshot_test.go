package engine_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRowsMoveBetweenSnapshotsInOneEpoch(t *testing.T) {
	in, out, c := t.TempDir(), t.TempDir(), open(t, 2).client("")
	writeFile(t, filepath.Join(in, "m.csv"), "n\n1\n2\n")
	c.must(`CREATE TABLE t (n int) WITH (connector = 'file', path = '%s', mode = 'snapshot') FORMAT PLAIN ENCODE CSV;
		CREATE SINK k AS SELECT count(*) FROM t WITH (connector = 'file', path = '%s') FORMAT UPSERT ENCODE JSON`, in, out)
	for _, move := range [][2]string{{"m.csv", "a.csv"}, {"a.csv", "z.csv"}} {
		if err := os.Rename(filepath.Join(in, move[0]), filepath.Join(in, move[1])); err != nil {
			t.Fatal(err)
		}
		c.must(`FLUSH`)
	}
	const want = `{"key":{},"value":{"count":2}}` + "\n"
	if got, err := os.ReadFile(filepath.Join(out, "k-000001.jsonl")); err != nil || string(got) != want {
		t.Errorf("the count went through %s: %v", got, err)
	}
}
