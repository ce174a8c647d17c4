package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A watermark that ran ahead of the back-fill would close windows early, and lose rows.
func TestReplayClosesNoWindowEarly(t *testing.T) {
	db := open(t, 3)
	c, slow := db.client(""), db.client("slow")
	c.must(`CREATE TABLE t (at timestamp, k int, WATERMARK FOR at AS at - INTERVAL '1 minute') APPEND ONLY;
		CREATE MATERIALIZED VIEW appended AS SELECT * FROM t;
		CREATE MATERIALIZED VIEW sorted AS SELECT * FROM t ORDER BY at;
		CREATE MATERIALIZED VIEW keyed AS SELECT DISTINCT k, at FROM t`)
	// This row has the first number, and nearly the last time.
	slow.must(`BEGIN; INSERT INTO t VALUES ('2024-01-02', -1)`)
	for from := 0; from < 40000; from += 10000 {
		c.must(`INSERT INTO t SELECT timestamp '2024-01-01' + (i - i %% 7 * 3) * INTERVAL '1 second', i
			FROM generate_series(%d, %d) i`, from, from+9999)
	}
	slow.must("COMMIT")
	db.options.Workers = 2
	db.restart()
	c = db.client("")
	c.must(`INSERT INTO t VALUES ('2024-01-03', -2)`)
	for _, relation := range []string{"t", "appended", "sorted", "keyed"} {
		query := "SELECT window_end, count(*), sum(k) FROM TUMBLE(" + relation + ", at, INTERVAL '10 seconds') GROUP BY 1"
		c.must("CREATE MATERIALIZED VIEW v AS %s EMIT ON WINDOW CLOSE", query)
		if got := c.must("SELECT sum FROM (%s EXCEPT TABLE v) open; DROP MATERIALIZED VIEW v", query); got != "-2\n" {
			t.Errorf("over %s, the windows that differ have the sums %.100q", relation, got)
		}
	}
}

// A view that is created while rows are forgotten must have all rows from some time on.
func TestRetentionLeavesNoGapInANewView(t *testing.T) {
	db := open(t, 3)
	c, writer := db.client(""), db.client("writer")
	const insert = `INSERT INTO t SELECT timestamp '2024-01-01' + i * INTERVAL '1 second', i
		FROM generate_series(%d, %d) i`
	c.must(`CREATE TABLE t (at timestamp, i int, WATERMARK FOR at AS at) APPEND ONLY WITH (retention = '10000 seconds');
		CREATE MATERIALIZED VIEW w WITH (retention = '10000 seconds') AS
			SELECT window_end, count(*) AS n, min(i), max(i) FROM TUMBLE(t, at, INTERVAL '3 seconds') GROUP BY 1;`+
		insert, 0, 9999)
	written := make(chan error)
	go func() {
		var err error
		for from := 10000; from < 50000 && err == nil; from += 5000 {
			_, err = writer.run(t.Context(), fmt.Sprintf(insert, from, from+4999))
		}
		written <- err
	}()
	c.must(`BEGIN;
		CREATE MATERIALIZED VIEW a AS SELECT count(*) - (max(i) - min(i)) AS one FROM t;
		CREATE MATERIALIZED VIEW b AS SELECT sum(n) - (max(max) - min(min)) AS one FROM w;
		CREATE INDEX ON t (i);
		COMMIT`)
	if err := <-written; err != nil {
		t.Fatal(err)
	}
	got := c.must("SELECT * FROM a, b; SELECT count(*) FROM t WHERE i BETWEEN 0 AND 50000")
	if want := "1|1\n10001\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRetriedCreateRepeatsNoDeadLetter(t *testing.T) {
	const records = 20000
	path := filepath.Join(t.TempDir(), "in.jsonl")
	if err := os.WriteFile(path, []byte(strings.Repeat("{\"n\": \"x\"}\n", records)), 0o600); err != nil {
		t.Fatal(err)
	}
	db := open(t, 2)
	c, creator := db.client(""), db.client("creator")
	c.must(`CREATE SOURCE s (n int) WITH (connector = 'file', path = '%s', max_failures = 0) FORMAT PLAIN ENCODE JSON;
		CREATE MATERIALIZED VIEW letters AS SELECT count(*) FROM mr_catalog.rejected_rows`, path)
	// The second view is slow, so the transaction is cancelled after the first has begun to read the source.
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	c.must(`CREATE TABLE big AS SELECT i FROM generate_series(1, 30000) i`)
	go func() {
		defer close(ended)
		_, _ = creator.run(ctx, `BEGIN; CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s;
			CREATE MATERIALIZED VIEW pairs AS SELECT count(*) FROM big a, big b WHERE a.i + b.i = 0; COMMIT`)
	}()
	for c.must("FLUSH; TABLE letters") == "0\n" {
		continue
	}
	cancel()
	<-ended
	db.restart()
	c = db.client("")
	c.must("CREATE MATERIALIZED VIEW IF NOT EXISTS v AS SELECT sum(n) FROM s")
	if got := c.must("TABLE letters"); got != fmt.Sprintln(records) {
		t.Errorf("there are %q letters, want %d", got, records)
	}
}
