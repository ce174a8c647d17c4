package tests

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace-db/millrace/tests/program"
)

// TestReplacingUnderAStream replaces a view again and again while its source runs and a client reads, and then kills
// the server in the middle of doing so.
func TestReplacingUnderAStream(t *testing.T) {
	const replace = `CREATE OR REPLACE MATERIALIZED VIEW totals AS
		SELECT auction %% 50 AS lot, sum(price) AS total, %d AS version FROM bid WHERE price %% 7 <= %[1]d GROUP BY 1`
	const agree = "SELECT (SELECT sum(total) FROM totals) IS NOT DISTINCT FROM (TABLE overall)"
	random, data, out := dice(t)(), t.TempDir(), t.TempDir()
	s := program.Serve(t, data, "--workers", "3")
	c := s.Connect()
	c.Must(`CREATE SOURCE bid
		WITH (connector = 'nexmark', nexmark.table.type = 'Bid', nexmark.min.event.gap.in.ns = 20000)`,
		fmt.Sprintf(replace, 0), "CREATE MATERIALIZED VIEW overall AS SELECT sum(total) FROM totals",
		fmt.Sprintf(`CREATE SINK changes AS SELECT lot, total FROM totals
			WITH (connector = 'file', path = '%s/') FORMAT DEBEZIUM ENCODE JSON`, out))

	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var reading errgroup.Group
	reader := s.Connect()
	reading.Go(func() (err error) {
		for ctx.Err() == nil && err == nil {
			err = reader.Verify(agree, "t")
		}
		return err
	})
	for version := range 6 {
		c.Must(fmt.Sprintf(replace, 6-version))
	}
	stop()
	program.Check(t, reading.Wait())

	for version := range 6 {
		done := c.Start(fmt.Sprintf(replace, version))
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		s.Kill()
		if err := <-done; err != nil && !program.IsDisconnection(err) {
			t.Fatal(err)
		}
		s = program.Serve(t, data, "--workers", fmt.Sprint(1+random.IntN(3)))
		c = s.Connect()
		c.Expect(agree, "t")
		c.Expect("SELECT count(DISTINCT version) FROM totals", "1")
	}

	c.Must("ALTER SOURCE bid PAUSE", "FLUSH", `CREATE MATERIALIZED VIEW expected AS
		SELECT auction % 50 AS lot, sum(price) AS total FROM bid
		WHERE price % 7 <= (SELECT max(version) FROM totals) GROUP BY 1`)
	program.Check(t, c.VerifySame("totals", "expected", "lot, total"))
	c.Expect("SELECT lot, total FROM totals ORDER BY 1", sumOfChanges(t, out)...)
}

// sumOfChanges applies the events in a folder in order, and returns the rows that are left.
func sumOfChanges(t *testing.T, folder string) (rows []string) {
	type row struct {
		Lot   int
		Total json.Number
	}
	var totals [50]json.Number
	files, err := filepath.Glob(filepath.Join(folder, "*.jsonl"))
	program.Check(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		program.Check(t, err)
		for line := range strings.Lines(string(text)) {
			var event struct{ Before, After *row }
			program.Check(t, json.Unmarshal([]byte(line), &event))
			if before := event.Before; before != nil {
				if totals[before.Lot] != before.Total {
					t.Fatalf("lot %d has %q before %s", before.Lot, totals[before.Lot], line)
				}
				totals[before.Lot] = ""
			}
			if after := event.After; after != nil {
				totals[after.Lot] = after.Total
			}
		}
	}
	for lot, total := range totals {
		if total != "" {
			rows = append(rows, fmt.Sprint(lot, "|", total))
		}
	}
	return rows
}
