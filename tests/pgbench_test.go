package tests

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/millrace-db/millrace/tests/program"
)

// pgbench returns the outcome of the stock program, once it has ended.
func pgbench(t *testing.T, s *program.Server, args ...string) (output string, _ error) {
	out, err := exec.CommandContext(t.Context(), "pgbench", append(args, s.URL())...).CombinedOutput()
	return string(out), err
}

// TestPgbench runs the standard transaction, which adds one amount to an account, a teller and a branch.
func TestPgbench(t *testing.T) {
	if _, err := exec.LookPath("pgbench"); err != nil && os.Getenv("CI") != "true" {
		t.Skip(err)
	}
	s := program.Serve(t, t.TempDir(), "--workers", "3")
	c := s.Connect()
	if output, err := pgbench(t, s, "--initialize", "--scale=2"); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	c.Must(
		"CREATE MATERIALIZED VIEW accounts AS SELECT sum(abalance) AS total FROM pgbench_accounts",
		"CREATE MATERIALIZED VIEW tellers AS SELECT sum(tbalance) AS total FROM pgbench_tellers",
		"CREATE MATERIALIZED VIEW branches AS SELECT sum(bbalance) AS total FROM pgbench_branches",
	)
	for _, protocol := range []string{"simple", "prepared"} {
		var output string
		done := make(chan error, 1)
		go func() {
			var err error
			output, err = pgbench(t, s, "--client=8", "--transactions=50", "--protocol="+protocol)
			done <- err
		}()
		totals := watchTotals(t, c, done)
		if err := <-done; err != nil || !strings.Contains(output, "processed: 400/400") ||
			strings.Contains(output, "error") {
			t.Fatalf("%v\n%s", err, output)
		}
		t.Logf("%s: the views agreed on %d different totals", protocol, totals)
		c.Expect("SELECT count(*) FROM pgbench_history", "400")
	}
	c.Expect("SELECT total = (SELECT sum(abalance) FROM pgbench_accounts), total <> 0 FROM branches", "t|t")
}

// watchTotals compares the three views until a run is done and once after, and returns how many totals it has seen.
func watchTotals(t *testing.T, c *program.Client, done chan error) int {
	seen := map[string]bool{}
	for last := false; !last; {
		last = len(done) > 0
		rows, err := c.Query("SELECT * FROM accounts, tellers, branches")
		program.Check(t, err)
		total, _, _ := strings.Cut(rows[0], "|")
		if seen[total] = true; rows[0] != program.Row(total, total, total) {
			t.Fatalf("the totals of accounts, tellers and branches are %s", rows[0])
		}
	}
	return len(seen)
}
